/* The tracking kernels: what each takes, and the order in which an event launches them. */
#ifndef TRACKING_STAGES_H
#define TRACKING_STAGES_H

#include <gpurtc/tracking.h>

enum stage {
    STAGE_COPY_HITS,
    STAGE_COUNT_HITS,
    STAGE_SCAN_CELLS,
    STAGE_PLACE_HITS,
    STAGE_MAP_ROUTES,
    STAGE_KEEP_FREE_HITS,
    STAGE_FIND_SEEDS,
    STAGE_ORDER_SEEDS,
    STAGE_FOLLOW_SEEDS,
    STAGE_AWARD_HITS,
    STAGE_RENEW_BIDS,
    STAGE_MARK_LEADS,
    STAGE_NUMBER_TRACKS,
    STAGE_FIT_TRACKS,
    STAGE_WRITE_TRACKS,
    STAGE_JOIN_PIECES, /* runs before STAGE_MARK_LEADS */
    STAGE_COUNT
};

/* The most threads that stand for one track while an event has the GPU to itself. */
#define MOST_SPACING 8u

struct step {
    enum stage stage;
    uint32_t pass, round;
};

typedef gpurtc_status step_function(gpurtc_lane *lane, struct step step, gpurtc_error **error);

/* Queues one kernel on the lane's stream. */
step_function stages_launch;

/* Calls `take` for each of an event's launches in turn, until one fails. */
gpurtc_status stages_walk(gpurtc_lane *lane, step_function *take, gpurtc_error **error);

/* Queues the copy of one of the caller's device arrays into the lane's input. */
gpurtc_status stages_copy_hits(gpurtc_lane *lane, uint32_t array, const void *from,
                               gpurtc_error **error);

#endif
