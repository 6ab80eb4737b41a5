/* Pairs a middle hit with the hits on the layers before it that a pass's momentum and vertex region
 * allow. */
#ifndef TRACKING_PAIRS_H
#define TRACKING_PAIRS_H

#include "field.h"
#include "hit_errors.h"
#include "layer_list.h"
#include "seeder.h"

struct pair {
    uint32_t inner_place;
    struct tracking_hit inner;
    float curvature, curvature_variance; /* from the pass's range of d0 and of momentum */
    float least_curvature;               /* that it needs within that d0 */
    float inner_radius, inner_arc;       /* from the beam line */
    float gap;                           /* the arc between the two hits */
    float z0;                            /* from the beam spot's centre */

    gpurtc_helix helix;         /* at the middle hit */
    float scattering;           /* variance of the angle there */
    gpurtc_errors errors;       /* of that hit */
    float chance, vertex_score; /* its quality is the second, less the log of the first */
};

/* A range of dz per arc. */
struct slopes {
    float low, high;
};

/* The geometry of the middle hit's pair with another. */
GPURTC_FUNCTION struct pair pair_with(const struct seeder *seeder, uint32_t inner_place)
{
    struct tracking_hit inner = seeder->hits[inner_place];
    struct tracking_hit middle = seeder->middle;
    float x = inner.x - seeder->event.beam_x;
    float y = inner.y - seeder->event.beam_y;
    float radius = radius_of(x, y);
    float chord = fmaxf(radius_of(middle.x - inner.x, middle.y - inner.y), 1e-3f);
    float per_radii = 2.0f / fmaxf(radius * seeder->radius, 1e-3f);
    float through_beam = (x * (middle.y - inner.y) - y * (middle.x - inner.x)) * per_radii / chord;

    /* The beam line fixes the curvature only as far as d0 is known; for the rest it is small. */
    float from_d0 = gpurtc_square(seeder->pass->max_d0 * per_radii * (1.0f / D0_SIGMAS));
    float from_range = gpurtc_square(seeder->max_curvature * (1.0f / CURVATURE_SIGMAS));
    float trust = from_range / (from_range + from_d0);
    struct pair pair;
    pair.inner_place = inner_place;
    pair.inner = inner;
    pair.least_curvature = fabsf(through_beam) - seeder->pass->max_d0 * per_radii;
    pair.curvature = fabsf(trust * through_beam) < 1e-10f ? 1e-10f : trust * through_beam;
    pair.curvature_variance = trust * from_d0;
    pair.inner_radius = radius;
    pair.inner_arc = arc_over(radius, pair.curvature);
    pair.gap = arc_over(chord, pair.curvature);
    pair.z0 = inner.z - (middle.z - inner.z) * pair.inner_arc / pair.gap - seeder->event.beam_z;
    return pair;
}

/* True if a track of this pass can go through both hits, with one of these slopes. */
GPURTC_FUNCTION bool is_allowed(const struct seeder *seeder, const struct pair *pair,
                                struct slopes slopes)
{
    float rise = seeder->middle.z - pair->inner.z;
    /* Without short cuts, which would be branches. */
    bool is_inside = (pair->inner_radius <= seeder->radius - MIN_SEED_STEP) &
                     (pair->inner_radius >= MIN_SEED_STEP);
    bool has_slope = (rise >= slopes.low * pair->gap) & (rise <= slopes.high * pair->gap);
    return is_inside & has_slope & (pair->least_curvature <= seeder->max_curvature) &
           (fabsf(pair->z0) <= seeder->z0_reach);
}

/* Tracks are spread evenly in q/pT, and about the beam spot in z0. The levers turn that into a
 * density at the inner hit, which stands against the density of free hits there. */
GPURTC_FUNCTION float chance_of_pair(const struct seeder *seeder, const struct pair *pair)
{
    uint32_t layer_index = pair->inner.tag >> TAG_SHIFT;
    layer_pointer layer = &seeder->setup->layers[layer_index];
    float vertex_lever = pair->gap / (pair->inner_arc + pair->gap);
    float bend_lever = fabsf(0.5f * pair->inner_arc * pair->gap * GPURTC_BEND * seeder->bz);
    float offset_range =
        bend_lever * Q_OVER_PT_RANGE + (seeder->pass->max_d0 + MIN_D0_RANGE) * vertex_lever;
    float z_range = seeder->z0_reach * (ROOT_TWO_PI / Z0_SIGMAS) * vertex_lever;
    float rate = layer->is_disc ? fabsf(pair->helix.slope) + MIN_DEPTH_RATE : 1.0f;
    float density = density_at(&seeder->indices[layer_index], layer,
                               along_of(layer, pair->inner_radius, pair->inner.z));
    return offset_range * z_range * density / rate;
}

