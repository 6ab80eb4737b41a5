#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <stdint.h>

namespace cg = cooperative_groups;

/* Every thread ends up with the sum over the whole grid. */
__global__ void sum_grid(const int *values, int *sum, int *seen)
{
    cg::grid_group grid = cg::this_grid();
    cg::thread_block_tile<32> tile = cg::tiled_partition<32>(cg::this_thread_block());
    int part = cg::reduce(tile, values[grid.thread_rank()], cg::plus<int>());
    if (tile.thread_rank() == 0)
        atomicAdd(sum, part);
    grid.sync();
    seen[grid.thread_rank()] = *(volatile int *)sum;
}
