/* What in a request depends on its target: whether it can be built, its options, its bounds. */
#ifndef GPURTC_REQUEST_AIM_H
#define GPURTC_REQUEST_AIM_H

#include "request/options.h"
#include "request/request.h"

struct bounds_table {
    const struct bundle_bounds *rows;
    size_t count;
};

/* Points into the arena that it was made in. */
struct aim {
    const struct bundle *bundle;
    struct target target;
    struct request_origin origin;
    struct options translated;
    struct bounds_table overrides; /* GPURTC_LAUNCH_BOUNDS */
    struct bounds_table tuned;
};

/* Fails if the bundle cannot be built for the target, or a flag is refused. */
gpurtc_status aim_create(const struct bundle *bundle, const struct target *target,
                         const struct request_origin *origin, struct arena *arena, struct aim *aim,
                         gpurtc_error **error);
/* The program's own, else the override file's, else tuning's, else the bundle's; else zeros. */
struct render_bounds aim_bounds(const struct aim *aim, const char *kernel);
/* Sets the target, the options and the launch bounds of a request that has everything else. */
void aim_request(const struct aim *aim, struct arena *arena, struct request *request);

#endif
