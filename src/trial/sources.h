/* A trial's compiles, which run in the usual workers. */
#ifndef GPURTC_TRIAL_SOURCES_H
#define GPURTC_TRIAL_SOURCES_H

#include "runtime/runtime.h"
#include "trial/search.h"

/* The module that a kernel is in. */
struct original {
    const char *bundle;
    struct ptx_module ptx;
    struct strings options; /* the request's that a variant must repeat */
    struct target target;   /* for variants */
};

/* Compiles the watched request again, to PTX. All of the result is in the arena. */
gpurtc_status sources_find_original(const char *folder, const struct digest *request,
                                    const gpurtc_device *device, struct arena *arena,
                                    struct original *original, gpurtc_error **error);
/* For search_tools. The code goes in the kernel's arena, and never in the cache. A compile may take
 * `timeout` seconds: the compiler can unroll lifted loops without end. */
void sources_build(const struct original *original, const struct ptx_kernel *kernel,
                   const gpurtc_device *device, long timeout, struct candidate *candidates,
                   size_t count);

#endif
