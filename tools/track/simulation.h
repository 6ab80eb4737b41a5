/* Makes events with complete truth for any detector. */
#ifndef TRACK_SIMULATION_H
#define TRACK_SIMULATION_H

#include "event.h"

enum {
    FULL_DENSITY_PARTICLES = 8000,
    MAX_PARTICLES = 250000
};

struct simulation {
    const gpurtc_detector *detector;
    struct conditions conditions;
    uint64_t seed;
    size_t particles;   /* primaries */
    double noise_share; /* of all hits */
    bool hit_errors;    /* each hit has a resolution of its own */
};

/* At TrackML's density, with the detector and the conditions still to be set. */
struct simulation simulation_default(void);

/* The result depends on the settings and `event_id` alone. Label i belongs to hit i. */
void simulate_event(const struct simulation *simulation, int64_t event_id, struct event *event,
                    struct truth *truth);

#endif
