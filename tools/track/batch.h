/* Tracks many files: each thread reads one and has it in flight, and they write in turn. */
#ifndef TRACK_BATCH_H
#define TRACK_BATCH_H

#include "options.h"

#include <stdio.h>

struct batch {
    const struct setup *setup;
    gpurtc_tracker *tracker;
    char **paths;
    size_t count;
    struct event *first; /* the first file, already read; the batch takes its hits */
    size_t in_flight;
    FILE *tracks, *params, *plot; /* the last two may be NULL; the plot is of the first event */
};

struct batch_totals {
    size_t hits, tracks;
    double milliseconds;
};

/* Stops at the first file, in the order given, that fails. */
gpurtc_status batch_run(const struct batch *batch, struct batch_totals *totals,
                        gpurtc_error **error);

#endif
