/* Fits a helix from its outermost hit to the beam line. Most tracks need one run of the filter. The
 * rest get another for a better momentum, for a heavier particle, or without their outliers. */
#ifndef TRACKING_HELIX_FIT_H
#define TRACKING_HELIX_FIT_H

#include "helix_filter.h"

/* For a filter whose reference is at its closest approach to the beam line. A neighbouring helix,
 * turned a little, is closest a little further along. */
GPURTC_FUNCTION float go_to_perigee(const struct fitter *fitter, struct helix_filter *filter)
{
    const gpurtc_helix *helix = &filter->reference;
    float d0 = -gpurtc_residual_of(helix, fitter->event.beam_x, fitter->event.beam_y, 0.0f).offset;
    float phi_scale = 1.0f / fmaxf(1.0f + filter->curvature * d0, 1e-3f);
    float z_per_phi = -helix->slope * d0 * phi_scale;
    float(*mixing)[GPURTC_PARAMETERS] = filter->state.mixing;
    float *values = filter->state.values;
    GPURTC_UNROLL
    for (int j = 0; j < GPURTC_PARAMETERS; j++) {
        mixing[GPURTC_Z][j] += z_per_phi * mixing[GPURTC_PHI][j];
        mixing[GPURTC_PHI][j] *= phi_scale;
    }
    values[GPURTC_Z] += z_per_phi * values[GPURTC_PHI];
    values[GPURTC_PHI] *= phi_scale;
    d0 += values[GPURTC_OFFSET];
    move_reference(filter, GPURTC_PARAMETERS);
    return d0;
}

/* Changes the last two parameters from the slope and q/pT to theta and q/p. False if any value is
 * not finite. */
GPURTC_FUNCTION bool write_parameters(struct helix_filter *filter, float d0,
                                      GPURTC_GLOBAL struct tracking_track *track)
{
    const gpurtc_helix *helix = &filter->reference;
    float sine2 = 1.0f / (1.0f + helix->slope * helix->slope);
    float sine = sqrtf(sine2);
    track->d0 = d0;
    track->z0 = helix->z;
    track->phi = gpurtc_atan2(helix->sin_phi, helix->cos_phi);
    track->theta = gpurtc_atan2(1.0f, helix->slope);
    track->q_over_p = helix->q_over_pt * sine;

    float(*mixing)[GPURTC_PARAMETERS] = filter->state.mixing;
    float per_slope = -helix->q_over_pt * helix->slope * sine * sine2;
    GPURTC_UNROLL
    for (int j = 0; j < GPURTC_PARAMETERS; j++) {
        mixing[GPURTC_Q_OVER_PT][j] =
            sine * mixing[GPURTC_Q_OVER_PT][j] + per_slope * mixing[GPURTC_SLOPE][j];
        mixing[GPURTC_SLOPE][j] *= -sine2;
    }
    return factors_write(&filter->state, GPURTC_PARAMETERS, track->covariance) &&
           is_within(d0, 1e12f) && is_within(helix->z, 1e12f) && is_within(helix->cos_phi, 2.0f) &&
           is_within(helix->sin_phi, 2.0f) && is_within(helix->slope, 1e12f) &&
           is_within(helix->q_over_pt, 1e12f);
}

/* The straight line through the first and last hits, with the errors that a fit starts from. */
GPURTC_FUNCTION void write_estimate(const struct fitter *fitter, float q_over_pt,
                                    GPURTC_GLOBAL struct tracking_track *track)
{
    struct helix_filter filter;
    gpurtc_helix *line = &filter.reference;
    *line = helix_between(hit_at(fitter, 0), hit_at(fitter, fitter->hit_count - 1u), 0.0f, 1.0f);
    line->q_over_pt = is_within(q_over_pt, 1e6f) ? q_over_pt : 0.0f;
    float x = line->x - fitter->event.beam_x;
    float y = line->y - fitter->event.beam_y;
    line->z -= line->slope * (x * line->cos_phi + y * line->sin_phi);
    float sigmas[GPURTC_PARAMETERS] = {FIT_SIGMA_POSITION, FIT_SIGMA_POSITION, FIT_SIGMA_ANGLE,
                                       FIT_SIGMA_ANGLE, FIT_SIGMA_Q_OVER_PT};
    factors_reset(&filter.state, sigmas);
    write_parameters(&filter, y * line->cos_phi - x * line->sin_phi, track);
    track->chi2 = 0.0f;
}

/* What the next run is for. Each comes at most once, in this order. */
enum {
    RUN_SCOUTING, /* outwards, to find where the track crosses its last strip */
    RUN_FIRST,
    RUN_NEW_MOMENTUM,
    RUN_HEAVY,
    RUN_SIFTING,
    RUN_SIFTED,
    RUN_NONE
};

/* The best inward run so far. */
struct helix_fit {
    struct run run;
    float mass;
    gpurtc_helix start; /* at the outer end */
    float inner_q_over_pt;
    bool has_moved; /* it ended far from its reference's momentum */
    uint32_t status;
};

