/* Seeks the hit that makes a pair into a seed, where the pair's helix meets the next layer. The
 * window is as wide as scattering and the pass's d0 make it. */
#ifndef TRACKING_THIRD_HITS_H
#define TRACKING_THIRD_HITS_H

#include "pairs.h"
#include "team.h"

/* Variances of a true third hit about the pair's helix. */
struct spread {
    float offset;
    float z, z_from_scattering, z_from_hits;
};

/* At `arc` beyond the middle hit. Errors at the beam line and at the two hits are carried there by
 * the parabola through the three. */
GPURTC_FUNCTION struct spread spread_at(const struct seeder *seeder, const struct pair *pair,
                                        float arc, gpurtc_errors third)
{
    float gap = pair->gap;
    float middle_arc = pair->inner_arc + gap;
    float secant2 = 1.0f + gpurtc_square(pair->helix.slope);
    float from_inner = arc * (arc + middle_arc) / (gap * pair->inner_arc);
    float from_middle = (arc + gap) * (arc + middle_arc) / (gap * middle_arc);
    float from_beam = arc * (arc + gap) / (pair->inner_arc * middle_arc);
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
    float z_from_path = spread.offset * gpurtc_square(PATH_SHARE * pair->helix.slope * arc) *
                        (gpurtc_square(pair->curvature) + pair->curvature_variance);
    spread.z_from_hits = third.z + pair->errors.z * line_levers;
    spread.z = spread.z_from_scattering + z_from_path + spread.z_from_hits;
    return spread;
}

/* Where a pair's third hit should be. */
struct expectation {
    gpurtc_helix helix;
    float curvature;
    float offset_weight, z_weight; /* one over the variances */
    float gate;                    /* on its chi-square */

    uint32_t inner_place;
    /* For tracks from off the beam line. */
    float allowance; /* the quality that the hit's miss may cost */
    float least_z_variance, z_variance_per_curvature2;
};

/* What a third hit's z takes off a seed's quality. Away from the beam line only the three hits
 * together tell the curvature, and with it the path lengths and the scattering to expect. */
GPURTC_FUNCTION float displaced_cost(const struct seeder *seeder,
                                     const struct expectation *expected, struct tracking_hit outer)
{
    struct tracking_hit inner = seeder->hits[expected->inner_place];
    struct tracking_hit middle = seeder->middle;
    float curvature = curvature_through(inner, middle, outer);
    if (fabsf(curvature) > seeder->max_curvature)
        return GPURTC_NO_ARC;
    float before = arc_over(radius_of(middle.x - inner.x, middle.y - inner.y), curvature);
    float after = arc_over(radius_of(outer.x - middle.x, outer.y - middle.y), curvature);
    float miss = outer.z - middle.z - (middle.z - inner.z) * after / before;
    float variance =
        expected->least_z_variance + expected->z_variance_per_curvature2 * curvature * curvature;
    return 0.5f * (miss * miss / variance + gpurtc_log(variance * expected->z_weight));
}

/* The part of another thread's expectation that says whether a hit is within the gate. */
GPURTC_FUNCTION struct expectation borrow_gate(const struct expectation *own, uint32_t seat)
{
    struct expectation other = *own;
    other.helix.x = float_at_seat(own->helix.x, seat);
    other.helix.y = float_at_seat(own->helix.y, seat);
    other.helix.z = float_at_seat(own->helix.z, seat);
    other.helix.cos_phi = float_at_seat(own->helix.cos_phi, seat);
    other.helix.sin_phi = float_at_seat(own->helix.sin_phi, seat);
    other.helix.slope = float_at_seat(own->helix.slope, seat);
    other.curvature = float_at_seat(own->curvature, seat);
    other.offset_weight = float_at_seat(own->offset_weight, seat);
    other.z_weight = float_at_seat(own->z_weight, seat);
    other.gate = float_at_seat(own->gate, seat);
    return other;
}

GPURTC_FUNCTION void borrow_displaced(struct expectation *expected, uint32_t seat)
{
    expected->allowance = float_at_seat(expected->allowance, seat);
    expected->least_z_variance = float_at_seat(expected->least_z_variance, seat);
    expected->z_variance_per_curvature2 = float_at_seat(expected->z_variance_per_curvature2, seat);
}

/* Tries the hit on a card against the expectation of the thread in `seat`. */
GPURTC_FUNCTION void try_third_hit(struct seeder *seeder, const struct expectation *own,
                                   uint32_t seat, struct card card)
{
    struct tracking_hit hit = seeder->hits[card.is_real ? card.number : seeder->middle_place];
    struct expectation expected = borrow_gate(own, seat);
    float ahead;
    gpurtc_residual miss = residual_nearby(&expected.helix, expected.curvature, hit, &ahead);
    float offset_chi2 = miss.offset * miss.offset * expected.offset_weight;
    bool is_seed =
        card.is_real && offset_chi2 + miss.z * miss.z * expected.z_weight <= expected.gate;
    if (votes_of(is_seed) == 0)
        return;
    expected.inner_place = word_at_seat(own->inner_place, seat);
    if (!is_constrained(seeder->pass)) {
        borrow_displaced(&expected, seat);
        is_seed = is_seed &&
                  0.5f * offset_chi2 + displaced_cost(seeder, &expected, hit) < expected.allowance;
    }
    if (is_seed)
        add_seed(seeder, expected.inner_place, card.number);
}

