/* Finds seeds: three free hits on a helix from near the beam line.
 *
 * A middle hit is paired with each hit on the layers before it that the pass's momentum and vertex
 * region allow. The pair and the beam line fix a helix, and a third hit is sought where that meets
 * the next layers, in a window as wide as scattering and the pass's d0 make it.
 *
 * A seed's quality is the log of how much likelier its other two hits are if the middle one is on
 * such a track than by chance. The cut on it narrows the windows where free hits are dense, which
 * bounds the number of false seeds for each hit at any density. */
#include "detector.h"

struct seeder {
    setup_pointer setup;
    pass_pointer pass;
    struct tracking_event event;
    GPURTC_GLOBAL const struct tracking_layer_index *indices;
    GPURTC_GLOBAL const struct tracking_hit *hits;
    GPURTC_GLOBAL struct tracking_seed *seeds;
    GPURTC_GLOBAL uint32_t *seed_count;
    struct resolution largest_error;
    uint32_t trials;

    uint32_t middle_place;
    struct tracking_hit middle;
    float radius; /* of the middle hit, from the beam line */
    float bz, max_curvature, z0_reach;
};

/* A pair of hits, as a helix at the middle one. */
struct pair {
    uint32_t inner_place;
    gpurtc_helix helix;
    float curvature, curvature_variance; /* from the pass's range of d0 and of momentum */
    float inner_arc, middle_arc;         /* from the beam line */
    float scattering;                    /* variance of the angle in one layer */
    gpurtc_errors errors;                /* of the middle hit */
    float quality;
};

/* Variances of a true third hit about the pair's helix. */
struct spread {
    float offset;
    float z, z_from_scattering, z_from_path;
};

GPURTC_FUNCTION uint32_t lowest_layer(uint64_t mask)
{
    uint64_t below = (mask - 1u) & ~mask;
    return gpurtc_count_bits((uint32_t)below) + gpurtc_count_bits((uint32_t)(below >> 32));
}

GPURTC_FUNCTION struct resolution seeding_resolution(const struct seeder *seeder,
                                                     layer_pointer layer)
{
    struct resolution resolution = {
        SEARCH_RESOLUTION_FACTOR * fmaxf(layer->resolution_rphi, seeder->largest_error.rphi),
        SEARCH_RESOLUTION_FACTOR * fmaxf(layer->resolution_along, seeder->largest_error.along)};
    return resolution;
}

/* At `arc` beyond the middle hit. Errors at the beam line and at the two hits are carried there by
 * the parabola through the three. */
GPURTC_FUNCTION struct spread spread_at(const struct seeder *seeder, const struct pair *pair,
                                        float arc, gpurtc_errors third)
{
    float gap = pair->middle_arc - pair->inner_arc;
    float secant2 = 1.0f + gpurtc_square(pair->helix.slope);
    float from_inner = arc * (arc + pair->middle_arc) / (gap * pair->inner_arc);
    float from_middle = (arc + gap) * (arc + pair->middle_arc) / (gap * pair->middle_arc);
    float from_beam = arc * (arc + gap) / (pair->inner_arc * pair->middle_arc);
    float kinks = pair->scattering * secant2;
    float beam_variance =
        gpurtc_square(seeder->event.beam_sigma_xy) + kinks * gpurtc_square(pair->inner_arc);
    float line_levers = gpurtc_square(arc / gap) + gpurtc_square(1.0f + arc / gap);

    struct spread spread;
    spread.offset = third.offset + kinks * arc * arc + beam_variance * from_beam * from_beam +
                    pair->curvature_variance * gpurtc_square(0.5f * arc * (arc + gap)) +
                    pair->errors.offset * (from_inner * from_inner + from_middle * from_middle);
    spread.z_from_scattering = kinks * secant2 * arc * arc;
    /* A path that differs sideways differs in length, and so in z. */
    spread.z_from_path = spread.offset * gpurtc_square(PATH_SHARE * pair->helix.slope * arc) *
                         (gpurtc_square(pair->curvature) + pair->curvature_variance);
    spread.z = spread.z_from_scattering + spread.z_from_path + third.z + pair->errors.z * line_levers;
    return spread;
}

