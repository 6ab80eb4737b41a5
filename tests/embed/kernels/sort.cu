#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cuda/std/cstdint>
#include <cuda/std/limits>
#include <stdint.h>

/* Sorts each tile of THREADS * ITEMS keys. */
template <class Key, int THREADS, int ITEMS> __global__ void sort_tiles(Key *keys)
{
    using Sort = cub::BlockRadixSort<Key, THREADS, ITEMS>;
    __shared__ typename Sort::TempStorage storage;
    Key *mine = keys + (blockIdx.x * THREADS + threadIdx.x) * ITEMS;
    Key items[ITEMS];
    for (int i = 0; i < ITEMS; i++)
        items[i] = mine[i];
    Sort(storage).Sort(items);
    for (int i = 0; i < ITEMS; i++)
        mine[i] = items[i];
}

__global__ void sum_block(const int32_t *values, cuda::std::int64_t *sum)
{
    using Reduce = cub::BlockReduce<int64_t, 128>;
    __shared__ Reduce::TempStorage storage;
    int64_t total = Reduce(storage).Sum((int64_t)values[threadIdx.x]);
    if (threadIdx.x == 0)
        *sum = total < cuda::std::numeric_limits<int64_t>::max() ? total : 0;
}
