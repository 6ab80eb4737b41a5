/* Grows each seed into a candidate: outwards from its first hit, then inwards from its last, with
 * the momentum that the way out measured, and on to the beam line. */
#include "navigate.h"
#include "origin.h"
#include "walk.h"

#define SEED_HITS 3u

struct follower {
    struct walker walker;
    pass_pointer pass;
    struct tracking_seed seed;
    struct progress best;                /* the best place so far for the track to end */
    float q_over_pt, q_over_pt_variance; /* there, on the way out */
    gpurtc_helix at_turn;                /* at the seed's last hit, where the way back starts */
    float seed_variance;                 /* of q/pT there */
};

GPURTC_FUNCTION void start_errors(struct walker *walker, float sigma_offset, float sigma_q_over_pt)
{
    float secant = sqrtf(1.0f + gpurtc_square(walker->state.helix.slope));
    float sigmas[GPURTC_PARAMETERS] = {sigma_offset, START_SIGMA_POSITION * secant,
                                       START_SIGMA_ANGLE, START_SIGMA_ANGLE * secant,
                                       sigma_q_over_pt};
    gpurtc_kalman_reset(&walker->state, sigmas);
}

GPURTC_FUNCTION void start_outwards(const struct scene *scene, struct follower *follower)
{
    struct walker *walker = &follower->walker;
    struct tracking_hit inner = scene->hits[follower->seed.hits[0]];
    struct tracking_hit middle = scene->hits[follower->seed.hits[1]];
    struct tracking_hit outer = scene->hits[follower->seed.hits[2]];
    bool from_beam = is_constrained(follower->pass);
    float curvature = from_beam ? curvature_through(beam_point(&scene->event), middle, outer)
                                : curvature_through(inner, middle, outer);
    walker->state.helix = helix_between(inner, middle, curvature, 1.0f);
    walker->bz = field_at(scene->setup, &scene->event, middle.z).bz;
    walker->state.helix.q_over_pt = q_over_pt_of(curvature, walker->bz);
    float sigma_offset = START_SIGMA_POSITION;
    if (from_beam) {
        gpurtc_helix at_beam = helix_between(beam_point(&scene->event), middle, curvature, 1.0f);
        at_beam.slope = walker->state.helix.slope;
        at_beam.q_over_pt = walker->state.helix.q_over_pt;
        at_beam.z =
            inner.z - at_beam.slope *
                          arc_over(radius_of(inner.x - at_beam.x, inner.y - at_beam.y), curvature);
        walker->state.helix = at_beam;
        sigma_offset = follower->pass->max_d0 / D0_SIGMAS + scene->event.beam_sigma_xy;
    }
    start_errors(walker, sigma_offset, START_SIGMA_Q_OVER_PT);
    walker->direction = 1.0f;
    walker->chi2 = SCALE_DEGREES;
    walker->degrees = SCALE_DEGREES;
    struct progress start = {0.0f, SEED_HITS, SEED_HITS, 0};
    walker->now = start;
}

/* The way back scores the seed's own hits. It starts from made-up errors, so it is credited with
 * their volume, and the true density of tracks is put in their place at the beam line. */
GPURTC_FUNCTION void start_inwards(struct follower *follower)
{
    struct walker *walker = &follower->walker;
    walker->state.helix = follower->at_turn;
    walker->state.helix.q_over_pt = follower->q_over_pt;
    start_errors(walker, START_SIGMA_POSITION,
                 sqrtf(fabsf(follower->q_over_pt_variance) +
                       gpurtc_square(RESTART_MOMENTUM_SHARE * follower->q_over_pt)));
    walker->direction = -1.0f;
    float volume = fabsf(follower->seed_variance) + 1e-12f;
    GPURTC_UNROLL
    for (int i = 0; i < GPURTC_Q_OVER_PT; i++)
        volume *= walker->state.covariance[i][i];
    walker->now.score += 0.5f * gpurtc_log(volume) + 2.5f * LOG_TWO_PI;
}

/* Takes the layer's hits, starting with `given` if it is one. The first two hits of a walk only fix
 * the helix, so they say nothing about the scale of the residuals. */
