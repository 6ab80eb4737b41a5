/* A constant's value as source text that gives the kernel exactly the same bits. */
#ifndef GPURTC_REQUEST_CONSTANT_H
#define GPURTC_REQUEST_CONSTANT_H

#include "bundle/bundle.h"

enum {
    CONSTANT_SIZE_LIMIT = 4 << 20,
    CONSTANT_DEPTH_LIMIT = 32
};

/* Checks each value against its declaration and stores its initialiser in `values`, which has an
 * element for each of the bundle's constants. The other elements are left as they are. */
gpurtc_status constants_render(const struct bundle *bundle, const gpurtc_constant *constants,
                               size_t count, struct arena *arena, const char **values,
                               gpurtc_error **error);

#endif
