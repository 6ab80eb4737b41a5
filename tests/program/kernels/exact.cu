#include "types.h"

#include <gpurtc/kernel.h>

GPURTC_CONSTANT(float, floats[]);
GPURTC_CONSTANT(int64_t, least);
GPURTC_CONSTANT(struct geometry, geometry);

GPURTC_KERNEL void echo(GPURTC_GLOBAL uint32_t *bits, GPURTC_GLOBAL int64_t *wide,
                        GPURTC_GLOBAL struct geometry *copy)
{
    for (uint32_t i = 0; i < sizeof floats / sizeof floats[0]; i++)
        bits[i] = gpurtc_float_to_bits(floats[i]);
    *wide = least;
    *copy = geometry;
}
