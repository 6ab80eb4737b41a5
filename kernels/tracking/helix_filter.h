/* Runs the stable filter along a track's hits, through the field and the layers' material.
 *
 * The filter's values are small departures from a reference helix. The reference keeps the momentum
 * that it started with, less the energy lost, since the filter's own is wild over the first hits.
 */
#ifndef TRACKING_HELIX_FILTER_H
#define TRACKING_HELIX_FILTER_H

#include "energy_loss.h"
#include "fitter.h"
#include "navigate.h"

struct helix_filter {
    gpurtc_helix reference;
    struct factors state;
    struct run run;
    float mass;
    float curvature; /* over the last step */
};

/* At the run's first hit, heading along the helix to one that is far enough to give a direction. */
GPURTC_FUNCTION gpurtc_helix helix_from_hits(const struct fitter *fitter, float direction,
                                             float q_over_pt)
{
    struct tracking_hit first = hit_at(fitter, place_of(fitter, direction, 0));
    struct tracking_hit next = first;
    for (uint32_t step = 1; step < fitter->hit_count; step++) {
        next = hit_at(fitter, place_of(fitter, direction, step));
        if (!share_layer(first, next) &&
            radius_of(next.x - first.x, next.y - first.y) >= MIN_START_CHORD)
            break;
    }
    float bz = field_at(fitter->setup, &fitter->event, 0.5f * (first.z + next.z)).bz;
    gpurtc_helix helix = helix_between(first, next, GPURTC_BEND * bz * q_over_pt, direction);
    bool has_field = fitter->setup->field_kind != FIELD_NONE;
    helix.q_over_pt = has_field ? q_over_pt : q_over_pt_of(fitter->setup, helix.slope, 0.0f, 0.0f);
    return helix;
}

GPURTC_FUNCTION void start_filter(const struct fitter *fitter, struct helix_filter *filter,
                                  gpurtc_helix start)
{
    bool has_field = fitter->setup->field_kind != FIELD_NONE;
    float slope = start.slope;
    filter->reference = start;
    filter->curvature =
        gpurtc_curvature(&start, field_at(fitter->setup, &fitter->event, start.z).bz);
    float secant2 = 1.0f + slope * slope;
    float sigmas[GPURTC_PARAMETERS] = {
        FIT_SIGMA_POSITION, FIT_SIGMA_POSITION * sqrtf(secant2), FIT_SIGMA_ANGLE,
        FIT_SIGMA_ANGLE * secant2, has_field ? FIT_SIGMA_Q_OVER_PT : filter->reference.q_over_pt};
    factors_reset(&filter->state, sigmas);
}

/* Carries a departure from the reference over a step. `tilt` is the share by which the step's
 * deflection changes q/pT. */
GPURTC_FUNCTION void carry(const gpurtc_jacobian *step, const struct passage *passage, float tilt,
                           float *offset, float *z, float *phi, float *slope, float *q_over_pt)
{
    gpurtc_jacobian_apply(step, offset, z, phi, *slope, *q_over_pt);
    *offset += passage->offset * *q_over_pt;
    *z += passage->z * *q_over_pt;
    *slope += passage->slope * *q_over_pt;
    *q_over_pt *= 1.0f + 2.0f * tilt;
}

/* The part of the field that is not known acts as a kink half way. */
GPURTC_FUNCTION void allow_for_field(struct helix_filter *filter, float uncertainty, float arc)
{
    float variance = gpurtc_square(GPURTC_BEND * uncertainty * filter->reference.q_over_pt * arc);
    float turn[GPURTC_PARAMETERS] = {0.5f * arc, 0.0f, 1.0f, 0.0f, 0.0f};
    float tilt[GPURTC_PARAMETERS] = {0.0f, 0.5f * arc, 0.0f, 1.0f, 0.0f};
    factors_add_noise(&filter->state, GPURTC_OFFSET, turn, variance);
    factors_add_noise(&filter->state, GPURTC_Z, tilt,
                      variance * gpurtc_square(FIELD_TILT * filter->reference.slope));
}

