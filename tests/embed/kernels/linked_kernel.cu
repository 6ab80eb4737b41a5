extern __device__ int calls;
__device__ int cube(int value);

__global__ void cube_all(int *values)
{
    values[threadIdx.x] = cube(values[threadIdx.x]);
}

__global__ void count_calls(int *result)
{
    *result = calls;
}
