#include <gpurtc/kernel.h>

struct line {
    int32_t slope;
    float offset;
};

GPURTC_CONSTANT(struct line, line);
GPURTC_CONSTANT(float, table[]);

GPURTC_KERNEL void evaluate(int32_t x, GPURTC_GLOBAL float *y)
{
    if (gpurtc_global_index() == 0)
        *y = (float)(line.slope * x) + line.offset + table[x];
}
