/* What the tracker's kernels and its host side both read.
 *
 * There are three searches. The "beam" search seeks helices from near the beam line, the "row"
 * search seeks them from within a TPC's pad rows, and the "line" search seeks straight tracks
 * through planes. The host chooses what is compiled:
 *
 *     TRACKING_ROWS    row passes run first, and the pieces of one particle are joined
 *     TRACKING_LINES   every pass is a line search
 *     CANDIDATE_HITS       the most hits on a candidate */
#ifndef TRACKING_TYPES_H
#define TRACKING_TYPES_H

#include <stdint.h>

#define MAX_LAYERS 256
#define MAX_FIELD_POINTS 32
#define MAX_PASSES 24
#define MAX_TRACK_HITS 4096 /* once pieces are joined */
#define MAX_ROUNDS 8        /* of bidding in one pass */

#define SHORT_CANDIDATE_HITS 24
#ifndef CANDIDATE_HITS
#define CANDIDATE_HITS SHORT_CANDIDATE_HITS
#endif

/* Each layer's hits are binned in columns of phi and rows along the layer. For the line search the
 * columns are in x and the rows in y. */
#define GRID_COLUMNS 48
#define GRID_ROWS 160
#define GRID_CELLS (GRID_COLUMNS * GRID_ROWS)
/* Free hits are listed in this many sectors of phi, side by side. */
#define GRID_SECTORS 4
#define SECTOR_CELLS (GRID_CELLS / GRID_SECTORS)
/* Routes and densities are kept for this many stretches along each layer. */
#define STRETCHES 32
/* Seeds are sorted into this many bins, by their middle hit's place. */
#define SEED_BINS 2048
/* The ends of pieces are binned this many ways in each of two angles. */
#define END_BINS 32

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

/* Aligned, so that four members are one load. */
struct __attribute__((aligned(16))) tracking_layer {
    float position, along_min, along_max, half_thickness;
    uint8_t is_disc; /* a plane is one too */
    uint8_t is_plane, is_row;
    uint8_t index; /* in the caller's detector */
    float rows_per_mm;
    float resolution_rphi, resolution_along;
    float material;
    float hole_score; /* log of the chance that a crossing leaves no hit */
    /* How many places away the next layer is that reaches further than this one: [down or up the
     * table][at along_min or along_max]. Else it is the way out of the cylinders or discs. */
    uint8_t to_wider[2][2];
    uint32_t unused;
};

struct tracking_field_point {
    float z, bz, uncertainty;
    float bz_per_mm, uncertainty_per_mm; /* up to the next point */
};

/* How the field is known. */
enum {
    FIELD_NONE,
    FIELD_ALONG_Z, /* by its points alone: it is uniform, or they have uncertainties */
    FIELD_MAPPED   /* by nodes in r and z. The points then serve for first estimates */
};

struct __attribute__((aligned(8))) tracking_field_node {
    float br, bz;
};

/* The nodes of one radius are contiguous. */
struct tracking_field_grid {
    uint32_t r_count, z_count;
    float z_min, nodes_per_r, nodes_per_z;
};

struct tracking_pass {
    float min_pt, max_d0, z0_sigmas, min_seed_quality, min_quality;
    uint32_t first_seed_layer, last_seed_layer, seed_gaps, min_layers, max_holes;
    float max_tangent;     /* rows and lines: of a seed's angle to the radial direction, or to z */
    uint32_t seed_spacing; /* rows between those that seed; 0 unless this is a row pass */
};

/* The detector as the kernels see it: cylinders in rising r, then discs in rising z. */
struct tracking_setup {
    uint32_t layer_count, cylinder_count, field_count;
    uint32_t field_kind, has_beam_passes, sector_count;
    float outer_radius, particle_mass, energy_loss, momentum, sector_gap;
    float heavy_mass; /* tried on tracks that scatter too much; 0 for none */
    struct tracking_field_grid field_grid;
    uint8_t sorted_layer[MAX_LAYERS]; /* by the caller's index */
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
    INPUT_ERROR_ANGLE,
    INPUT_ARRAYS
};

/* What changes from one event to the next. */
struct tracking_event {
    uint32_t hit_count, has_errors, has_angles;
    float beam_x, beam_y, beam_z, beam_sigma_xy, beam_sigma_z;
    float field_scale;
    uint32_t hit_stride; /* from one array of the input to the next */
    uint32_t seed_capacity, candidate_capacity, track_capacity;
    uint32_t most_spacing; /* see spaced_turns() */
};