GPURTC_FUNCTION float log_density_at(const struct seeder *seeder, uint32_t layer_index, float along)
{
    return seeder->indices[layer_index].log_density[row_of(&seeder->setup->layers[layer_index], along)];
}

/* What a third hit's z takes off a seed's quality. Away from the beam line only the three hits
 * together tell the curvature, and with it the path lengths and the scattering to expect. */
GPURTC_FUNCTION float displaced_cost(const struct seeder *seeder, const struct pair *pair,
                                     const struct spread *spread, struct tracking_hit outer)
{
    struct tracking_hit inner = seeder->hits[pair->inner_place];
    struct tracking_hit middle = seeder->middle;
    float curvature = curvature_through(inner, middle, outer);
    if (fabsf(curvature) > seeder->max_curvature)
        return GPURTC_NO_ARC;
    float before = arc_over(radius_of(middle.x - inner.x, middle.y - inner.y), curvature);
    float after = arc_over(radius_of(outer.x - middle.x, outer.y - middle.y), curvature);
    float miss = outer.z - middle.z - (middle.z - inner.z) * after / before;
    float scattering = gpurtc_square(curvature) /
                       (gpurtc_square(pair->curvature) + pair->curvature_variance);
    float variance = fmaxf(spread->z - spread->z_from_scattering - spread->z_from_path, 0.0f) +
                     spread->z_from_scattering * (scattering + MIN_SCATTERING_SHARE);
    return 0.5f * (miss * miss / variance + gpurtc_log(variance / spread->z));
}

GPURTC_FUNCTION void add_seed(struct seeder *seeder, uint32_t inner_place, uint32_t outer_place)
{
    uint32_t slot = gpurtc_atomic_add(seeder->seed_count, 1u);
    if (slot < seeder->event.seed_capacity) {
        struct tracking_seed seed = {{inner_place, seeder->middle_place, outer_place}};
        seeder->seeds[slot] = seed;
    }
    if (slot >= MAX_SEEDS)
        seeder->trials = MAX_SEED_TRIALS + 1u;
}

GPURTC_FUNCTION void seek_third_hits(struct seeder *seeder, const struct pair *pair, uint32_t outer)
{
    layer_pointer layer = &seeder->setup->layers[outer];
    gpurtc_helix helix = pair->helix;
    float arc = arc_to_layer(&helix, pair->curvature, layer);
    if (arc <= 0.0f || fabsf(arc * pair->curvature) > MAX_STEP_TURN || arc > MAX_LENGTH)
        return;
    gpurtc_helix_advance(&helix, pair->curvature, arc);
    gpurtc_heading heading = gpurtc_heading_of(&helix);
    float along = along_of(layer, heading.radius, helix.z);
    if (margin_of(layer, along) < -EDGE_REACH)
        return;

    gpurtc_errors third = errors_on(layer, heading, helix.slope, seeding_resolution(seeder, layer));
    struct spread spread = spread_at(seeder, pair, arc, third);
    float area = sqrtf(spread.offset * spread.z) / fabsf(depth_rate(layer, heading, helix.slope));
    float allowance = pair->quality - seeder->pass->min_seed_quality -
                      gpurtc_log(2.0f * GPURTC_PI * area) - log_density_at(seeder, outer, along);
    bool is_displaced = seeder->pass->max_d0 > MAX_CONSTRAINED_D0;
    float gate =
        fminf(2.0f * allowance + (is_displaced ? SEED_SLACK : 0.0f), SEED_SIGMAS * SEED_SIGMAS);
    if (!(gate > 0.0f))
        return;
    struct window window = window_around(layer, &helix, heading, sqrtf(gate * spread.offset),
                                         sqrtf(gate * spread.z));
    for (uint32_t column = window.first_column; column <= window.last_column; column++) {
        struct span span = free_hits_in(&seeder->indices[outer], &window, column);
        seeder->trials += span.end - span.begin;
        for (uint32_t place = span.begin; place < span.end; place++) {
            float ahead;
            gpurtc_residual miss =
                residual_nearby(&helix, pair->curvature, seeder->hits[place], &ahead);
            float cost = 0.5f * miss.offset * miss.offset / spread.offset;
            float z_cost = 0.5f * miss.z * miss.z / spread.z;
            if (cost + z_cost > 0.5f * gate)
                continue;
            if (!is_displaced ||
                cost + displaced_cost(seeder, pair, &spread, seeder->hits[place]) < allowance)
                add_seed(seeder, pair->inner_place, place);
        }
    }
}

