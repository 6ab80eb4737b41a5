/* A launch from the device, which needs libcudadevrt. */
__global__ void child(int *values, int base)
{
    values[threadIdx.x] = base + threadIdx.x;
}

__global__ void parent(int *values)
{
    child<<<1, 32>>>(values + 32 * threadIdx.x, 1000 * threadIdx.x);
}