GPURTC_FUNCTION void complete_pair(const struct seeder *seeder, struct pair *pair)
{
    layer_pointer layer = &seeder->setup->layers[seeder->middle.tag >> TAG_SHIFT];
    pair->helix = helix_between(seeder->middle, pair->inner, pair->curvature, -1.0f);
    pair->helix.q_over_pt =
        q_over_pt_of(seeder->setup, pair->helix.slope,
                     sqrtf(gpurtc_square(pair->curvature) + pair->curvature_variance), seeder->bz);
    gpurtc_heading heading = gpurtc_heading_of(&pair->helix);
    float thickness = thickness_crossed(layer, heading, pair->helix.slope);
    pair->scattering =
        gpurtc_scattering_variance(&pair->helix, seeder->setup->particle_mass, thickness);
    pair->errors = errors_on(layer, heading, pair->helix.slope, seeding_resolution(seeder, layer));
    pair->chance = chance_of_pair(seeder, pair);
    pair->vertex_score = -0.5f * gpurtc_square(Z0_SIGMAS * pair->z0 / seeder->z0_reach);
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

/* The widest pairs are the least likely to make seeds. So where a stretch of an inner layer is
 * crowded, a search from off the beam line reaches less far in phi. */
GPURTC_FUNCTION float affordable_reach(const struct seeder *seeder, layer_pointer layer, float low,
                                       float high)
{
    low = fmaxf(low, layer->along_min);
    high = fminf(high, layer->along_max);
    float along = 0.5f * (low + high);
    float area_per_radian =
        (layer->is_disc ? along : layer->position) * fmaxf(high - low, MIN_SEED_STEP);
    float density = density_at(&seeder->indices[layer - seeder->setup->layers], layer, along);
    return fmaxf(0.5f * AFFORDABLE_PAIRS / (density * area_per_radian), CROWDED_REACH);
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
    float lever = fabsf(1.0f / radius - 1.0f / seeder->radius);
    float shift = seeder->pass->max_d0 * lever;
    float reach = radius_of(turn, shift) + beam_offset * lever;
    if (!is_constrained(seeder->pass))
        reach = fminf(reach, affordable_reach(seeder, layer, low - slack, high + slack));
    return window_of(layer, gpurtc_atan2(seeder->middle.y, seeder->middle.x), reach, low - slack,
                     high + slack);
}

/* Of the helices from the middle hit that may meet a layer. Their arcs are no shorter than the
 * difference in radius, and they turn too little to be much longer than the sum. */
GPURTC_FUNCTION struct slopes slopes_to_layer(const struct seeder *seeder, layer_pointer layer)
{
    float z = seeder->middle.z;
    float radius = radius_of(seeder->middle.x, seeder->middle.y);
    bool is_disc = layer->is_disc;
    float nearest = is_disc ? layer->along_min - EDGE_REACH : layer->position;
    float farthest = is_disc ? layer->along_max + EDGE_REACH : layer->position;
    float per_shortest = 1.0f / fmaxf(nearest - radius, 1e-3f);
    float per_longest = MIN_CHORD_SHARE / (farthest + radius);
    float least_rise = (is_disc ? layer->position : layer->along_min - EDGE_REACH) - z;
    float most_rise = (is_disc ? layer->position : layer->along_max + EDGE_REACH) - z;
    struct slopes slopes = {fminf(least_rise * per_shortest, least_rise * per_longest),
                            fmaxf(most_rise * per_shortest, most_rise * per_longest)};
    return slopes;
}

GPURTC_FUNCTION struct slopes slopes_to_layers(const struct seeder *seeder,
                                               struct layer_lists layers)
{
    struct slopes all = {GPURTC_NO_ARC, -GPURTC_NO_ARC};
    GPURTC_NO_UNROLL
    while (lists_have_more(&layers)) {
        struct slopes own = slopes_to_layer(seeder, &seeder->setup->layers[lists_take(&layers)]);
        all.low = fminf(all.low, own.low);
        all.high = fmaxf(all.high, own.high);
    }
    return all;
}

#endif