/* Tracks are spread evenly in q/pT, and about the beam spot in z0. The levers turn that into a
 * density at the inner hit, which stands against the density of free hits there. */
GPURTC_FUNCTION float quality_of_pair(const struct seeder *seeder, const struct pair *pair,
                                      struct tracking_hit inner, float inner_radius, float z0)
{
    layer_pointer layer = &seeder->setup->layers[inner.tag >> TAG_SHIFT];
    float gap = pair->middle_arc - pair->inner_arc;
    float offset_lever = 0.5f * pair->inner_arc * gap * GPURTC_BEND * seeder->bz;
    float offset_range = fabsf(offset_lever) * Q_OVER_PT_RANGE +
                         (seeder->pass->max_d0 + 0.01f) * gap / pair->middle_arc;
    float z_range = seeder->z0_reach * SEED_Z0_RANGE * gap / pair->middle_arc;
    float rate = layer->is_disc ? fabsf(pair->helix.slope) + MIN_DEPTH_RATE : 1.0f;
    return -gpurtc_log(offset_range * z_range / rate) -
           0.5f * gpurtc_square(SEED_Z0_SIGMAS * (z0 - seeder->event.beam_z) / seeder->z0_reach) -
           log_density_at(seeder, inner.tag >> TAG_SHIFT, along_of(layer, inner_radius, inner.z));
}

/* False if no track of this pass goes through both hits. */
GPURTC_FUNCTION bool make_pair(const struct seeder *seeder, uint32_t inner_place, struct pair *pair)
{
    struct tracking_hit inner = seeder->hits[inner_place];
    struct tracking_hit middle = seeder->middle;
    float x = inner.x - seeder->event.beam_x;
    float y = inner.y - seeder->event.beam_y;
    float radius = radius_of(x, y);
    float chord = radius_of(middle.x - inner.x, middle.y - inner.y);
    if (radius > seeder->radius - MIN_SEED_STEP || radius < MIN_SEED_STEP)
        return false;
    float cross = x * (middle.y - inner.y) - y * (middle.x - inner.x);
    float per_radii = 2.0f / (radius * seeder->radius);
    float through_beam = cross * per_radii / chord;
    if (fabsf(through_beam) > seeder->max_curvature + seeder->pass->max_d0 * per_radii)
        return false;
    /* The beam line fixes the curvature only as far as d0 is known; for the rest it is small. */
    float from_d0 = gpurtc_square(seeder->pass->max_d0 * per_radii * (1.0f / D0_SIGMAS));
    float from_range = gpurtc_square(seeder->max_curvature * (1.0f / CURVATURE_SIGMAS));
    float trust = from_range / (from_range + from_d0);
    pair->curvature = fabsf(trust * through_beam) < 1e-10f ? 1e-10f : trust * through_beam;
    pair->curvature_variance = trust * from_d0;
    pair->helix = helix_between(middle, inner, pair->curvature, -1.0f);
    pair->inner_arc = arc_over(radius, pair->curvature);
    float z0 = inner.z - pair->helix.slope * pair->inner_arc;
    if (fabsf(z0 - seeder->event.beam_z) > seeder->z0_reach)
        return false;

    layer_pointer layer = &seeder->setup->layers[middle.tag >> TAG_SHIFT];
    gpurtc_heading heading = gpurtc_heading_of(&pair->helix);
    pair->helix.q_over_pt =
        q_over_pt_of(sqrtf(gpurtc_square(pair->curvature) + pair->curvature_variance), seeder->bz);
    pair->inner_place = inner_place;
    pair->middle_arc = pair->inner_arc + arc_over(chord, pair->curvature);
    pair->scattering =
        SEARCH_SCATTERING_FACTOR *
        gpurtc_scattering_variance(&pair->helix, seeder->setup->particle_mass,
                                   thickness_crossed(layer, heading, pair->helix.slope));
    pair->errors = errors_on(layer, heading, pair->helix.slope, seeding_resolution(seeder, layer));
    pair->quality = quality_of_pair(seeder, pair, inner, radius, z0);
    return true;
}

