/* What the tracker's kernels and its host side both read. */
#ifndef TRACKING_TYPES_H
#define TRACKING_TYPES_H

#include <stdint.h>

#define MAX_LAYERS 64
#define MAX_FIELD_POINTS 32
#define MAX_PASSES 24
#define MAX_TRACK_HITS 24
#define MAX_ROUNDS 8 /* of bidding in one pass */

/* Each layer's hits are binned in columns of phi and rows along the layer. */
#define GRID_COLUMNS 48
#define GRID_ROWS 160
#define GRID_CELLS (GRID_COLUMNS * GRID_ROWS)
/* Free hits are listed in this many sectors of phi, side by side. */
#define GRID_SECTORS 4
#define SECTOR_CELLS (GRID_CELLS / GRID_SECTORS)
/* Routes and densities are kept for this many stretches along each layer. */
#define STRETCHES 32

/* A hit's index takes the low bits of a word, and a layer or a score the top byte. */
#define HIT_BITS 22
#define HIT_MASK ((1u << HIT_BITS) - 1u)
#define TAG_SHIFT 24
#define NO_HIT 0xffffffffu

/* An event past one of these limits is refused. */
#define MAX_HITS_IN_CELL 1000u
#define MAX_SEED_TRIALS 1600000u /* around one middle hit */
#define MAX_SEEDS 50000000u      /* in one pass */
#define BASE_SEEDS 200000u       /* a small event may have this many... */
#define MAX_SEEDS_PER_HIT 64u    /* ...and this many more for each hit */

struct tracking_layer {
    uint32_t is_disc;
    uint32_t index; /* in the caller's detector */
    float position, along_min, along_max, half_thickness;
    float resolution_rphi, resolution_along;
    float material;
    float hole_score; /* log of the chance that a crossing leaves no hit */
    float rows_per_mm;
};

struct tracking_field_point {
    float z, bz, uncertainty;
    float bz_per_mm, uncertainty_per_mm; /* up to the next point */
};

struct tracking_pass {
    float min_pt, max_d0, z0_sigmas, min_seed_quality, min_quality;
    uint32_t first_seed_layer, last_seed_layer, seed_gaps, min_layers, max_holes;
};

/* The detector as the kernels see it: cylinders in rising r, then discs in rising z. */
struct tracking_setup {
    uint32_t layer_count, cylinder_count, field_count;
    float outer_radius, particle_mass, energy_loss;
    uint32_t sorted_layer[MAX_LAYERS]; /* by the caller's index */
    struct tracking_layer layers[MAX_LAYERS];
    struct tracking_field_point field[MAX_FIELD_POINTS];
    struct tracking_pass passes[MAX_PASSES];
};

/* The arrays of an event's input, in order. */
enum {
    INPUT_X,
    INPUT_Y,
    INPUT_Z,
    INPUT_LAYER,
    INPUT_ERROR_RPHI,
    INPUT_ERROR_ALONG,
    INPUT_ARRAYS
};

/* What changes from one event to the next. */
struct tracking_event {
    uint32_t hit_count, has_errors;
    float beam_x, beam_y, beam_z, beam_sigma_xy, beam_sigma_z;
    float field_scale;
    uint32_t hit_stride; /* from one array of the input to the next */
    uint32_t seed_capacity, candidate_capacity, track_capacity;
};

/* Zero at the start of an event, and read back at its end. Counts run past a full buffer. */
struct tracking_counts {
    uint32_t bad_hit;   /* the complement of the first bad hit's index, or 0 */
    uint32_t too_dense; /* 1 + the layer, or 0 */
    uint32_t overflow;  /* a buffer was full, so the later passes were left out */
    uint32_t placed_hits, tracks;
    uint32_t middles[MAX_PASSES], seeds[MAX_PASSES], candidates[MAX_PASSES];
};

/* The layers that straight tracks from the beam spot cross next to a stretch of one layer, as bit
 * masks: [0] the nearest, [1] the nearest two. */
struct tracking_route {
    uint64_t inner[2], outer[2];
    uint32_t depths; /* bit n is set if this can be a track's nth layer */
    uint32_t unused;
};

/* Free hits per mm^2: the sum of each sector's part. */
struct __attribute__((aligned(16))) tracking_density {
    float parts[GRID_SECTORS];
};

struct tracking_layer_index {
    uint32_t first_hit, hit_count;
    uint32_t cell_start[GRID_CELLS + 1];                 /* among the layer's hits */
    uint32_t free_cell_start[GRID_CELLS + GRID_SECTORS]; /* among all; each sector has an end too */
    struct tracking_density densities[STRETCHES];
    struct tracking_route routes[STRETCHES];
};

/* One layer's errors in one direction, as floats' bits, of the hits that exceed its resolution. */
struct tracking_errors {
    uint64_t excess; /* over the resolution, summed */
    uint32_t resolution, largest;
    uint32_t searched; /* what the search windows allow for */
    uint32_t unused;
};

/* The part of an event's memory that starts at zero. */
struct tracking_tally {
    struct tracking_counts counts;
    struct tracking_errors errors_rphi[MAX_LAYERS], errors_along[MAX_LAYERS];
    uint32_t cell_hits[MAX_LAYERS][GRID_CELLS];
};

struct __attribute__((aligned(16))) tracking_hit {
    float x, y, z;
    uint32_t tag; /* index and layer */
};

/* Positions among the free hits, from the beam outwards. */
struct tracking_seed {
    uint32_t hits[3];
};

/* A candidate, and a track before its fit. */
struct tracking_candidate {
    uint64_t bid;
    float quality;
    float q_over_pt, q_over_pt_variance; /* at the outer end */
    uint32_t hit_count;                  /* 0 once it has won or lost */
    uint32_t lost_hits, pass;
    uint32_t hits[MAX_TRACK_HITS]; /* in no order; a candidate's carry their worth, a track's end in
                                      NO_HIT */
};

/* The layout of gpurtc_track. */
struct tracking_track {
    float d0, z0, phi, theta, q_over_p;
    float covariance[15];
    float chi2;
    uint32_t ndf, pass, first_hit, hit_count;
};

/* Tracks are numbered in the order of their lowest hit index. This covers 32 such indices. */
struct tracking_leads {
    uint32_t mask;
    uint32_t hits;   /* on the tracks led from here; after numbering, on all earlier tracks */
    uint32_t tracks; /* earlier tracks */
};

#endif
