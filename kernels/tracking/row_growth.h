/* Grows a seed of the row search. The way out only finds the track's outer end and its momentum.
 * The way back picks every hit, through the rows and on through any layers inside them. Both go on
 * across dead zones. */
#ifndef TRACKING_ROW_GROWTH_H
#define TRACKING_ROW_GROWTH_H

#include "navigate.h"
#include "origin.h"

/* Where a walk starts, or where it does best to end. */
struct row_end {
    struct progress progress;
    gpurtc_helix helix;
    uint32_t tag; /* of the hit there */
    float sigmas[GPURTC_PARAMETERS];
    float scale; /* of the residuals' variance on the way there */
};

/* True if the walker may be in one of the gaps between sectors. */
GPURTC_FUNCTION bool is_in_gap(setup_pointer setup, const struct walker *walker,
                               const struct visit *visit)
{
    if (setup->sector_count == 0 || !setup->layers[visit->layer].is_row)
        return false;
    const gpurtc_helix *helix = &walker->state.helix;
    float sector_angle = 2.0f * GPURTC_PI / (float)setup->sector_count;
    float sectors = gpurtc_atan2(helix->y, helix->x) / sector_angle;
    float distance = fabsf(sectors - floorf(sectors + 0.5f)) * sector_angle * visit->heading.radius;
    float variance = fabsf(walker->state.covariance[GPURTC_OFFSET][GPURTC_OFFSET]) +
                     gpurtc_square(setup->layers[visit->layer].resolution_rphi);
    return distance < 0.5f * setup->sector_gap + GAP_SIGMAS * sqrtf(variance);
}

GPURTC_FUNCTION float hole_score_in_run(layer_pointer layer, uint32_t holes_before)
{
    if (holes_before == 0 || !layer->is_row)
        return layer->hole_score;
    return holes_before == 1u ? SECOND_HOLE_SCORE : LATER_HOLE_SCORE;
}

GPURTC_FUNCTION void mark_end(const struct walker *walker, uint32_t layer, const uint32_t *hits,
                              struct row_end *end)
{
    end->progress = walker->now;
    end->scale = walker->chi2 / walker->degrees;
    end->helix = walker->state.helix;
    end->tag = (hits[walker->now.hit_count - 1u] & HIT_MASK) | layer << TAG_SHIFT;
    GPURTC_UNROLL
    for (int i = 0; i < GPURTC_PARAMETERS; i++)
        end->sigmas[i] = walker->state.covariance[i][i];
}

/* A few clusters in line are as often a turn of a soft electron's spiral, so a short track pays for
 * missing the beam spot. `walker` has gone inwards. */
GPURTC_FUNCTION float pointing_score(const struct scene *scene, struct walker *walker)
{
    const struct tracking_event *event = &scene->event;
    gpurtc_residual miss = miss_at_beam(scene, walker);
    float(*c)[GPURTC_PARAMETERS] = walker->state.covariance;
    float d0_variance = fabsf(c[GPURTC_OFFSET][GPURTC_OFFSET]) + gpurtc_square(POINTING_WIDTH);
    float z0_variance = fabsf(c[GPURTC_Z][GPURTC_Z]) + gpurtc_square(POINTING_WIDTH) +
                        gpurtc_square(event->beam_sigma_z);
    return -POINTING_WEIGHT *
           (miss.offset * miss.offset / d0_variance + miss.z * miss.z / z0_variance);
}

/* Walks from `end`, and leaves it at the other end with variances in place of its sigmas. Returns
 * the score for the track's ending there, which is 0 if it has no further layer to cross. */