/* Counts a deal of hits against the limit. False once the event is too dense. */
GPURTC_FUNCTION bool may_try(struct seeder *seeder, const struct deal *deal)
{
    seeder->trials_left -= (int32_t)deal->total;
    if (votes_of(seeder->trials_left < 0) != 0)
        seeder->trials_left = -1;
    return seeder->trials_left >= 0;
}

/* Searches every thread's window, by dealing out their columns and then the columns' hits. */
GPURTC_FUNCTION void search_windows(struct seeder *seeder, const struct expectation *expected,
                                    const struct window *window, uint32_t layer)
{
    struct span own_columns = {window->first_column, window->last_column + 1u};
    struct deal columns = deal_of(own_columns);
    uint32_t own_rows = window->last_row << 8 | window->first_row;
    GPURTC_NO_UNROLL
    for (uint32_t columns_dealt = 0; columns_dealt < columns.total; columns_dealt += seat_count()) {
        struct card column = card_of(&columns, columns_dealt);
        uint32_t rows = word_at_seat(own_rows, column.seat);
        struct window cells = {0, 0, rows & 0xffu, rows >> 8};
        struct span span = {0, 0};
        if (column.is_real)
            span = free_hits_in(&seeder->indices[layer], &cells, column.number);
        struct deal hits = deal_of(span);
        if (!may_try(seeder, &hits))
            return;
        GPURTC_NO_UNROLL
        for (uint32_t dealt = 0; dealt < hits.total; dealt += seat_count()) {
            struct card card = card_of(&hits, dealt);
            try_third_hit(seeder, expected, word_at_seat(column.seat, card.seat), card);
        }
    }
}

/* Leaves the window as it is if no hit in the layer could make a seed. */
GPURTC_FUNCTION void expect_in_layer(const struct seeder *seeder, const struct pair *pair,
                                     uint32_t outer, struct expectation *expected,
                                     struct window *window)
{
    layer_pointer layer = &seeder->setup->layers[outer];
    float arc = arc_to_layer(&pair->helix, pair->curvature, layer);
    if (arc <= 0.0f || fabsf(arc * pair->curvature) > MAX_STEP_TURN || arc > MAX_LENGTH)
        return;
    gpurtc_helix_advance(&expected->helix, pair->curvature, arc);
    gpurtc_heading heading = gpurtc_heading_of(&expected->helix);
    float along = along_of(layer, heading.radius, expected->helix.z);
    if (margin_of(layer, along) < -EDGE_REACH)
        return;

    float slope = pair->helix.slope;
    gpurtc_errors third = errors_on(layer, heading, slope, seeding_resolution(seeder, layer));
    struct spread spread = spread_at(seeder, pair, arc, third);
    float area = sqrtf(spread.offset * spread.z) / fabsf(depth_rate(layer, heading, slope));
    float chance = 2.0f * GPURTC_PI * area * density_at(&seeder->indices[outer], layer, along);
    float slack = is_constrained(seeder->pass) ? 0.0f : SEED_SLACK;
    expected->allowance =
        pair->vertex_score - seeder->min_quality - gpurtc_log(pair->chance * chance);
    expected->gate = fminf(2.0f * expected->allowance + slack, SEED_SIGMAS * SEED_SIGMAS);
    if (!(expected->gate > 0.0f))
        return;

    expected->offset_weight = 1.0f / spread.offset;
    expected->z_weight = 1.0f / spread.z;
    expected->least_z_variance =
        spread.z_from_hits + MIN_SCATTERING_SHARE * spread.z_from_scattering;
    expected->z_variance_per_curvature2 =
        spread.z_from_scattering / (gpurtc_square(pair->curvature) + pair->curvature_variance);
    *window = window_around(layer, &expected->helix, heading, sqrtf(expected->gate * spread.offset),
                            sqrtf(expected->gate * spread.z));
}

/* The whole team calls this, with one layer. */
GPURTC_FUNCTION void seek_third_hits(struct seeder *seeder, const struct pair *pair, bool may_seed,
                                     uint32_t layer)
{
    struct expectation expected = {
        pair->helix, pair->curvature, 0.0f, 0.0f, 0.0f, pair->inner_place, 0.0f, 0.0f, 0.0f};
    struct window window = {1, 0, 0, 0};
    if (may_seed)
        expect_in_layer(seeder, pair, layer, &expected, &window);
    search_windows(seeder, &expected, &window, layer);
}

#endif
