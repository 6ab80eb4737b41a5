#include <cub/block/block_radix_sort.cuh>

/* Each block sorts its own THREADS * ITEMS keys. */
template <typename Key, int THREADS, int ITEMS> __global__ void sort_tiles(Key *keys)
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