/* Zero at the start of an event, and read back at its end. Counts run past a full buffer. */
struct tracking_counts {
    uint32_t bad_hit;   /* the complement of the first bad hit's index, or 0 */
    uint32_t too_dense; /* 1 + the layer, or 0 */
    uint32_t overflow;  /* a buffer was full, so the later passes were left out */
    uint32_t placed_hits;
    uint32_t joining_hits, fitting_hits; /* gathered for each */
    uint32_t winners, tracks;            /* before and after pieces are joined */
    uint32_t middles[MAX_PASSES], seeds[MAX_PASSES], candidates[MAX_PASSES];
};

/* The layers that straight tracks from the beam spot cross next to a stretch of one layer, as lists
 * of layer_list.h: [0] the nearest, [1] the second nearest. */
struct tracking_route {
    uint64_t inner[2], outer[2];
    uint32_t depths; /* bit n is set if this can be a track's nth layer */
    uint32_t unused;
};

/* Free hits per mm^2: the sum of each sector's part. */
struct __attribute__((aligned(16))) tracking_density {
    float parts[GRID_SECTORS];
};

/* Four neighbouring cells' numbers, which are one load or store. */
struct __attribute__((aligned(16))) tracking_cells {
    uint32_t values[4];
};

/* What a layer's routes were mapped for. All zeros means that they are not. */
struct tracking_routes_key {
    uint32_t beam_z, beam_sigma_z, is_mapped; /* floats' bits */
    uint8_t may_cross[MAX_LAYERS];
};

/* The routes last from one event to the next. */
struct tracking_layer_index {
    uint32_t first_hit, hit_count;
    struct tracking_cells cell_starts[GRID_CELLS / 4 + 1]; /* among the layer's hits */
    uint32_t free_cell_start[GRID_CELLS + GRID_SECTORS]; /* among all; each sector has an end too */
    struct tracking_density densities[STRETCHES];
    struct tracking_route routes[STRETCHES];
    struct tracking_routes_key routes_key;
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
    uint32_t bin_seeds[SEED_BINS];         /* of the pass in hand */
    uint32_t last_end[END_BINS][END_BINS]; /* 1 + the end that was filed last in each bin */
    struct tracking_cells cell_hits[MAX_LAYERS]
                                   [GRID_CELLS / 4]; /* allocated for the detector's layers only */
};

struct __attribute__((aligned(16))) tracking_hit {
    float x, y, z;
    uint32_t tag; /* index and layer */
};

/* Positions among the free hits, from the beam outwards. */
struct __attribute__((aligned(16))) tracking_seed {
    uint32_t hits[3];
    uint32_t rank; /* in its bin */
};

/* A candidate, or a winner: one that got its hits. The host allocates CANDIDATE_HITS of them. */
struct tracking_candidate {
    uint64_t bid;
    float quality;
    uint32_t lead;      /* a winner's lowest hit index, by which tracks are ordered */
    float q_over_pt;    /* at the outer end */
    uint32_t hit_count; /* 0 once it has won or lost */
    uint32_t lost_hits, pass;
    uint32_t hits[CANDIDATE_HITS]; /* in no order; a candidate's carry their worth */
};

/* Where a winner begins or ends, heading away from it. End 2i is winner i's inner one, and 2i + 1
 * its outer. */
struct tracking_end {
    float helix[7], covariance[15]; /* as in gpurtc_kalman; the lower triangle */
    uint32_t hit;
    uint32_t first_gathered;             /* at an inner end: where the winner's hits lie in order */
    uint32_t earlier_in_bin, best_match; /* 1 + an end, or 0 */
    /* At the end where a track begins, the number of its hits; at other ends, 0. */
    uint32_t track_hits;
    uint32_t is_followed; /* its winner continues a track that begins elsewhere */
};

/* The layout of gpurtc_track. */
struct tracking_track {
    float d0, z0, phi, theta, q_over_p;
    float covariance[15];
    float chi2;
    uint32_t ndf, pass, first_hit, hit_count;
};

/* The layout of gpurtc_line. */
struct tracking_line {
    float values[4], covariance[10];
};

/* A winner's results, before the tracks are numbered. The track's hits are the gathered ones, and
 * it has none if the winner only continues another's. */
struct tracking_fit {
    struct tracking_track track;
    struct tracking_line line;
    uint32_t status;
};

/* The values of gpurtc_fit_status. */
enum {
    FIT_GOOD,
    FIT_POOR,
    FIT_FAILED,
    FIT_HEAVY
};

/* Tracks are numbered in the order of their lowest hit index. This covers 32 such indices. */
struct __attribute__((aligned(16))) tracking_leads {
    uint32_t mask;
    uint32_t hits;   /* on the tracks led from here; after numbering, on all earlier tracks */
    uint32_t tracks; /* earlier tracks */
    uint32_t unused;
};

#endif
