/* Grows a seed of the beam search: outwards from its first hit, then inwards from its last, with
 * the momentum that the way out measured, and on to the beam line. */
#ifndef TRACKING_BEAM_GROWTH_H
#define TRACKING_BEAM_GROWTH_H

#include "navigate.h"
#include "origin.h"
#include "walk.h"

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
    walker->state.helix.q_over_pt =
        q_over_pt_of(scene->setup, walker->state.helix.slope, curvature, walker->bz);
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
        struct crossing crossing = {0, 0.0f, false, true};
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
        walker->bz = travel(scene, &walker->state, crossing.arc);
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
            walker->now.score += visit.hole_score;
            uint32_t extra_holes =
                CANDIDATE_HITS > SHORT_CANDIDATE_HITS ? walker->now.layers / LAYERS_PER_HOLE : 0u;
            if (++walker->now.holes > follower->pass->max_holes + extra_holes ||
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

GPURTC_FUNCTION bool grow_from_beam(const struct scene *scene, pass_pointer pass,
                                    struct tracking_seed seed, uint32_t *hits, struct grown *grown)
{
    struct follower follower;
    follower.pass = pass;
    follower.seed = seed;
    GPURTC_UNROLL
    for (uint32_t k = 0; k < SEED_HITS; k++)
        hits[k] = with_worth(scene->hits[seed.hits[k]].tag, SEED_HIT_WORTH);
    if (!follow(scene, &follower, hits))
        return false;
    grown->progress = follower.walker.now;
    grown->q_over_pt = follower.q_over_pt;
    return true;
}

#endif
