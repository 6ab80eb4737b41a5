/* The two files that `run` writes and `score` reads: each hit's track, and each track's fit. */
#ifndef TRACK_TRACK_FILES_H
#define TRACK_TRACK_FILES_H

#include "event.h"

#include <stdio.h>

enum {
    PARAMETER_COUNT = 5
};

/* d0, z0, phi, theta, q_over_p. */
extern const char *const parameter_names[PARAMETER_COUNT];

struct assignment {
    int64_t hit_id;
    uint32_t line;
    int64_t track_id; /* 0 for none */
};

struct fit {
    int64_t track_id;
    uint32_t line;
    double values[PARAMETER_COUNT], variances[PARAMETER_COUNT];
};

/* Both arrays are in the order of their ids. */
struct reconstruction {
    struct assignment *assignments;
    size_t assignment_count;
    struct fit *fits;
    size_t fit_count;
};

void write_tracks_header(FILE *file);
void write_tracks(FILE *file, const struct event *event, const gpurtc_tracks *tracks);
void write_params_header(FILE *file);
void write_params(FILE *file, const struct event *event, const gpurtc_tracks *tracks);

/* A file of one event is read whole. From a file of several, `event_id` picks one. */
gpurtc_status read_tracks(const char *path, int64_t event_id, struct reconstruction *found,
                          gpurtc_error **error);
gpurtc_status read_params(const char *path, int64_t event_id, struct reconstruction *found,
                          gpurtc_error **error);

/* What writing both files and reading them back gives. */
struct reconstruction reconstruction_create(const struct event *event, const gpurtc_tracks *tracks);
void reconstruction_free(struct reconstruction *found);

#endif