GPURTC_FUNCTION bool may_be_heavy(const struct fitter *fitter, const struct helix_fit *fit)
{
    return fitter->setup->heavy_mass > 0.0f && fit->run.hits >= MIN_SIFTED_HITS &&
           fit->run.calm_chi2 > HEAVY_CHI2 * (float)(2u * fit->run.hits - GPURTC_PARAMETERS);
}

GPURTC_FUNCTION uint32_t run_after(const struct fitter *fitter, const struct helix_fit *fit,
                                   uint32_t last)
{
    if (fit->status == FIT_FAILED)
        return RUN_NONE;
    if (last < RUN_NEW_MOMENTUM && fit->has_moved)
        return RUN_NEW_MOMENTUM;
    if (last < RUN_HEAVY && may_be_heavy(fitter, fit))
        return RUN_HEAVY;
    if (last < RUN_SIFTING && sifting_cut(&fit->run) > 0.0f)
        return RUN_SIFTING;
    return RUN_NONE;
}

/* The centre of a long strip is too far from the track to start a reference from. */
GPURTC_FUNCTION bool ends_in_strip(const struct fitter *fitter)
{
    struct tracking_hit last = hit_at(fitter, fitter->hit_count - 1u);
    return is_long_strip(fitter->input, &fitter->event,
                         &fitter->setup->layers[last.tag >> TAG_SHIFT], last);
}

/* A new momentum for the next run. A start that came from the hits alone aims at them anew. */
GPURTC_FUNCTION void turn_start(const struct fitter *fitter, struct helix_fit *fit, float change)
{
    fit->start.q_over_pt += change;
    if (fit->has_moved && !ends_in_strip(fitter))
        fit->start = helix_from_hits(fitter, -1.0f, fit->start.q_over_pt);
}

/* Takes an inward run as the result. */
GPURTC_FUNCTION void accept_run(const struct fitter *fitter, struct helix_filter *filter,
                                struct helix_fit *fit, GPURTC_GLOBAL struct tracking_track *track)
{
    float reference = filter->reference.q_over_pt;
    float change = filter->state.values[GPURTC_Q_OVER_PT];
    fit->run = filter->run;
    fit->mass = filter->mass;
    fit->has_moved = fabsf(change) > REFIT_SHARE * fabsf(reference) + REFIT_Q_OVER_PT;
    turn_start(fitter, fit, change);
    fit->inner_q_over_pt = reference + change;
    bool has_field = fitter->setup->field_kind != FIELD_NONE;
    fit->status = write_chi2(&filter->run, has_field ? 5u : 4u, track);
    if (!write_parameters(filter, go_to_perigee(fitter, filter), track))
        fit->status = FIT_FAILED;
}

/* Returns the fit's status. `q_over_pt` is the search's, at the outer end. */
GPURTC_FUNCTION uint32_t fit_helix(const struct fitter *fitter, float q_over_pt,
                                   GPURTC_GLOBAL struct tracking_track *track)
{
    setup_pointer setup = fitter->setup;
    struct helix_fit fit = {run_of(-1.0f, 0.0f, true),
                            setup->particle_mass,
                            helix_from_hits(fitter, -1.0f, q_over_pt),
                            q_over_pt,
                            false,
                            FIT_GOOD};
    /* All the runs share one copy of the filter's code. */
    for (uint32_t purpose = ends_in_strip(fitter) ? RUN_SCOUTING : RUN_FIRST;
         purpose != RUN_NONE;) {
        bool is_outward = purpose == RUN_SCOUTING || purpose == RUN_SIFTING;
        struct helix_filter filter;
        filter.mass = purpose == RUN_HEAVY ? setup->heavy_mass : fit.mass;
        /* A trial that may be rejected must not replace the notes. */
        filter.run =
            run_of(is_outward ? 1.0f : -1.0f, purpose == RUN_SIFTING ? sifting_cut(&fit.run) : 0.0f,
                   !is_outward && purpose != RUN_HEAVY);
        run_filter(fitter, &filter,
                   is_outward ? helix_from_hits(fitter, 1.0f, fit.inner_q_over_pt) : fit.start,
                   !is_outward);
        if (purpose == RUN_SCOUTING) {
            move_reference(&filter, GPURTC_PARAMETERS);
            fit.start = filter.reference;
            purpose = RUN_FIRST;
            continue;
        }
        if (purpose == RUN_SIFTING) {
            purpose = filter.run.outliers > 0 ? RUN_SIFTED : RUN_NONE;
            continue;
        }
        if (purpose != RUN_HEAVY || filter.run.score + HEAVY_SCORE > fit.run.score)
            accept_run(fitter, &filter, &fit, track);
        purpose = run_after(fitter, &fit, purpose);
    }
    if (fit.status == FIT_FAILED)
        write_estimate(fitter, q_over_pt, track);
    return fit.status == FIT_GOOD && fit.mass != setup->particle_mass ? FIT_HEAVY : fit.status;
}

#endif
