/* Finding compilers, and running them in worker processes. Any thread may call any of this. */
#ifndef GPURTC_COMPILER_COMPILER_H
#define GPURTC_COMPILER_COMPILER_H

#include "binary/binary.h"

/* A compiler, known from its files without loading it. Lasts as long as the process. */
struct toolchain {
    gpurtc_backend backend;
    const char *name; /* "NVRTC 13.0" */
    const char *path;
    uint32_t version;     /* 1000 * major + 10 * minor */
    struct digest digest; /* of its exact build, and of no path */
};

/* The newest installed compiler for `target` whose code the driver loads. `driver_version` counts
 * as the toolchain's does; 0 accepts any. On the warm path: it loads nothing and starts nothing.
 * An error says what was tried and what to do. */
gpurtc_status compiler_select(const struct target *target, uint32_t driver_version,
                              const struct toolchain **toolchain, gpurtc_error **error);
/* For a request that is linked (the rdc mode, or a target such as 86(80)): replaces `*toolchain` by
 * one whose digest covers the linker's build too. */
gpurtc_status compiler_add_linker(const struct toolchain **toolchain, gpurtc_error **error);
/* Replaces the `all` and `all-major` flags by what the back end's compiler says it supports. */
gpurtc_status compiler_expand_targets(gpurtc_backend backend, struct target_list *list,
                                      gpurtc_error **error);
/* Appends the header folders of the installed toolkits. */
void compiler_header_folders(struct arena *arena, struct strings *folders);

/* `what` is "NVRTC 13.0", "nvFatbin", "headers"..., or NULL for a path that was tried in vain.
 * `problem` is NULL if it is usable. */
typedef void compiler_visitor(void *user, const char *what, const char *path, const char *problem);
/* Reports every place where the back end's compiler could be, and what goes with each one found. */
void compiler_survey(gpurtc_backend backend, compiler_visitor *visit, void *user);
/* Starts gpurtc-worker and checks its version. `*path` lasts until the next call. */
gpurtc_status compiler_check_worker(const char **path, gpurtc_error **error);

/* All of it must last until the compilation is finished or cancelled. */
struct compile_order {
    const struct toolchain *toolchain;
    const struct request *request;
    const struct bundle *bundle;
    bool is_for_device; /* a GPU newer than the compiler gets PTX and a warning, not an error */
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
/* Frees one that has ended, and appends its encoded binary to `out`. An error names the kernel. */
gpurtc_status compilation_finish(struct compilation *compilation, struct bytes *out,
                                 gpurtc_error **error);
void compilation_cancel(struct compilation *compilation);

#endif
