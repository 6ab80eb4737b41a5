#include <gpurtc/kernel.h>
#include <settings.h>

#if defined(__cplusplus) && __cplusplus < 202002L
#error "the target's C++ standard was not passed on"
#endif

GPURTC_KERNEL void answer(GPURTC_GLOBAL int *result)
{
    *result = FROM_HEADER + FROM_TARGET;
#ifndef GPURTC_MATH_STRICT
    *result = 0;
#endif
}