GPURTC_FUNCTION void take_step(struct helix_filter *filter, const struct passage *passage,
                               float arc)
{
    gpurtc_helix *reference = &filter->reference;
    gpurtc_jacobian step = gpurtc_jacobian_of(reference, passage->bz, arc);
    float tilt = passage->slope * reference->q_over_pt * reference->slope /
                 (1.0f + gpurtc_square(reference->slope));
    float(*mixing)[GPURTC_PARAMETERS] = filter->state.mixing;
    float *values = filter->state.values;
    GPURTC_UNROLL
    for (int j = 0; j < GPURTC_PARAMETERS; j++)
        carry(&step, passage, tilt, &mixing[0][j], &mixing[1][j], &mixing[2][j], &mixing[3][j],
              &mixing[4][j]);
    carry(&step, passage, tilt, &values[0], &values[1], &values[2], &values[3], &values[4]);
    factors_restore(&filter->state);
    filter->curvature = step.curvature;
    gpurtc_helix_advance(reference, step.curvature, arc);
    deflect(reference, passage);
    if (passage->uncertainty != 0.0f)
        allow_for_field(filter, passage->uncertainty, arc);
}

/* Scatters and slows the track in this share of a layer's material. */
GPURTC_FUNCTION void cross_layer(const struct fitter *fitter, struct helix_filter *filter,
                                 uint32_t index, float share)
{
    layer_pointer layer = &fitter->setup->layers[index];
    gpurtc_helix *reference = &filter->reference;
    struct factors *state = &filter->state;
    float thickness = thickness_crossed(layer, gpurtc_heading_of(reference), reference->slope);
    /* Highland's formula holds for a body of gas as a whole, not for each slice of it. */
    float slices = layer->is_row ? (float)fitter->hit_count : 1.0f;
    float variance =
        share / slices * gpurtc_scattering_variance(reference, filter->mass, thickness * slices);
    /* Scattering keeps p, so a change of slope changes q/pT with it. */
    float secant2 = 1.0f + gpurtc_square(reference->slope);
    float turn[GPURTC_PARAMETERS] = {0.0f, 0.0f, 1.0f, 0.0f, 0.0f};
    float tilt[GPURTC_PARAMETERS] = {0.0f, 0.0f, 0.0f, secant2,
                                     reference->q_over_pt * reference->slope};
    factors_add_noise(state, GPURTC_PHI, turn, variance * secant2);
    factors_add_noise(state, GPURTC_SLOPE, tilt, variance);
    if (fitter->setup->field_kind == FIELD_NONE)
        return;

    /* The layers that count are those before the middle of the track. */
    struct momentum_loss loss = momentum_loss_of(fitter->setup, reference, filter->mass, thickness,
                                                 0.5f * (float)fitter->hit_count);
    float factor = 1.0f + filter->run.direction * share * loss.typical;
    reference->q_over_pt *= factor;
    state->values[GPURTC_Q_OVER_PT] *= factor * factor;
    GPURTC_UNROLL
    for (int j = 0; j < GPURTC_Q_OVER_PT; j++)
        state->mixing[GPURTC_Q_OVER_PT][j] *= factor * factor;
    state->variances[GPURTC_Q_OVER_PT] *= gpurtc_square(factor * factor);
    state->variances[GPURTC_Q_OVER_PT] += share * gpurtc_square(loss.sigma * reference->q_over_pt);
}

GPURTC_FUNCTION float bounded_arc(const gpurtc_helix *helix, float curvature,
                                  struct tracking_hit goal, bool is_disc_strip)
{
    float limit = GPURTC_MAX_TURN / fabsf(curvature);
    float arc = gpurtc_arc_to_point(helix, curvature, goal.x, goal.y);
    return gpurtc_clamp(is_disc_strip ? arc_to_disc_hit(helix, goal, arc) : arc, -limit, limit);
}

