/* Scan and reduce across a one-dimensional block of up to 1024 threads. No warp size is assumed.
 *
 *     GPURTC_SHARED uint32_t scratch[GPURTC_MAX_BLOCK_SIZE];
 *     uint32_t total;
 *     uint32_t offset = gpurtc_block_scan_u32(count, scratch, &total);
 *
 * Every thread of the block must make the call. `scratch` holds one element a thread and is free
 * again on return. The order of the operations depends only on the block's size, so a sum of floats
 * is the same on every run.
 *
 * For SUFFIX u32, i32, u64 and f32:
 *
 *     gpurtc_block_scan_SUFFIX(value, scratch, &total)   the sum over the threads before this one
 *     gpurtc_block_sum_SUFFIX(value, scratch)            every thread gets the result
 *     gpurtc_block_min_SUFFIX(value, scratch)
 *     gpurtc_block_max_SUFFIX(value, scratch) */
#ifndef GPURTC_BLOCK_H
#define GPURTC_BLOCK_H

#include <gpurtc/kernel.h>

#define GPURTC_MAX_BLOCK_SIZE 1024

/* Defines a reduction by `combined`, an expression in `a` and `b`. Each step folds the upper half
 * of the live values, which may be the smaller half, onto the lower. */
#define GPURTC_DEFINE_BLOCK_REDUCE(name, type, combined)                             \
    GPURTC_FUNCTION type name(type value, GPURTC_LOCAL type *scratch)                \
    {                                                                                \
        uint32_t thread = gpurtc_thread_index();                                     \
        scratch[thread] = value;                                                     \
        gpurtc_barrier();                                                            \
        for (uint32_t live = gpurtc_block_size(); live > 1; live = (live + 1) / 2) { \
            if (thread < live / 2) {                                                 \
                type a = scratch[thread];                                            \
                type b = scratch[thread + (live + 1) / 2];                           \
                scratch[thread] = (combined);                                        \
            }                                                                        \
            gpurtc_barrier();                                                        \
        }                                                                            \
        type result = scratch[0];                                                    \
        gpurtc_barrier();                                                            \
        return result;                                                               \
    }

#define GPURTC_DEFINE_BLOCK_SCAN(name, type)                                       \
    GPURTC_FUNCTION type name(type value, GPURTC_LOCAL type *scratch, type *total) \
    {                                                                              \
        uint32_t thread = gpurtc_thread_index();                                   \
        scratch[thread] = value;                                                   \
        gpurtc_barrier();                                                          \
        for (uint32_t reach = 1; reach < gpurtc_block_size(); reach *= 2) {        \
            type earlier = thread >= reach ? scratch[thread - reach] : (type)0;    \
            gpurtc_barrier();                                                      \
            scratch[thread] += earlier;                                            \
            gpurtc_barrier();                                                      \
        }                                                                          \
        type before = thread > 0 ? scratch[thread - 1] : (type)0;                  \
        *total = scratch[gpurtc_block_size() - 1];                                 \
        gpurtc_barrier();                                                          \
        return before;                                                             \
    }

#define GPURTC_DEFINE_BLOCK_FUNCTIONS(suffix, type)                            \
    GPURTC_DEFINE_BLOCK_SCAN(gpurtc_block_scan_##suffix, type)                 \
    GPURTC_DEFINE_BLOCK_REDUCE(gpurtc_block_sum_##suffix, type, a + b)         \
    GPURTC_DEFINE_BLOCK_REDUCE(gpurtc_block_min_##suffix, type, b < a ? b : a) \
    GPURTC_DEFINE_BLOCK_REDUCE(gpurtc_block_max_##suffix, type, b > a ? b : a)

GPURTC_DEFINE_BLOCK_FUNCTIONS(u32, uint32_t)
GPURTC_DEFINE_BLOCK_FUNCTIONS(i32, int32_t)
GPURTC_DEFINE_BLOCK_FUNCTIONS(u64, uint64_t)
GPURTC_DEFINE_BLOCK_FUNCTIONS(f32, float)

#endif
