/* Fits a straight track from its last hit to its first, and extends it to the beam spot's z. */
#ifndef TRACKING_LINE_FIT_H
#define TRACKING_LINE_FIT_H

#include "fitter.h"
#include "line_filter.h"

#define MIN_LEAN 1e-6f /* a track along z has no phi, so it is given this slope */

/* A track flies towards rising z, unless all of it lies before the beam spot. Returns 1 or -1. */
GPURTC_FUNCTION float order_by_flight(const struct fitter *fitter)
{
    float line[3] = {0.0f, 0.0f, -1.0f};
    for (uint32_t k = 0; k < fitter->hit_count; k++)
        if (hit_at(fitter, k).z >= fitter->event.beam_z)
            line[2] = 1.0f;
    order_along(fitter, line);
    return line[2];
}

/* Scatters in the layers after `from` and before `z`, which gave the track no hit. */
GPURTC_FUNCTION void cross_planes(setup_pointer setup, struct line_filter *line, uint32_t from,
                                  uint32_t to, float z)
{
    float way = z > line->z ? 1.0f : -1.0f;
    uint32_t step = z > line->z ? 1u : ~0u;
    for (uint32_t index = from + step; index < setup->layer_count && index != to; index += step) {
        layer_pointer layer = &setup->layers[index];
        if ((z - layer->position) * way <= 0.0f)
            return;
        struct tracking_hit point = line_point(line, layer->position);
        if (margin_at(layer, point.x, point.y, point.z) > 0.0f) {
            move_line(line, layer->position);
            scatter_line(setup, line, layer);
        }
    }
}

/* Ends at the last hit, before its layer's material. */
GPURTC_FUNCTION void run_line(const struct fitter *fitter, struct line_filter *line,
                              struct run *run)
{
    struct tracking_hit first = hit_at(fitter, place_of(fitter, run->direction, 0));
    start_line(line, first,
               hit_at(fitter, place_of(fitter, run->direction, fitter->hit_count - 1u)));
    uint32_t from = first.tag >> TAG_SHIFT;
    for (uint32_t step = 0; step < fitter->hit_count; step++) {
        uint32_t place = place_of(fitter, run->direction, step);
        struct tracking_hit hit = hit_at(fitter, place);
        layer_pointer layer = &fitter->setup->layers[hit.tag >> TAG_SHIFT];
        if (step > 0) {
            scatter_line(fitter->setup, line, &fitter->setup->layers[from]);
            cross_planes(fitter->setup, line, from, hit.tag >> TAG_SHIFT, hit.z);
        }
        from = hit.tag >> TAG_SHIFT;
        move_line(line, hit.z);
        struct error_axes axes = axes_in_xy(
            error_axes_of(fitter->input, &fitter->event, layer, hit.tag & HIT_MASK), layer, hit);
        offer_hit(fitter, run, &line->state, place, hit.x - line->origin.x, hit.y - line->origin.y,
                  axes, run->hits >= 2u);
    }
}

