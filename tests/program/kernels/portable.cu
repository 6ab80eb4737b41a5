#include "types.h"

#include <gpurtc/kernel.h>

GPURTC_CONSTANT(float, factor);
GPURTC_CONSTANT(int32_t, shift);

GPURTC_KERNEL void scaled(GPURTC_GLOBAL float *out)
{
    *out = 2 * factor;
}

GPURTC_KERNEL void shifted(GPURTC_GLOBAL int32_t *out)
{
    *out = 100 + shift;
}

GPURTC_KERNEL void weigh(struct pair pair, float weight, GPURTC_GLOBAL float *out)
{
    *out = (float)pair.value * weight + (float)pair.tag;
}

/* Counts its threads, and reports the shape of the launch. */
GPURTC_KERNEL void census(GPURTC_GLOBAL uint32_t *out)
{
    if (gpurtc_atomic_add(&out[0], 1U) != 0)
        return;
    for (int i = 0; i < 3; i++) {
        out[1 + i] = gpurtc_block_count_in(i);
        out[4 + i] = gpurtc_block_size_in(i);
    }
}

GPURTC_KERNEL void math_mode(GPURTC_GLOBAL int32_t *out)
{
#if defined(GPURTC_MATH_STRICT)
    *out = 3;
#elif defined(GPURTC_MATH_FAST)
    *out = 2;
#else
    *out = 1;
#endif
}
