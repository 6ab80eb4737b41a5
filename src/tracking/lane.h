#ifndef TRACKING_LANE_H
#define TRACKING_LANE_H

#include "memory.h"
#include "tracker.h"

struct gpurtc_lane {
    gpurtc_tracker *tracker;
    gpurtc_stream *stream;
    gpurtc_event *loaded; /* marks the end of the hits' copy */
    gpurtc_graph *graph;  /* for the present memory; NULL until an event needs it */
    struct memory memory;
    struct tracking_event event;
    bool is_submitted;
    gpurtc_tracks tracks;
    struct observation *observation; /* during gpurtc_lane_observe() */
};

/* Queues the zeroing of an array. The kernels need it of TALLY before each run. */
gpurtc_status lane_clear(gpurtc_lane *lane, enum array array, gpurtc_error **error);
/* Queues the copies to the host. */
gpurtc_status lane_read_results(gpurtc_lane *lane, gpurtc_error **error);

#endif
