/* The words for the public enumerations. */
#ifndef GPURTC_BASE_NAMES_H
#define GPURTC_BASE_NAMES_H

#include <gpurtc/gpurtc.h>

/* One more than the last gpurtc_backend, for tables indexed by it. */
enum {
    BACKEND_COUNT = GPURTC_BACKEND_OPENCL + 1
};

const char *math_name(gpurtc_math math);
const char *mode_name(gpurtc_mode mode);
/* In any letter case. UNSET if it is no such word. */
gpurtc_math math_from_name(const char *name);
gpurtc_mode mode_from_name(const char *name);

#endif
