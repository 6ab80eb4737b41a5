/* The arrays that one event in flight needs. */
#ifndef TRACKING_MEMORY_H
#define TRACKING_MEMORY_H

#include <gpurtc/tracking.h>

/* Named as the kernels' parameters are. */
enum array {
    NO_ARRAY,
    SETUP,
    FIELD,
    EVENT,
    INPUT,
    TALLY,
    INDICES,
    PLACES,
    RANKS,
    SORTED_HITS,
    FREE_HITS,
    MIDDLES,
    OWNERS,
    BIDS,
    SEEDS,
    ORDER,
    CANDIDATES,
    WINNERS,
    ENDS,
    FITS,
    LEADS,
    TRACKS, /* from here on, the results */
    TRACK_HITS,
    TRACK_OF_HIT,
    FLAGS,
    LINES,
    ARRAY_COUNT
};

struct capacity {
    uint32_t hits, seeds, candidates, tracks;
};

struct memory {
    struct capacity capacity;
    gpurtc_buffer *device[ARRAY_COUNT];
    void *host[ARRAY_COUNT]; /* pinned; only for the arrays that cross to or from the host */
};

/* Replaces the arrays that are too small for `capacity`; the others keep their contents. After a
 * failure nothing is held. */
gpurtc_status memory_reserve(struct memory *memory, const gpurtc_tracker *tracker,
                             struct capacity capacity, gpurtc_error **error);
void memory_release(struct memory *memory, gpurtc_device *device);

/* Of a struct tracking_candidate as this tracker's kernels have it. */
size_t memory_candidate_size(const gpurtc_tracker *tracker);
size_t memory_device_bytes(const struct memory *memory);

#endif
