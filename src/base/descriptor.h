/* Structs that begin with their size, from programs built against older or newer headers. */
#ifndef GPURTC_BASE_DESCRIPTOR_H
#define GPURTC_BASE_DESCRIPTOR_H

#include "base/error.h"

/* Copies the caller's descriptor (NULL for all defaults) into `ours`, zeroing what it lacks. Fails
 * if its size is unset, or if it sets a field that this release does not have. */
gpurtc_status descriptor_read(const void *theirs, void *ours, size_t our_size, const char *type,
                              gpurtc_error **error);
/* Fills as much of the caller's struct as its size covers, and keeps that size. */
gpurtc_status descriptor_write(void *theirs, const void *ours, size_t our_size, const char *type,
                               gpurtc_error **error);

#endif