/* Where the line from z0 on the beam to the middle hit crosses an inner layer, at some depth. */
GPURTC_FUNCTION float crossing_along(const struct seeder *seeder, layer_pointer layer, float z0,
                                     float depth)
{
    float rise = seeder->middle.z - z0;
    if (!layer->is_disc)
        return z0 + rise * (layer->position + depth) / seeder->radius;
    float way = rise * seeder->middle.z > 0.0f ? (layer->position + depth - z0) / rise : 0.0f;
    return seeder->radius * gpurtc_clamp(way, 0.0f, 1.0f);
}

/* The cells of an inner layer that may hold a partner of the middle hit. */
GPURTC_FUNCTION struct window inner_window(const struct seeder *seeder, layer_pointer layer)
{
    float low = MAX_LENGTH;
    float high = -MAX_LENGTH;
    for (uint32_t corner = 0; corner < 4u; corner++) {
        float z0 = seeder->event.beam_z + (corner < 2u ? -seeder->z0_reach : seeder->z0_reach);
        float depth = corner % 2u ? -layer->half_thickness : layer->half_thickness;
        float along = crossing_along(seeder, layer, z0, depth);
        low = fminf(low, along);
        high = fmaxf(high, along);
    }
    /* A bent track covers more arc per radius on its outer part than the line does. */
    float stretch = arc_over(1.0f, seeder->max_curvature * seeder->radius) - 1.0f;
    float beam_offset = radius_of(seeder->event.beam_x, seeder->event.beam_y);
    float slack = layer->is_disc ? stretch * high + beam_offset
                                 : stretch * 0.5f * (fabsf(seeder->middle.z) + seeder->z0_reach);

    float radius = fmaxf(layer->is_disc ? fmaxf(low, layer->along_min)
                                        : layer->position - layer->half_thickness,
                         MIN_SEED_STEP);
    float turn =
        0.5f * seeder->max_curvature *
        (arc_over(seeder->radius, seeder->max_curvature) - arc_over(radius, seeder->max_curvature));
    float shift = (seeder->pass->max_d0 + beam_offset) * (1.0f / radius - 1.0f / seeder->radius);
    return window_of(layer, gpurtc_atan2(seeder->middle.y, seeder->middle.x),
                     fmaxf(turn + shift, 0.0f), low - slack, high + slack);
}

/* This thread takes every SEED_SLICES-th hit of the window, from the `slice`-th. */
GPURTC_FUNCTION void seek_pairs(struct seeder *seeder, uint32_t inner, uint64_t outer_layers,
                                uint32_t slice)
{
    struct window window = inner_window(seeder, &seeder->setup->layers[inner]);
    for (uint32_t column = window.first_column; column <= window.last_column; column++) {
        struct span span = free_hits_in(&seeder->indices[inner], &window, column);
        uint32_t place = span.begin + slice;
        for (; place < span.end && seeder->trials <= MAX_SEED_TRIALS; place += SEED_SLICES) {
            struct pair pair;
            seeder->trials++;
            if (!make_pair(seeder, place, &pair))
                continue;
            for (uint64_t rest = outer_layers; rest != 0; rest &= rest - 1u)
                seek_third_hits(seeder, &pair, lowest_layer(rest));
        }
        slice = (place - span.end) % SEED_SLICES;
    }
}

