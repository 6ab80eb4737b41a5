// Kernels that must get no variant, or only with a tolerance, one that reaches its data
// through a table of pointers, and one that has memory from a pool too.
#include <cstdio>

__device__ unsigned stir(unsigned x, unsigned divisor)
{
    for (int round = 0; round < 200; round++)
        x = x / divisor + x * 2654435761u;
    return x;
}

__global__ void prints(unsigned *out, unsigned divisor)
{
    if ((out[threadIdx.x] = stir(threadIdx.x, divisor)) == 1)
        printf("one\n");
}

__global__ void allocates(void **out, unsigned divisor)
{
    out[threadIdx.x] = stir(threadIdx.x, divisor) == 1 ? malloc(4) : nullptr;
}

__global__ void talks(unsigned *host, unsigned divisor)
{
    host[threadIdx.x] = stir(threadIdx.x, divisor);
}

__global__ void varies(float *sums, unsigned divisor)
{
    unsigned x = stir(blockIdx.x * blockDim.x + threadIdx.x, divisor);
    atomicAdd(&sums[x % 4096], 1 + x * 1e-9f);
}

__global__ void squares(double *out)
{
    double sum = 0;
    for (int n = 1; n <= 50; n++)
        sum += pow(0.1 * n - threadIdx.x, 2.0) + sqrtf(n) / (1 + blockIdx.x);
    out[blockIdx.x * blockDim.x + threadIdx.x] = sum;
}

__global__ void tallies(double *sum)
{
    atomicAdd(sum, 1.0 / (1 + threadIdx.x));
}

__global__ void nested(unsigned **rows, unsigned divisor)
{
    rows[blockIdx.x % 2][blockIdx.x / 2 * blockDim.x + threadIdx.x] += stir(threadIdx.x, divisor);
}

__global__ void pooled(unsigned *out, const unsigned *in, unsigned divisor)
{
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = stir(in[i], divisor);
}

// The heap and printf's buffer take so long to set up that an argument runs either kernel alone.
int main(int count, char **words)
{
    unsigned *rows[2], **table, *host, *pool, first = 0;
    for (unsigned *&row : rows) {
        cudaMalloc(&row, 1 << 20);
        cudaMemset(row, 0, 1 << 20);
    }
    cudaMalloc(&table, sizeof rows);
    cudaMemcpy(table, rows, sizeof rows, cudaMemcpyHostToDevice);
    cudaMallocHost(&host, 4096);
    cudaMallocAsync(&pool, 1 << 20, 0);
    if (count > 1 && *words[1] == 'p')
        prints<<<1024, 256>>>(rows[0], 7);
    else if (count > 1)
        allocates<<<1024, 256>>>((void **)rows[0], 7);
    for (int i = 0; i < 3 && count == 1; i++) {
        talks<<<1024, 256>>>(host, 7);
        squares<<<512, 256>>>((double *)rows[0]);
        tallies<<<256, 256>>>((double *)rows[0]);
        cudaMemset(rows[0], 0, 1 << 20);
        varies<<<1024, 256>>>((float *)rows[0], 7);
        nested<<<1024, 256>>>(table, 7);
        pooled<<<1024, 256>>>(pool, rows[1], 7);
    }
    cudaMemcpy(&first, rows[1] + 1, sizeof first, cudaMemcpyDeviceToHost);
    printf("%u\n", first);
    return cudaGetLastError();
}