GPURTC_FUNCTION void take_hits(const struct scene *scene, struct walker *walker,
                               struct visit *visit, struct tracking_hit given, uint32_t step,
                               uint32_t *hits)
{
    /* A seed's layer is searched for overlaps once, where the direction is best known. */
    bool is_searched = step >= (walker->direction > 0.0f ? 2u : 1u);
    float hole_score = scene->setup->layers[visit->layer].hole_score;
    do {
        bool is_given = visit->taken == 0 && given.tag != NO_HIT;
        if (!is_given && walker->now.hit_count == MAX_TRACK_HITS)
            return;
        struct tracking_hit hit = is_given ? given : best_hit(scene, walker, visit);
        if (hit.tag == NO_HIT)
            return;
        struct match match = match_of(scene, walker, visit, hit);
        bool is_telling = step >= 2u || !is_given;
        float score =
            score_of(walker, visit, &match, is_telling ? walker->chi2 / walker->degrees : 1.0f);
        float worth = score - (visit->taken == 0 ? hole_score : 0.0f);
        if (!is_given && !(worth > 0.0f))
            return;
        if (!is_given) {
            hits[walker->now.hit_count++] = with_worth(hit.tag, worth);
            walker->now.layers += visit->taken == 0 ? 1u : 0u;
        }
        if (!is_given || walker->direction < 0.0f)
            walker->now.score += score;
        if (is_telling) {
            walker->chi2 += fminf(match.chi2, MAX_SCALE_CHI2 * walker->chi2 / walker->degrees);
            walker->degrees += 2.0f;
        }
        take_hit(scene, walker, visit, &match);
    } while (is_searched && visit->may_hold_more && visit->taken < MAX_HITS_IN_LAYER);
}

GPURTC_FUNCTION void mark_best(struct follower *follower)
{
    follower->best = follower->walker.now;
    if (follower->walker.direction < 0.0f)
        return;
    follower->q_over_pt = follower->walker.state.helix.q_over_pt;
    follower->q_over_pt_variance =
        follower->walker.state.covariance[GPURTC_Q_OVER_PT][GPURTC_Q_OVER_PT];
}

/* Walks through the seed's layers and beyond. True if it ran out of layers, not of hits. */
GPURTC_FUNCTION bool walk(const struct scene *scene, struct follower *follower, uint32_t *hits)
{
    struct walker *walker = &follower->walker;
    const gpurtc_helix *helix = &walker->state.helix;
    bool is_outward = walker->direction > 0.0f;
    struct navigator navigator = {0, 0, 0, 0, 0.0f};
    uint32_t holes_in_row = 0;
    for (uint32_t step = 0;; step++) {
        float curvature = gpurtc_curvature(helix, walker->bz);
        struct tracking_hit given = {0.0f, 0.0f, 0.0f, NO_HIT};
        struct crossing crossing = {0, 0.0f, false};
        if (step < SEED_HITS) {
            uint32_t end =
                (step == 0) == is_outward ? follower->seed.hits[0] : follower->seed.hits[2];
            given = scene->hits[step == 1u ? follower->seed.hits[1] : end];
            crossing.layer = given.tag >> TAG_SHIFT;
            crossing.arc = gpurtc_arc_to_point(helix, curvature, given.x, given.y);
        } else if (!next_crossing(scene->setup, scene->indices, &navigator, helix, curvature,
                                  &crossing)) {
            return true;
        }
        walker->bz = travel(scene->setup, &scene->event, &walker->state, crossing.arc);
        struct visit visit = begin_visit(scene, walker, crossing.layer);
        take_hits(scene, walker, &visit, given, step, hits);

        if (step == SEED_HITS - 1u) {
            navigator = navigator_from(scene->setup, helix, crossing.layer, is_outward ? 1 : -1);
            follower->at_turn = *helix;
            follower->seed_variance = walker->state.covariance[GPURTC_Q_OVER_PT][GPURTC_Q_OVER_PT];
        }
        if (visit.taken > 0) {
            holes_in_row = 0;
            if (step < SEED_HITS || walker->now.score > follower->best.score)
                mark_best(follower);
        } else if (crossing.is_near_edge) {
            walker->now.score += EDGE_SCORE;
        } else {
            walker->now.score += scene->setup->layers[crossing.layer].hole_score;
            if (++walker->now.holes > follower->pass->max_holes ||
                ++holes_in_row > MAX_HOLES_IN_ROW)
                return false;
            cross_material(scene, walker, &visit);
        }
    }
}

