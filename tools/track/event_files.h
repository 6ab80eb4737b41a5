/* Reads TrackML's files. Whatever the outcome, the caller frees what they fill. */
#ifndef TRACK_EVENT_FILES_H
#define TRACK_EVENT_FILES_H

#include "event.h"

enum {
    NO_EVENT_ID = -1
};

/* The number in a name such as event000021000-hits.csv, or NO_EVENT_ID. */
int64_t event_id_of_path(const char *path);

/* The event's id is its `event_id` column's, else NO_EVENT_ID. */
gpurtc_status read_hits(const char *path, const gpurtc_detector *detector, struct event *event,
                        gpurtc_error **error);
gpurtc_status read_labels(const char *path, struct truth *truth, gpurtc_error **error);
gpurtc_status read_particles(const char *path, struct truth *truth, gpurtc_error **error);

/* Sorts rows that begin with a `struct row_key`, and refuses an id that is there twice. */
gpurtc_status sort_rows(void *rows, size_t count, size_t size, const char *path, const char *column,
                        gpurtc_error **error);

#endif