/* Goes from layer `from` to `goal`, which is tagged NO_HIT if it is the beam line. Layers on the
 * way that gave the track no hit scatter it all the same. They are not sought if the way
 * `is_clear`. True if there was none. */
GPURTC_FUNCTION bool travel_to(const struct fitter *fitter, struct helix_filter *filter,
                               uint32_t from, struct tracking_hit goal, bool is_clear)
{
    setup_pointer setup = fitter->setup;
    const gpurtc_helix *reference = &filter->reference;
    float direction = filter->run.direction;
    uint32_t to = goal.tag == NO_HIT ? MAX_LAYERS : goal.tag >> TAG_SHIFT;
    layer_pointer layer = &setup->layers[to % MAX_LAYERS];
    bool is_disc_strip = goal.tag != NO_HIT && layer->is_disc &&
                         is_long_strip(fitter->input, &fitter->event, layer, goal);
    struct navigator navigator = {0, 0, 0, 0, 0.0f};
    if (!is_clear)
        navigator = navigator_from(setup, reference, from, direction > 0.0f ? 1 : -1);
    for (bool has_crossed = false;;) {
        float arc = bounded_arc(reference, filter->curvature, goal, is_disc_strip);
        struct crossing crossing = {to, arc, false, false};
        bool is_between =
            !is_clear &&
            next_crossing(setup, 0, &navigator, reference, filter->curvature, &crossing) &&
            crossing.layer != to && (arc - crossing.arc) * direction > 0.0f;
        if (is_between && !crossing.is_inside)
            continue;
        if (is_between)
            arc = crossing.arc;
        struct passage passage = passage_of(setup, &fitter->event, fitter->field, reference, arc);
        if (!is_between)
            arc = bounded_arc(reference, gpurtc_curvature(reference, passage.bz), goal,
                              is_disc_strip);
        take_step(filter, &passage, arc);
        if (!is_between)
            return !has_crossed;
        cross_layer(fitter, filter, crossing.layer, 1.0f);
        has_crossed = true;
    }
}

/* True if no layer can lie between two hits. The second may be the beam line. */
GPURTC_FUNCTION bool are_neighbours(setup_pointer setup, struct tracking_hit one,
                                    struct tracking_hit other)
{
    if (other.tag == NO_HIT)
        return false;
#ifdef TRACKING_ROWS
    uint32_t inner = lesser(one.tag, other.tag) >> TAG_SHIFT;
    if ((one.tag >> TAG_SHIFT) + (other.tag >> TAG_SHIFT) == 2u * inner + 1u)
        return setup->layers[inner].is_row && setup->layers[inner + 1u].is_row;
#endif
    return share_layer(one, other);
}

/* Moves the reference by the first `count` of the filter's values. */
GPURTC_FUNCTION void move_reference(struct helix_filter *filter, int count)
{
    float change[GPURTC_PARAMETERS];
    GPURTC_UNROLL
    for (int i = 0; i < GPURTC_PARAMETERS; i++) {
        change[i] = i < count ? filter->state.values[i] : 0.0f;
        filter->state.values[i] -= change[i];
    }
    gpurtc_helix_shift(&filter->reference, change);
}

/* The parameters, from the first, that the hits so far have fixed well enough for the reference to
 * follow. */
GPURTC_FUNCTION int settled_count(const struct helix_filter *filter)
{
    const struct factors *state = &filter->state;
    float secant2 = 1.0f + gpurtc_square(filter->reference.slope);
    if (factors_covariance(state, GPURTC_Z, GPURTC_Z) > gpurtc_square(SETTLED_POSITION) * secant2)
        return 0;
    bool has_direction =
        factors_covariance(state, GPURTC_PHI, GPURTC_PHI) < gpurtc_square(SETTLED_ANGLE) &&
        factors_covariance(state, GPURTC_SLOPE, GPURTC_SLOPE) <
            gpurtc_square(SETTLED_ANGLE * secant2);
    return has_direction ? GPURTC_Q_OVER_PT : GPURTC_PHI;
}