/* Drops the hits past the best end, unless the track does better to reach the last layer. */
GPURTC_FUNCTION void end_walk(struct follower *follower, bool is_through, float through_score,
                              float stop_score)
{
    struct progress *now = &follower->walker.now;
    if (is_through && now->score + through_score > follower->best.score + stop_score) {
        now->score += through_score;
    } else {
        *now = follower->best;
        now->score += stop_score;
    }
}

/* Leaves the candidate in the walker's progress and `hits`. False if it fails the pass's cuts. */
GPURTC_FUNCTION bool follow(const struct scene *scene, struct follower *follower, uint32_t *hits)
{
    struct walker *walker = &follower->walker;
    start_outwards(scene, follower);
    /* Both ways share one copy of the walk, which halves the code. */
    for (;;) {
        bool is_through = walk(scene, follower, hits);
        if (walker->direction < 0.0f) {
            struct origin_scores origin = score_origin(scene, walker);
            end_walk(follower, is_through, origin.before_layers, origin.between_layers);
            return walker->now.score >= follower->pass->min_quality &&
                   walker->now.layers >= follower->pass->min_layers;
        }
        end_walk(follower, is_through, 0.0f, STOP_SCORE);
        if (walker->now.layers + follower->pass->last_seed_layer - 2u < follower->pass->min_layers)
            return false;
        start_inwards(follower);
    }
}

/* One thread a seed. A candidate makes its first bid here. */
GPURTC_KERNEL void
follow_seeds(INPUT(struct tracking_setup) setup_in_memory, INPUT(struct tracking_event) event,
             INPUT(float) input, INPUT(struct tracking_layer_index) indices,
             INPUT(struct tracking_hit) free_hits, INPUT(struct tracking_seed) seeds,
             GPURTC_GLOBAL struct tracking_tally *tally,
             OUTPUT(struct tracking_candidate) candidates, OUTPUT(uint64_t) bids, uint32_t pass)
{
    struct scene scene = {CHOOSE_SETUP(setup_in_memory), *event, input, indices, free_hits, tally};
    uint32_t count = tally->counts.seeds[pass];
    if (count > scene.event.seed_capacity || is_abandoned(&tally->counts))
        return;
    for (uint32_t i = gpurtc_global_index(); i < count; i += gpurtc_global_size()) {
        struct follower follower;
        follower.pass = &scene.setup->passes[pass];
        follower.seed = seeds[i];
        uint32_t hits[MAX_TRACK_HITS];
        GPURTC_UNROLL
        for (uint32_t k = 0; k < SEED_HITS; k++)
            hits[k] = with_worth(free_hits[follower.seed.hits[k]].tag, SEED_HIT_WORTH);
        if (!follow(&scene, &follower, hits))
            continue;
        uint32_t slot = gpurtc_atomic_add(&tally->counts.candidates[pass], 1u);
        if (slot >= scene.event.candidate_capacity)
            continue;

        struct progress result = follower.walker.now;
        uint64_t bid = bid_renewed(bid_of_seed(hits[0], hits[1], hits[2]), pass, 0, result.score);
        candidates[slot].bid = bid;
        candidates[slot].quality = result.score;
        candidates[slot].q_over_pt = follower.q_over_pt;
        candidates[slot].q_over_pt_variance = follower.q_over_pt_variance;
        candidates[slot].hit_count = result.hit_count;
        candidates[slot].lost_hits = 0;
        candidates[slot].pass = pass;
        for (uint32_t k = 0; k < result.hit_count; k++) {
            candidates[slot].hits[k] = hits[k];
            gpurtc_atomic_max64(&bids[hits[k] & HIT_MASK], bid);
        }
    }
}
