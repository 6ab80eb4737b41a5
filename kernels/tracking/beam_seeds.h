/* The beam search's seeds: three free hits on a helix from near the beam line.
 *
 * A middle hit is paired with each hit on the layers before it that the pass's momentum and vertex
 * region allow. The pair and the beam line fix a helix, on which a third hit is sought.
 *
 * A seed's quality is the log of how much likelier its other two hits are if the middle one is on
 * such a track than by chance. The cut on it narrows the windows where free hits are dense, which
 * bounds the number of false seeds for each hit at any density.
 *
 * A team of threads takes one middle hit. Most trials fail at each stage, so the inner hits are
 * dealt out, and the pairs wait in a queue until there is one for each thread. */
#ifndef TRACKING_BEAM_SEEDS_H
#define TRACKING_BEAM_SEEDS_H

#include "third_hits.h"

/* A queued pair is its inner hit's place, and this if it skips a layer. */
#define BEYOND_GAP (1u << HIT_BITS)

/* A team's way through the columns of the inner layers. */
struct column_cursor {
    struct layer_lists layers; /* still to come */
    uint32_t layer;
    struct window window; /* the columns still to come */
};

GPURTC_FUNCTION bool has_columns(const struct column_cursor *cursor)
{
    return cursor->window.first_column <= cursor->window.last_column;
}

/* Gives each thread the team's slice of one more column, while there are any. */
GPURTC_FUNCTION struct span next_columns(const struct seeder *seeder, struct column_cursor *cursor)
{
    if (!has_columns(cursor)) {
        cursor->layer = lists_take(&cursor->layers);
        cursor->window = inner_window(seeder, &seeder->setup->layers[cursor->layer]);
    }
    uint32_t column = cursor->window.first_column + own_seat();
    cursor->window.first_column += seat_count();
    struct span span = {0, 0};
    if (column <= cursor->window.last_column)
        span = free_hits_in(&seeder->indices[cursor->layer], &cursor->window, column);
    uint32_t each = (span.end - span.begin + seeder->slices - 1u) / seeder->slices;
    span.begin = lesser(span.begin + seeder->slice * each, span.end);
    span.end = lesser(span.begin + each, span.end);
    return span;
}

GPURTC_FUNCTION struct layer_lists lists_of_pass(const struct seeder *seeder,
                                                 GPURTC_GLOBAL const uint64_t *lists)
{
    struct layer_lists both = {lists[0], seeder->pass->seed_gaps ? lists[1] : 0u, false};
    return both;
}

GPURTC_FUNCTION void extend_pairs(struct seeder *seeder,
                                  GPURTC_GLOBAL const struct tracking_route *route,
                                  struct queue *pairs)
{
    uint32_t word;
    bool has_pair = queue_take(pairs, &word);
    struct pair pair = pair_with(seeder, word & HIT_MASK);
    complete_pair(seeder, &pair);
    struct layer_lists layers = lists_of_pass(seeder, route->outer);
    GPURTC_NO_UNROLL
    while (lists_have_more(&layers)) {
        uint32_t layer = lists_take(&layers);
        /* A seed may skip a layer on one side of its middle hit, not on both. */
        bool may_seed = has_pair && !(layers.is_beyond_gap && (word & BEYOND_GAP));
        seek_third_hits(seeder, &pair, may_seed, layer);
    }
}

/* The whole team calls this. */
GPURTC_FUNCTION void seed_from_beam(struct seeder *seeder, struct queue pairs)
{
    struct tracking_hit middle = seeder->middle;
    pass_pointer pass = seeder->pass;
    seeder->radius = radius_of(middle.x - seeder->event.beam_x, middle.y - seeder->event.beam_y);
    seeder->bz = field_at(seeder->setup, &seeder->event, middle.z).bz;
    seeder->max_curvature = -GPURTC_BEND * fmaxf(fabsf(seeder->bz), MIN_FIELD) / pass->min_pt;
    seeder->z0_reach = pass->z0_sigmas * seeder->event.beam_sigma_z + MIN_Z0_REACH;
    layer_pointer layer = &seeder->setup->layers[middle.tag >> TAG_SHIFT];
    GPURTC_GLOBAL const struct tracking_route *route =
        &seeder->indices[middle.tag >> TAG_SHIFT]
             .routes[stretch_of(layer, along_of_hit(layer, middle))];
    /* Pairs from near the beam spot keep to the route by themselves. */
    struct slopes slopes = {-MAX_LENGTH, MAX_LENGTH};
    if (!is_constrained(pass))
        slopes = slopes_to_layers(seeder, lists_of_pass(seeder, route->outer));

    struct column_cursor cursor = {lists_of_pass(seeder, route->inner), 0, {1, 0, 0, 0}};
    for (bool is_last = !lists_have_more(&cursor.layers); !is_last;) {
        struct deal hits = deal_of(next_columns(seeder, &cursor));
        is_last = !has_columns(&cursor) && !lists_have_more(&cursor.layers);
        if (!may_try(seeder, &hits))
            return;
        /* One copy of each stage's code serves the full queue and what is left at the end. */
        uint32_t dealt = 0;
        while (dealt < hits.total || (is_last && pairs.count > 0)) {
            if (dealt < hits.total) {
                struct card card = card_of(&hits, dealt);
                struct pair pair =
                    pair_with(seeder, card.is_real ? card.number : seeder->middle_place);
                queue_add(&pairs, card.is_real & is_allowed(seeder, &pair, slopes),
                          card.number | (cursor.layers.is_beyond_gap ? BEYOND_GAP : 0u));
                dealt += seat_count();
            }
            bool is_end = is_last && dealt >= hits.total;
            if (pairs.count >= (is_end ? 1u : seat_count()))
                extend_pairs(seeder, route, &pairs);
        }
    }
}

#endif
