#pragma once

/* The functions are built into every compiler. */
#ifndef __OPENCL_VERSION__
#ifndef M_PI
#define M_E 2.7182818284590452354
#define M_LOG2E 1.4426950408889634074
#define M_LOG10E 0.43429448190325182765
#define M_LN2 0.69314718055994530942
#define M_LN10 2.30258509299404568402
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.78539816339744830962
#define M_1_PI 0.31830988618379067154
#define M_2_PI 0.63661977236758134308
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440
#endif

#ifndef INFINITY
#define INFINITY __builtin_bit_cast(float, 0x7f800000U)
#endif
#ifndef NAN
#define NAN __builtin_bit_cast(float, 0x7fc00000U)
#endif
#ifndef HUGE_VAL
#define HUGE_VALF INFINITY
#define HUGE_VAL ((double)INFINITY)
#endif
#endif

/* C++ computes sqrt(2) and pow(1.5F, 2.0) in double, and NVRTC finds such calls ambiguous. These
 * overloads take only those, and as the least specialised templates give way to any other. */
#ifdef __CUDACC_RTC__
extern "C++" {
namespace gpurtc_promotion
{
enum {
    is_integer = 1,
    is_float = 2,
    is_double = 4,
    is_other = 8
};
template <class T> struct kind {
    static constexpr int value = is_other;
};
#define GPURTC_KIND(T, k)               \
    template <> struct kind<T> {        \
        static constexpr int value = k; \
    };
#define GPURTC_INTEGERS(T) GPURTC_KIND(signed T, is_integer) GPURTC_KIND(unsigned T, is_integer)
GPURTC_INTEGERS(char)
GPURTC_INTEGERS(short)
GPURTC_INTEGERS(int)
GPURTC_INTEGERS(long)
GPURTC_INTEGERS(long long)
GPURTC_KIND(float, is_float)
GPURTC_KIND(double, is_double)

template <class... T> struct kinds {
    static constexpr int value = 0;
};
template <class T, class... U> struct kinds<T, U...> {
    static constexpr int value = kind<T>::value | kinds<U...>::value;
};
template <int> struct promoted {
};
template <> struct promoted<is_integer> {
    typedef double type;
};
template <> struct promoted<is_float | is_double> {
    typedef double type;
};
} // namespace gpurtc_promotion

#define GPURTC_PROMOTE(name)                                                            \
    template <class... T>                                                               \
    __device__ inline                                                                   \
        typename gpurtc_promotion::promoted<gpurtc_promotion::kinds<T...>::value>::type \
        name(T... x)                                                                    \
    {                                                                                   \
        return ::name(static_cast<double>(x)...);                                       \
    }
GPURTC_PROMOTE(acos)
GPURTC_PROMOTE(asin)
GPURTC_PROMOTE(atan)
GPURTC_PROMOTE(atan2)
GPURTC_PROMOTE(cbrt)
GPURTC_PROMOTE(ceil)
GPURTC_PROMOTE(copysign)
GPURTC_PROMOTE(cos)
GPURTC_PROMOTE(cosh)
GPURTC_PROMOTE(erf)
GPURTC_PROMOTE(erfc)
GPURTC_PROMOTE(exp)
GPURTC_PROMOTE(exp2)
GPURTC_PROMOTE(fabs)
GPURTC_PROMOTE(floor)
GPURTC_PROMOTE(fma)
GPURTC_PROMOTE(fmax)
GPURTC_PROMOTE(fmin)
GPURTC_PROMOTE(fmod)
GPURTC_PROMOTE(hypot)
GPURTC_PROMOTE(lgamma)
GPURTC_PROMOTE(log)
GPURTC_PROMOTE(log10)
GPURTC_PROMOTE(log2)
GPURTC_PROMOTE(pow)
GPURTC_PROMOTE(round)
GPURTC_PROMOTE(sin)
GPURTC_PROMOTE(sinh)
GPURTC_PROMOTE(sqrt)
GPURTC_PROMOTE(tan)
GPURTC_PROMOTE(tanh)
GPURTC_PROMOTE(tgamma)
}
#undef GPURTC_PROMOTE
#undef GPURTC_INTEGERS
#undef GPURTC_KIND
#endif