GPURTC_FUNCTION void seed_around(struct seeder *seeder, uint32_t slice)
{
    struct tracking_hit middle = seeder->middle;
    layer_pointer layer = &seeder->setup->layers[middle.tag >> TAG_SHIFT];
    uint32_t row = row_of(layer, along_of(layer, radius_of(middle.x, middle.y), middle.z));
    GPURTC_GLOBAL const struct tracking_route *route =
        &seeder->indices[middle.tag >> TAG_SHIFT].routes[row / (GRID_ROWS / ROUTE_ROWS)];
    pass_pointer pass = seeder->pass;
    if ((route->depths & ((2u << pass->last_seed_layer) - (1u << pass->first_seed_layer))) == 0)
        return;

    seeder->radius = radius_of(middle.x - seeder->event.beam_x, middle.y - seeder->event.beam_y);
    seeder->bz = field_at(seeder->setup, &seeder->event, middle.z).bz;
    seeder->max_curvature = -GPURTC_BEND * fmaxf(fabsf(seeder->bz), MIN_FIELD) / pass->min_pt;
    seeder->z0_reach = pass->z0_sigmas * seeder->event.beam_sigma_z + MIN_Z0_REACH;
    for (uint64_t rest = route->inner[pass->seed_gaps]; rest != 0; rest &= rest - 1u) {
        /* A seed may skip a layer on one side of its middle hit, not on both. */
        uint32_t inner = lowest_layer(rest);
        uint32_t gaps_left = (route->inner[0] >> inner & 1u) != 0 ? pass->seed_gaps : 0u;
        seek_pairs(seeder, inner, route->outer[gaps_left], slice);
    }
}

/* SEED_SLICES threads a hit. */
GPURTC_KERNEL void find_seeds(INPUT(struct tracking_setup) setup_in_memory,
                              INPUT(struct tracking_event) event,
                              INPUT(struct tracking_layer_index) indices,
                              INPUT(struct tracking_hit) free_hits,
                              GPURTC_GLOBAL struct tracking_tally *tally,
                              OUTPUT(struct tracking_seed) seeds, uint32_t pass)
{
    struct seeder seeder;
    seeder.setup = CHOOSE_SETUP(setup_in_memory);
    seeder.pass = &seeder.setup->passes[pass];
    seeder.event = *event;
    seeder.indices = indices;
    seeder.hits = free_hits;
    seeder.seeds = seeds;
    seeder.seed_count = &tally->counts.seeds[pass];
    uint32_t tasks = seeder.event.hit_count * SEED_SLICES;
    for (uint32_t task = gpurtc_global_index(); task < tasks; task += gpurtc_global_size()) {
        seeder.middle_place = task / SEED_SLICES;
        seeder.middle = free_hits[seeder.middle_place];
        if (seeder.middle.tag == NO_HIT || is_abandoned(&tally->counts))
            continue;
        uint32_t layer = seeder.middle.tag >> TAG_SHIFT;
        seeder.largest_error.rphi = gpurtc_float_from_bits(tally->max_error_rphi[layer]);
        seeder.largest_error.along = gpurtc_float_from_bits(tally->max_error_along[layer]);
        seeder.trials = 0;
        seed_around(&seeder, task % SEED_SLICES);
        if (seeder.trials > MAX_SEED_TRIALS)
            gpurtc_atomic_max(&tally->counts.too_dense, seeder.setup->layers[layer].index + 1u);
    }
}
