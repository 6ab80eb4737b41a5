/* The best device, with a tracker on it. */
#ifndef TRACK_SESSION_H
#define TRACK_SESSION_H

#include <gpurtc/tracking.h>
#include <jansson.h>

enum {
    DEFAULT_IN_FLIGHT = 4, /* where files set the pace */
    BENCH_IN_FLIGHT = 8,   /* where the device does */
    MAX_IN_FLIGHT = 64
};

struct session {
    gpurtc_device *device;
    gpurtc_tracker *tracker;
    const gpurtc_device_info *device_info;
    gpurtc_program_info program_info;
    double start_milliseconds; /* to create the tracker, once the device was open */
};

/* Close the session whatever the outcome. */
gpurtc_status session_open(struct session *session, const gpurtc_detector *detector,
                           gpurtc_error **error);
void session_close(struct session *session);

/* A new object with "backend", "device" and "target". */
json_t *session_to_json(const struct session *session);

/* Tracks one event. `milliseconds` is the time from hits in host memory to tracks in host memory.
 */
gpurtc_status track_timed(gpurtc_lane *lane, const gpurtc_hits *hits, const gpurtc_tracks **tracks,
                          double *milliseconds, gpurtc_error **error);

double now_milliseconds(void);
/* The CPU time that this thread has used. */
double thread_milliseconds(void);

#endif