/* The same track in a helix's parameters. False if any value is not finite. */
GPURTC_FUNCTION bool write_as_helix(const struct fitter *fitter, struct line_filter *line,
                                    float flight, GPURTC_GLOBAL struct tracking_track *track)
{
    struct factors *state = &line->state;
    float lean = radius_of(state->values[LINE_SLOPE_X], state->values[LINE_SLOPE_Y]);
    float cos_phi = lean > MIN_LEAN ? flight * state->values[LINE_SLOPE_X] / lean : 1.0f;
    float sin_phi = lean > MIN_LEAN ? flight * state->values[LINE_SLOPE_Y] / lean : 0.0f;
    lean = fmaxf(lean, MIN_LEAN);
    struct tracking_hit point = line_point(line, line->z);
    float x = point.x - fitter->event.beam_x;
    float y = point.y - fitter->event.beam_y;
    float ahead = x * cos_phi + y * sin_phi;
    float d0 = y * cos_phi - x * sin_phi;
    track->d0 = d0;
    track->z0 = line->z - flight * ahead / lean;
    track->phi = gpurtc_atan2(sin_phi, cos_phi);
    track->theta = gpurtc_atan2(lean, flight);
    track->q_over_p = 1.0f / fitter->setup->momentum;

    float(*mixing)[GPURTC_PARAMETERS] = state->mixing;
    GPURTC_UNROLL
    for (int j = 0; j < LINE_PARAMETERS; j++) {
        float turn =
            flight * (mixing[LINE_SLOPE_Y][j] * cos_phi - mixing[LINE_SLOPE_X][j] * sin_phi) / lean;
        float tilt = mixing[LINE_SLOPE_X][j] * cos_phi + mixing[LINE_SLOPE_Y][j] * sin_phi;
        float forwards = mixing[LINE_X][j] * cos_phi + mixing[LINE_Y][j] * sin_phi + d0 * turn;
        float left = mixing[LINE_Y][j] * cos_phi - mixing[LINE_X][j] * sin_phi - ahead * turn;
        mixing[0][j] = left;
        mixing[1][j] = (ahead * tilt / lean - flight * forwards) / lean;
        mixing[2][j] = turn;
        mixing[3][j] = tilt / (1.0f + lean * lean);
    }
    state->variances[LINE_PARAMETERS] = gpurtc_square(track->q_over_p);
    return factors_write(state, GPURTC_PARAMETERS, track->covariance) &&
           is_within(track->z0, 1e30f);
}

GPURTC_FUNCTION bool write_line(const struct fitter *fitter, struct line_filter *line, float flight,
                                GPURTC_GLOBAL struct tracking_track *track,
                                GPURTC_GLOBAL struct tracking_line *result)
{
    struct tracking_hit point = line_point(line, line->z);
    result->values[LINE_X] = point.x;
    result->values[LINE_Y] = point.y;
    result->values[LINE_SLOPE_X] = line->state.values[LINE_SLOPE_X];
    result->values[LINE_SLOPE_Y] = line->state.values[LINE_SLOPE_Y];
    return factors_write(&line->state, LINE_PARAMETERS, result->covariance) &&
           write_as_helix(fitter, line, flight, track);
}

/* Returns the fit's status. */
GPURTC_FUNCTION uint32_t fit_line(const struct fitter *fitter,
                                  GPURTC_GLOBAL struct tracking_track *track,
                                  GPURTC_GLOBAL struct tracking_line *result)
{
    float flight = order_by_flight(fitter);
    struct line_filter line;
    struct run run = run_of(-1.0f, 0.0f, true);
    run_line(fitter, &line, &run);
    if (sifting_cut(&run) > 0.0f) {
        run = run_of(1.0f, sifting_cut(&run), false);
        run_line(fitter, &line, &run);
        run = run_of(-1.0f, 0.0f, false);
        run_line(fitter, &line, &run);
    }
    struct tracking_hit first = hit_at(fitter, 0);
    float beam_z = fitter->event.beam_z;
    if ((first.z - beam_z) * flight > 0.0f) {
        scatter_line(fitter->setup, &line, &fitter->setup->layers[first.tag >> TAG_SHIFT]);
        cross_planes(fitter->setup, &line, first.tag >> TAG_SHIFT, MAX_LAYERS, beam_z);
    }
    move_line(&line, beam_z);
    uint32_t status = write_chi2(&run, LINE_PARAMETERS, track);
    if (status != FIT_FAILED && write_line(fitter, &line, flight, track, result))
        return status;

    /* The line from the first hit along z, with errors that carry no weight, is always finite. */
    start_line(&line, first, first);
    line.state.values[LINE_SLOPE_X] = 1e-3f;
    line.z = beam_z;
    write_line(fitter, &line, flight, track, result);
    track->chi2 = 0.0f;
    return FIT_FAILED;
}

#endif