GPURTC_FUNCTION float walk_rows(const struct scene *scene, float direction, struct row_end *end,
                                uint32_t *hits)
{
    setup_pointer setup = scene->setup;
    struct walker walker;
    const gpurtc_helix *helix = &walker.state.helix;
    struct progress start = {0.0f, 1, 1, 0};
    walker.state.helix = end->helix;
    gpurtc_kalman_reset(&walker.state, end->sigmas);
    walker.direction = direction;
    walker.bz = field_at(setup, &scene->event, helix->z).bz;
    walker.chi2 = walker.degrees = SCALE_DEGREES;
    walker.now = start;
    hits[0] = with_worth(end->tag, SEED_HIT_WORTH);

    struct tracking_hit given = input_hit(scene->input, &scene->event, end->tag & HIT_MASK);
    struct crossing crossing = {end->tag >> TAG_SHIFT, 0.0f, false, true};
    struct navigator navigator =
        navigator_from(setup, helix, crossing.layer, direction > 0.0f ? 1 : -1);
    uint32_t run = 0, misses = 0; /* holes in a row, without and with those in gaps */
    do {
        walker.bz = travel(scene, &walker.state, crossing.arc);
        struct visit visit = begin_visit(scene, &walker, crossing.layer);
        bool is_excused = crossing.is_near_edge || is_in_gap(setup, &walker, &visit);
        visit.hole_score =
            is_excused ? 0.0f : hole_score_in_run(&setup->layers[crossing.layer], run);
        take_hits(scene, &walker, &visit, given, given.tag == NO_HIT ? SEED_HITS : 0u, hits);
        if (visit.taken > 0) {
            run = misses = 0;
            if (given.tag != NO_HIT || walker.now.score > end->progress.score)
                mark_end(&walker, crossing.layer, hits, end);
        } else {
            walker.now.score += visit.hole_score;
            run += is_excused ? 0u : 1u;
            cross_material(scene, &walker, &visit);
            if (++misses > BASE_RUN + RUN_PER_LAYER * walker.now.layers)
                break;
        }
        given.tag = NO_HIT;
    } while (walker.now.score > end->progress.score - MAX_SCORE_DROP &&
             next_crossing(setup, scene->indices, &navigator, helix,
                           gpurtc_curvature(helix, walker.bz), &crossing));
    float score = fmaxf(walker.now.score - end->progress.score, ROW_STOP_SCORE);
    bool is_short = direction < 0.0f && end->progress.layers < SHORT_ROW_TRACK;
    return is_short ? score + pointing_score(scene, &walker) : score;
}

/* At the seed's inner hit, straight towards its outer one. */
GPURTC_FUNCTION struct row_end start_of_seed(const struct scene *scene, pass_pointer pass,
                                             struct tracking_seed seed)
{
    struct tracking_hit inner = scene->hits[seed.hits[0]];
    struct tracking_hit outer = scene->hits[seed.hits[2]];
    struct row_end start;
    start.helix = helix_between(inner, outer, 0.0f, 1.0f);
    start.helix.q_over_pt = q_over_pt_of(scene->setup, start.helix.slope, 0.0f, 0.0f);
    start.tag = inner.tag;
    start.scale = 1.0f;
    struct resolution sigma =
        searched_resolution(scene->setup, &scene->event, scene->tally, inner.tag >> TAG_SHIFT);
    float per_chord = 2.0f / fmaxf(radius_of(outer.x - inner.x, outer.y - inner.y), MIN_SEED_STEP);
    float secant = sqrtf(1.0f + gpurtc_square(start.helix.slope));
    start.sigmas[GPURTC_OFFSET] = RESTART_WIDENING * sigma.rphi;
    start.sigmas[GPURTC_Z] = RESTART_WIDENING * sigma.along * secant;
    start.sigmas[GPURTC_PHI] = START_SIGMA_ANGLE + sigma.rphi * per_chord;
    start.sigmas[GPURTC_SLOPE] = (START_SIGMA_ANGLE + sigma.along * per_chord) * secant;
    start.sigmas[GPURTC_Q_OVER_PT] = 1.0f / (CURVATURE_SIGMAS * pass->min_pt);
    return start;
}

GPURTC_FUNCTION bool grow_in_rows(const struct scene *scene, pass_pointer pass,
                                  struct tracking_seed seed, uint32_t *hits, struct grown *grown)
{
    struct row_end start = start_of_seed(scene, pass, seed);
    struct row_end end = start;
    float ending_score = 0.0f;
    /* Both ways share one copy of the walk. */
    for (float direction = 1.0f;; direction = -1.0f) {
        ending_score += walk_rows(scene, direction, &end, hits);
        if (direction < 0.0f)
            break;
        if (end.progress.layers < SEED_HITS)
            return false;
        grown->q_over_pt = end.helix.q_over_pt;
        GPURTC_UNROLL
        for (int i = 0; i < GPURTC_PARAMETERS; i++)
            end.sigmas[i] = fminf(RESTART_WIDENING * sqrtf(fabsf(end.sigmas[i])), start.sigmas[i]);
    }
    grown->progress = end.progress;
    grown->progress.score += ending_score;
    /* Soft electrons spiral through the same few rows again and again. */
    float least_q_over_pt =
        fabsf(end.helix.q_over_pt) - CURVATURE_SIGMAS * sqrtf(fabsf(end.sigmas[GPURTC_Q_OVER_PT]));
    return grown->progress.score >= pass->min_quality && end.progress.layers >= pass->min_layers &&
           least_q_over_pt * MIN_ROW_PT < 1.0f && end.scale < MAX_ROW_SCALE;
}

#endif