GPURTC_FUNCTION bool filter_hit(const struct fitter *fitter, struct helix_filter *filter,
                                uint32_t place, struct tracking_hit hit, bool is_predicted)
{
    layer_pointer layer = &fitter->setup->layers[hit.tag >> TAG_SHIFT];
    const gpurtc_helix *reference = &filter->reference;
    struct error_axes axes =
        axes_seen_by_helix(fitter->input, &fitter->event, layer, hit, *reference);
    gpurtc_residual residual = gpurtc_residual_of(reference, hit.x, hit.y, hit.z);
    residual.z -= reference->slope * ((hit.x - reference->x) * reference->cos_phi +
                                      (hit.y - reference->y) * reference->sin_phi);
    if (!offer_hit(fitter, &filter->run, &filter->state, place, residual.offset, residual.z, axes,
                   is_predicted))
        return false;
    move_reference(filter, settled_count(filter));
    return true;
}

/* The hit that a run meets after `step` others. After the last comes the beam line. */
GPURTC_FUNCTION struct tracking_hit goal_of(const struct fitter *fitter, float direction,
                                            uint32_t step)
{
    struct tracking_hit beam = {fitter->event.beam_x, fitter->event.beam_y, 0.0f, NO_HIT};
    return step < fitter->hit_count ? hit_at(fitter, place_of(fitter, direction, step)) : beam;
}

/* The hits in a row that lie in one layer, from this step's on. `next` is the one after it. */
GPURTC_FUNCTION uint32_t hits_in_layer(const struct fitter *fitter, float direction, uint32_t step,
                                       struct tracking_hit hit, struct tracking_hit next)
{
    uint32_t count = 1;
    while (next.tag != NO_HIT && share_layer(hit, next))
        next = goal_of(fitter, direction, step + ++count);
    return count;
}

/* Runs over all the hits as `filter->run` says, and then to the beam line if asked. A layer's
 * material is shared among its hits, so that a track can scatter between overlapping modules. */
GPURTC_FUNCTION void run_filter(const struct fitter *fitter, struct helix_filter *filter,
                                gpurtc_helix start, bool to_beam)
{
    float direction = filter->run.direction;
    start_filter(fitter, filter, start);
    struct tracking_hit hit = goal_of(fitter, direction, 0);
    struct tracking_hit next = hit; /* loaded a step early */
    uint32_t layers_taken = 0, last_taken = MAX_LAYERS;
    float share = 1.0f;
    for (uint32_t step = 0; step < fitter->hit_count + (to_beam ? 1u : 0u); step++) {
        uint32_t place = place_of(fitter, direction, step);
        struct tracking_hit last = hit;
        hit = next;
        next = goal_of(fitter, direction, step + 1u);
        bool is_clear = ((direction > 0.0f ? hit.tag : last.tag) & CLEAR_MARK) != 0 ||
                        are_neighbours(fitter->setup, last, hit);
        if (travel_to(fitter, filter, last.tag >> TAG_SHIFT, hit, is_clear) && !is_clear &&
            filter->run.takes_notes)
            fitter->hits[place + 1u].tag = last.tag | CLEAR_MARK;
        if (hit.tag == NO_HIT)
            return;
        if (step == 0 || !share_layer(last, hit))
            share = 1.0f / (float)hits_in_layer(fitter, direction, step, hit, next);
        uint32_t layer = hit.tag >> TAG_SHIFT;
        if (filter_hit(fitter, filter, place, hit, layers_taken >= 3u) && layer != last_taken) {
            last_taken = layer;
            layers_taken++;
        }
        cross_layer(fitter, filter, layer, share);
    }
}

#endif
