/* The line search's seeds. A middle hit is paired with each hit on the planes before it that the
 * pass's slopes allow, and the pair takes the best hit on the first later plane that has one. */
#ifndef TRACKING_LINE_SEEDS_H
#define TRACKING_LINE_SEEDS_H

#include "line_filter.h"
#include "scene.h"
#include "seeder.h"

/* The next layer in `direction` that has hits and lies clear of `z`; past the table if none does.
 */
GPURTC_FUNCTION uint32_t next_plane(const struct seeder *seeder, uint32_t from, int32_t direction,
                                    float z)
{
    uint32_t next = from + (uint32_t)direction;
    while (next < seeder->setup->layer_count &&
           (seeder->indices[next].hit_count == 0 ||
            fabsf(seeder->setup->layers[next].position - z) <=
                seeder->setup->layers[next].half_thickness + 1e-3f))
        next += (uint32_t)direction;
    return next;
}

GPURTC_FUNCTION struct resolution flat_sigmas(const struct seeder *seeder, uint32_t layer)
{
    layer_pointer own = &seeder->setup->layers[layer];
    return in_x_and_y(own, seeding_resolution(seeder, own));
}

struct line_pair {
    uint32_t inner_place;
    float rise, slope_x, slope_y;
    struct resolution inner_sigma, middle_sigma;
    float scattering;
    float quality;
};

/* Of a third hit about the line through two, which it lies `lever` times their distance beyond. */
GPURTC_FUNCTION float third_variance(float inner, float middle, float outer, float lever)
{
    return gpurtc_square(outer) + gpurtc_square(middle * (1.0f + lever)) +
           gpurtc_square(inner * lever);
}

/* True if the layer has a third hit for the pair, which may still be too poor to make a seed. */
GPURTC_FUNCTION bool seek_third_on_plane(struct seeder *seeder, const struct line_pair *pair,
                                         uint32_t outer)
{
    layer_pointer layer = &seeder->setup->layers[outer];
    struct tracking_hit middle = seeder->middle;
    float rise = layer->position - middle.z;
    float lever = rise / pair->rise;
    struct resolution sigma = flat_sigmas(seeder, outer);
    float scattered = pair->scattering * rise * rise;
    float variance_x = scattered + third_variance(pair->inner_sigma.rphi, pair->middle_sigma.rphi,
                                                  sigma.rphi, lever);
    float variance_y = scattered + third_variance(pair->inner_sigma.along, pair->middle_sigma.along,
                                                  sigma.along, lever);
    struct window window = flat_window_of(
        layer, middle.x + rise * pair->slope_x, middle.y + rise * pair->slope_y,
        sqrtf(LINE_SEED_CHI2 * variance_x) + layer->half_thickness * fabsf(pair->slope_x),
        sqrtf(LINE_SEED_CHI2 * variance_y) + layer->half_thickness * fabsf(pair->slope_y));
    float least = LINE_SEED_CHI2;
    uint32_t best = NO_HIT;
    for (uint32_t column = window.first_column; column <= window.last_column; column++) {
        struct span span = free_hits_in(&seeder->indices[outer], &window, column);
        seeder->trials_left -= (int32_t)(span.end - span.begin);
        for (uint32_t place = span.begin; place < span.end; place++) {
            struct tracking_hit hit = seeder->hits[place];
            float chi2 =
                gpurtc_square(hit.x - middle.x - (hit.z - middle.z) * pair->slope_x) / variance_x +
                gpurtc_square(hit.y - middle.y - (hit.z - middle.z) * pair->slope_y) / variance_y;
            if (chi2 < least ||
                (chi2 == least && best != NO_HIT && hit.tag < seeder->hits[best].tag)) {
                least = chi2;
                best = place;
            }
        }
    }
    if (best == NO_HIT)
        return false;
    float density = flat_density(&seeder->indices[outer], layer, seeder->hits[best]);
    if (pair->quality +
            student_score(least, 2.0f * GPURTC_PI * sqrtf(variance_x * variance_y) * density) >=
        seeder->min_quality)
        add_seed(seeder, pair->inner_place, best);
    return true;
}

GPURTC_FUNCTION void seed_line_through(struct seeder *seeder, uint32_t inner_place,
                                       struct resolution reach)
{
    setup_pointer setup = seeder->setup;
    struct tracking_hit inner = seeder->hits[inner_place];
    struct tracking_hit middle = seeder->middle;
    if (fabsf(middle.x - inner.x) > reach.rphi || fabsf(middle.y - inner.y) > reach.along ||
        middle.z - inner.z < 1e-3f)
        return;
    uint32_t first = inner.tag >> TAG_SHIFT;
    uint32_t layer = middle.tag >> TAG_SHIFT;
    struct line_pair pair;
    pair.inner_place = inner_place;
    pair.rise = middle.z - inner.z;
    pair.slope_x = (middle.x - inner.x) / pair.rise;
    pair.slope_y = (middle.y - inner.y) / pair.rise;
    pair.inner_sigma = flat_sigmas(seeder, first);
    pair.middle_sigma = flat_sigmas(seeder, layer);
    pair.scattering = slope_scattering(setup, &setup->layers[layer], pair.slope_x, pair.slope_y);
    pair.quality = pair_score(seeder->pass, pair.rise, pair.inner_sigma,
                              flat_density(&seeder->indices[first], &setup->layers[first], inner));
    for (uint32_t gaps = 0; gaps <= seeder->pass->seed_gaps; gaps++) {
        layer = next_plane(seeder, layer, 1, middle.z);
        if (layer >= setup->layer_count || seek_third_on_plane(seeder, &pair, layer))
            return;
    }
}

GPURTC_FUNCTION void seed_line(struct seeder *seeder)
{
    struct tracking_hit middle = seeder->middle;
    uint32_t own = middle.tag >> TAG_SHIFT;
    uint32_t inner = own;
    for (uint32_t gaps = 0; gaps <= seeder->pass->seed_gaps; gaps++) {
        inner = next_plane(seeder, inner, -1, middle.z);
        if (inner >= seeder->setup->layer_count)
            return;
        layer_pointer layer = &seeder->setup->layers[inner];
        float lean =
            seeder->pass->max_tangent * (middle.z - layer->position + layer->half_thickness);
        struct resolution one = flat_sigmas(seeder, inner), other = flat_sigmas(seeder, own);
        struct resolution reach = {lean + SEED_SIGMAS * (one.rphi + other.rphi),
                                   lean + SEED_SIGMAS * (one.along + other.along)};
        struct window window = flat_window_of(layer, middle.x, middle.y, reach.rphi, reach.along);
        for (uint32_t column = window.first_column; column <= window.last_column; column++) {
            struct span span = free_hits_in(&seeder->indices[inner], &window, column);
            for (uint32_t place = span.begin; place < span.end && seeder->trials_left >= 0;
                 place++) {
                seeder->trials_left--;
                seed_line_through(seeder, place, reach);
            }
        }
    }
}

#endif
