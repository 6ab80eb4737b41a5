#include <gpurtc/kernel.h>

GPURTC_KERNEL void saxpy(float a, GPURTC_GLOBAL const float *x, GPURTC_GLOBAL float *y, uint32_t n)
{
    uint32_t i = gpurtc_global_index();
    if (i < n)
        y[i] += a * x[i];
}
