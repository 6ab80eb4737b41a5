/* Functions built from + - * / alone. Vendors' own differ in the last bits; in strict mode these
 * give the same bits on every device. */
#ifndef GPURTC_PORTABLE_MATH_H
#define GPURTC_PORTABLE_MATH_H

#include <gpurtc/kernel.h>

#define GPURTC_PI 3.14159265f

GPURTC_FUNCTION float gpurtc_square(float value)
{
    return value * value;
}

/* Not-a-number gives `low`, so the result is always safe to convert to an integer. */
GPURTC_FUNCTION float gpurtc_clamp(float value, float low, float high)
{
    return fminf(fmaxf(value, low), high);
}

/* Within 4e-7. The polynomial is Abramowitz and Stegun's 4.4.49. */
GPURTC_FUNCTION float gpurtc_atan2(float y, float x)
{
    float rise = fabsf(y);
    float run = fabsf(x);
    float ratio = fminf(rise, run) / fmaxf(fmaxf(rise, run), 1e-30f);
    float square = ratio * ratio;
    float sum = 0.0028662257f * square - 0.0161657367f;
    sum = sum * square + 0.0429096138f;
    sum = sum * square - 0.0752896400f;
    sum = sum * square + 0.1065626393f;
    sum = sum * square - 0.1420889944f;
    sum = sum * square + 0.1999355085f;
    sum = sum * square - 0.3333314528f;
    float angle = ratio + ratio * square * sum;
    angle = rise > run ? 0.5f * GPURTC_PI - angle : angle;
    angle = x < 0.0f ? GPURTC_PI - angle : angle;
    return y < 0.0f ? -angle : angle;
}

/* (1 - cos a) / a^2, from a^2, for |a| up to 3. It has no cancellation at small angles. */
GPURTC_FUNCTION float gpurtc_cosine_remainder(float square)
{
    float sum = square * (1.0f / 87178291200.0f) - 1.0f / 479001600.0f;
    sum = sum * square + 1.0f / 3628800.0f;
    sum = sum * square - 1.0f / 40320.0f;
    sum = sum * square + 1.0f / 720.0f;
    sum = sum * square - 1.0f / 24.0f;
    return sum * square + 0.5f;
}

/* (a - sin a) / a^3, likewise. */
GPURTC_FUNCTION float gpurtc_sine_remainder(float square)
{
    float sum = 1.0f / 39916800.0f - square * (1.0f / 6227020800.0f);
    sum = 1.0f / 362880.0f - sum * square;
    sum = 1.0f / 5040.0f - sum * square;
    sum = 1.0f / 120.0f - sum * square;
    return 1.0f / 6.0f - sum * square;
}

/* The natural logarithm of a positive, normal number, within 1e-5. With fast math on CUDA it is the
 * GPU's own. */
GPURTC_FUNCTION float gpurtc_log(float value)
{
#if defined(GPURTC_CUDA) && defined(GPURTC_MATH_FAST)
    return __logf(value);
#else
    /* The offset splits the exponent so that the rest lies between sqrt(1/2) and sqrt(2). */
    uint32_t bits = gpurtc_float_to_bits(value) + 0x004afb0du;
    float exponent = (float)((int32_t)(bits >> 23) - 127);
    float rest = gpurtc_float_from_bits((bits & 0x007fffffu) + 0x3f3504f3u);
    float ratio = (rest - 1.0f) / (rest + 1.0f);
    float square = ratio * ratio;
    return 0.69314718f * exponent + ratio * (2.0f + square * (0.66666667f + square * 0.4f));
#endif
}

#endif
