/* What the three searches share while they make seeds around one middle hit. */
#ifndef TRACKING_SEEDER_H
#define TRACKING_SEEDER_H

#include "hit_errors.h"

struct seeder {
    setup_pointer setup;
    pass_pointer pass;
    struct tracking_event event;
    GPURTC_GLOBAL const struct tracking_layer_index *indices;
    GPURTC_GLOBAL const struct tracking_hit *hits;
    GPURTC_GLOBAL struct tracking_seed *seeds;
    GPURTC_GLOBAL uint32_t *seed_count;
    GPURTC_GLOBAL struct tracking_tally *tally;
    float min_quality;
    uint32_t slice, slices; /* of the search around one middle hit */
    int32_t trials_left;    /* to this slice; negative once the event is too dense */

    uint32_t middle_place;
    struct tracking_hit middle;

    /* For the beam search. */
    float radius; /* of the middle hit, from the beam line */
    float bz, max_curvature, z0_reach;
};

GPURTC_FUNCTION struct resolution seeding_resolution(const struct seeder *seeder,
                                                     layer_pointer layer)
{
    struct resolution resolution = searched_resolution(seeder->setup, &seeder->event, seeder->tally,
                                                       (uint32_t)(layer - seeder->setup->layers));
    resolution.rphi *= SEARCH_RESOLUTION_FACTOR;
    resolution.along *= SEARCH_RESOLUTION_FACTOR;
    return resolution;
}

GPURTC_FUNCTION uint32_t bin_of_seed(uint32_t middle_place, uint32_t hit_count)
{
    return middle_place / (hit_count / SEED_BINS + 1u);
}

GPURTC_FUNCTION void add_seed(struct seeder *seeder, uint32_t inner_place, uint32_t outer_place)
{
    uint32_t slot = gpurtc_atomic_add(seeder->seed_count, 1u);
    uint32_t bin = bin_of_seed(seeder->middle_place, seeder->event.hit_count);
    uint32_t rank = gpurtc_atomic_add(&seeder->tally->bin_seeds[bin], 1u);
    if (slot < seeder->event.seed_capacity) {
        struct tracking_seed seed = {{inner_place, seeder->middle_place, outer_place}, rank};
        seeder->seeds[slot] = seed;
    }
    if (slot >= lesser(MAX_SEEDS, BASE_SEEDS + MAX_SEEDS_PER_HIT * seeder->event.hit_count))
        seeder->trials_left = -1;
}

#endif
