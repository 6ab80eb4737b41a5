/* From requests to binaries: look up, compile on a miss, store. */
#ifndef GPURTC_RESOLVE_BUILD_H
#define GPURTC_RESOLVE_BUILD_H

#include "pool/compilation.h"
#include "store/store.h"

#include <stdatomic.h>

/* Set `request` and zero the rest. */
struct build_job {
    const struct request *request;
    const struct bundle *bundle; /* NULL for the build's; else as cacheable as that */

    gpurtc_error *error; /* NULL on success */
    struct key key;
    bool was_compiled;
    bool was_fetched; /* from the remote tier */
    struct binary binary;
    struct view encoded; /* the binary, as the store keeps it */
    struct bytes storage;
    struct arena arena;
};

struct build {
    const struct bundle *bundle;
    /* The device that will load the code, whose older or PTX code may then serve when nothing can
     * be compiled. NULL when warming. */
    const struct target *device;
    uint32_t driver_version;
    bool is_forced;     /* the user named the target, so no other may stand in for it */
    bool keeps_going;   /* a failed job does not cancel the others */
    bool ignores_found; /* compile anew: the driver refused what was found */
    bool only_looks;    /* a miss is an error, and is neither compiled nor recorded */
    long timeout;       /* seconds for each compile; 0 for GPURTC_COMPILE_TIMEOUT */
    /* Called on the caller's thread as each job ends, well or badly. It may free the job.
     * May be NULL. */
    void (*on_done)(void *user, struct build_job *job);
    void *user;
    const atomic_bool *is_abandoned; /* another thread sets it to end the build; may be NULL */
};

static inline const struct bundle *build_bundle_of(const struct build *build,
                                                   const struct build_job *job)
{
    return job->bundle ? job->bundle : build->bundle;
}

/* Runs the jobs, in parallel where they need compiling. Returns the first failure. Every job
 * then has a binary or an error, and is the caller's to free. */
gpurtc_status build_run(const struct build *build, struct build_job *jobs, size_t count,
                        gpurtc_error **error);
void build_job_free(struct build_job *job);

#endif
