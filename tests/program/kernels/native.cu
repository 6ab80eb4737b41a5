/* What only CUDA and HIP have: templates, device variables, dynamic shared memory. */
#include <stdint.h>

namespace physics
{
__constant__ int32_t table[4] = {1, 2, 3, 4};
__device__ int32_t total;

__global__ void first(int32_t *out)
{
    *out = table[0];
}

__global__ void last(int32_t *out)
{
    *out = table[3];
}

__global__ void deposit(int32_t *out)
{
    *out = total += 10;
}

__global__ void balance(int32_t *out)
{
    *out = total;
}

template <int amount> __global__ void withdraw(int32_t *out)
{
    *out = total -= amount;
}
} // namespace physics

template <typename T, int index> __global__ void pick(int32_t *out)
{
    *out = sizeof(T) * physics::table[index];
}

/* Sums 256 static and `words` dynamic words of shared memory. */
__global__ void roomy(uint32_t words, uint32_t *out)
{
    __shared__ uint32_t fixed[256];
    extern __shared__ uint32_t dynamic[];
    for (uint32_t i = threadIdx.x; i < 256; i += blockDim.x)
        fixed[i] = 1;
    for (uint32_t i = threadIdx.x; i < words; i += blockDim.x)
        dynamic[i] = 1;
    __syncthreads();
    uint32_t sum = 0;
    for (uint32_t i = 0; i < 256 + words; i++)
        sum += i < 256 ? fixed[i] : dynamic[i - 256];
    *out = sum;
}
