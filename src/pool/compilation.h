/* Running compilers in worker processes. Any thread may call any of this. */
#ifndef GPURTC_POOL_COMPILATION_H
#define GPURTC_POOL_COMPILATION_H

#include "compiler/compiler.h"

/* Replaces the `all` and `all-major` flags by what the back end's compiler says it supports. */
gpurtc_status compiler_expand_targets(gpurtc_backend backend, struct target_list *list,
                                      gpurtc_error **error);
/* Starts gpurtc-worker and checks its version. `*path` lasts until the next call. */
gpurtc_status compiler_check_worker(const char **path, gpurtc_error **error);

/* All of it must last until the compilation is finished or cancelled. */
struct compile_order {
    const struct toolchain *toolchain;
    const struct request *request;
    const struct bundle *bundle;
    bool is_for_device; /* a GPU newer than the compiler gets PTX and a warning, not an error */
    long timeout;       /* seconds; 0 for GPURTC_COMPILE_TIMEOUT */
};

struct compilation;

/* Whether compilation_start is likely to start one now: ask before claiming a key. */
bool compilation_has_room(void);
/* Hands the order to a worker. Leaves `*compilation` NULL, and succeeds, if the process already
 * has as many running as it should: try again later. */
gpurtc_status compilation_start(const struct compile_order *order, struct compilation **compilation,
                                gpurtc_error **error);
/* Waits up to `milliseconds` for one of them to end, well or badly or by running out of time, and
 * returns its index, else `count`. NULL elements are passed over; with none it just waits. */
size_t compilation_wait(struct compilation *const *compilations, size_t count, int milliseconds);
/* Frees one that has ended, and appends its encoded binary to `out`. An error names the kernel.
 * `*compiler` is the digest of the build that really ran, or zeros if the worker could not tell. It
 * differs from the order's after the toolkit was replaced. `compiler` may be NULL. */
gpurtc_status compilation_finish(struct compilation *compilation, struct bytes *out,
                                 struct digest *compiler, gpurtc_error **error);
void compilation_cancel(struct compilation *compilation);

#endif
