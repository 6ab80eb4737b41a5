// Each kernel is far faster with one kind of fact known.
struct Grid {
    char kind;
    unsigned width;
    unsigned *cells;
    short depth;
};

__constant__ unsigned moduli[2];
__device__ unsigned launches;

__device__ unsigned stir(unsigned x, unsigned a, unsigned b, int rounds)
{
    for (int round = 0; round < rounds; round++)
        x = x / a + x % b + x * 2654435761u;
    return x;
}

extern "C" __global__ void by_values(unsigned *out, unsigned divisor, int rounds)
{
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = stir(i, divisor, blockDim.x, rounds) + gridDim.x;
    if (i == 0)
        launches++;
}

extern "C" __global__ void by_fields(Grid grid)
{
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    grid.cells[i] = stir(i, grid.width, grid.depth, 100) + grid.kind;
}

extern "C" __global__ void by_constants(unsigned *out)
{
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = stir(i, moduli[0], moduli[1], 100);
}

extern "C" __global__ void by_alignment(unsigned *out, const unsigned *in)
{
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x, sum = 0;
#pragma unroll
    for (int n = 0; n < 32; n++)
        sum += in[i % 1024 * 32 + n] * (n + 1);
    out[i] = sum;
}

// Each thread keeps to its own element of both, so they may be one array.
extern "C" __global__ void by_aliasing(unsigned *out, const unsigned *in)
{
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
#pragma unroll
    for (int n = 0; n < 64; n++)
        out[i] = out[i] * 3 + in[i] / (in[i] % 7 + 1);
}

// With tiny blocks, these two mostly wait for blocks to start. Neither may be repacked.
extern "C" __global__ void by_merging(unsigned *out, const unsigned *in, unsigned count)
{
    unsigned lane;
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
        out[i] = out[i] * 3 + in[i] + blockIdx.x + lane;
}

extern "C" __global__ void by_tiles(unsigned *out, const unsigned *in)
{
    __shared__ unsigned tile[4];
    unsigned i = (blockIdx.y * gridDim.x + blockIdx.x) * blockDim.x + threadIdx.x;
    tile[threadIdx.x] = in[i] + gridDim.y;
    __syncthreads();
    out[i] += __shfl_xor_sync(0xf, tile[3 - threadIdx.x], 1);
}

// With two blocks, most of a GPU is idle.
extern "C" __global__ void by_repacking(unsigned *out, const unsigned *in)
{
    unsigned i = (blockIdx.x * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    unsigned x = stir(i, in[i] | 1, gridDim.x + in[i] % 9, 200);
    out[i] += __shfl_xor_sync(~0u, x, 17);
}

// Neighbouring threads are a row apart in memory.
extern "C" __global__ void by_transposing(unsigned *out, const unsigned *in)
{
    unsigned row = blockIdx.x * blockDim.x + threadIdx.x, width = gridDim.y * blockDim.y;
    unsigned i = row * width + blockIdx.y * blockDim.y + threadIdx.y, sum = threadIdx.x;
    for (unsigned n = 0; n < 64; n++)
        sum = sum * 3 + in[i ^ n * 1024];
    out[i] = sum;
}

// Runs of lanes share a bin, and a few lanes are idle.
extern "C" __global__ void by_joining(unsigned *out, const unsigned *in, unsigned bins)
{
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x, bin = i / 23 % bins;
    if (in[i] % 19 == 0)
        return;
    atomicAdd(&out[bin], in[i]);
    atomicAdd((unsigned long long *)out + bins + bin, 1ULL * in[i] << 20);
}
