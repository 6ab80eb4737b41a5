/* Tables of launch bounds by kernel and architecture, as people type them. */
#ifndef GPURTC_BUNDLE_BOUNDS_H
#define GPURTC_BUNDLE_BOUNDS_H

#include "bundle/bundle.h"

/* Reads rows of `kernel target threads [blocks]`. */
gpurtc_status bounds_read(const char *path, struct arena *arena, struct bundle_bounds **rows,
                          size_t *count, gpurtc_error **error);
/* The most specific row for a kernel on a target (by its canonical name), or NULL. */
const struct bundle_bounds *bounds_find(const struct bundle_bounds *rows, size_t count,
                                        const char *kernel, const char *target);

#endif
