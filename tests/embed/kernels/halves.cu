#include <cuda_fp16.h>

__global__ void scale_halves(float *values, __half factor, int count)
{
    int index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index < count)
        values[index] = __half2float(__hmul(__float2half(values[index]), factor));
}
