#include "base/descriptor.h"

#include <string.h>

/* Anything larger is an uninitialised size, not a struct of a later release. */
enum {
    LARGEST_DESCRIPTOR = 4096
};

static gpurtc_status read_size(const void *theirs, const char *type, size_t *size,
                               gpurtc_error **error)
{
    memcpy(size, theirs, sizeof *size);
    if (*size > sizeof *size && *size <= LARGEST_DESCRIPTOR)
        return GPURTC_OK;
    error_set(error, GPURTC_ERROR_ARGUMENT, "the size field of a %s is %zu", type, *size);
    error_remedy(error, "set it to sizeof(%s)", type);
    return GPURTC_ERROR_ARGUMENT;
}

gpurtc_status descriptor_read(const void *theirs, void *ours, size_t our_size, const char *type,
                              gpurtc_error **error)
{
    memset(ours, 0, our_size);
    size_t size = 0;
    if (theirs && read_size(theirs, type, &size, error))
        return GPURTC_ERROR_ARGUMENT;
    for (size_t i = our_size; i < size; i++) {
        if (((const char *)theirs)[i]) {
            error_set(error, GPURTC_ERROR_UNSUPPORTED,
                      "a %s sets a field that libgpurtc " GPURTC_VERSION " does not have", type);
            error_remedy(error, "upgrade libgpurtc");
            return GPURTC_ERROR_UNSUPPORTED;
        }
    }
    if (theirs)
        memcpy(ours, theirs, size < our_size ? size : our_size);
    memcpy(ours, &our_size, sizeof our_size);
    return GPURTC_OK;
}

gpurtc_status descriptor_write(void *theirs, const void *ours, size_t our_size, const char *type,
                               gpurtc_error **error)
{
    size_t size;
    if (!theirs)
        return FAIL(error, GPURTC_ERROR_ARGUMENT, "the %s to fill is NULL", type);
    if (read_size(theirs, type, &size, error))
        return GPURTC_ERROR_ARGUMENT;
    memset(theirs, 0, size);
    memcpy(theirs, ours, size < our_size ? size : our_size);
    memcpy(theirs, &size, sizeof size);
    return GPURTC_OK;
}
