/* A small detector with no material, and exact helices through it, worked out in double precision
 * and apart from the tracker's own formulas. */
#ifndef GPURTC_TESTS_TRACKING_TOY_H
#define GPURTC_TESTS_TRACKING_TOY_H

#include <gpurtc/tracking.h>

enum {
    TOY_CYLINDERS = 6,
    TOY_LAYERS = 12,
    TOY_MAX_PARTICLES = 4000,
    TOY_MAX_HITS = 60000,
    TOY_NOISE = -1
};

extern const gpurtc_detector toy_detector;

struct toy_options {
    uint64_t seed;
    size_t particles, noise_hits;
    size_t layers_reached; /* 0 means all */
    float field_scale;     /* 0 means 1 */
    gpurtc_beam_spot beam; /* only its centre is read */
    double d0;
    double hit_error;        /* if not 0, hits have this resolution and carry it */
    bool has_overlaps;       /* every crossing of the third cylinder leaves two hits */
    uint32_t missing_layers; /* a bit mask of layers that record nothing */
    uint32_t hole_layers;    /* ...and of those that miss every fourth particle */
};

struct toy_particle {
    double parameters[5]; /* as in gpurtc_track */
    uint32_t hit_count;
};

struct toy_event {
    gpurtc_hits hits;
    gpurtc_beam_spot beam;
    float x[TOY_MAX_HITS], y[TOY_MAX_HITS], z[TOY_MAX_HITS], errors[TOY_MAX_HITS];
    uint32_t layer[TOY_MAX_HITS];
    int particle_of[TOY_MAX_HITS]; /* each particle's hits are in a row, in the order of flight */
    struct toy_particle particles[TOY_MAX_PARTICLES];
    size_t particle_count;
};

/* The caller frees the event. */
struct toy_event *toy_event_make(struct toy_options options);
void toy_add_hit(struct toy_event *event, double x, double y, double z, uint32_t layer,
                 int particle);

/* The particle that has exactly this track's hits, or TOY_NOISE. */
int toy_match(const struct toy_event *event, const gpurtc_tracks *tracks, size_t track);
/* The share of particles that are some track exactly. */
double toy_efficiency(const struct toy_event *event, const gpurtc_tracks *tracks);

#endif
