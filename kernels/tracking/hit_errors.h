/* A hit's errors: the layer's or its own, turned within the layer, and as a track sees them. */
#ifndef TRACKING_HIT_ERRORS_H
#define TRACKING_HIT_ERRORS_H

#include "detector.h"

struct resolution {
    float rphi, along;
};

/* For the line search. A disc's errors may point any way, so there the larger serves for both. */
GPURTC_FUNCTION struct resolution in_x_and_y(layer_pointer layer, struct resolution sigma)
{
    if (!layer->is_plane)
        sigma.rphi = sigma.along = fmaxf(sigma.rphi, sigma.along);
    return sigma;
}

/* Two independent errors, each as the shift that one sigma gives to two coordinates. Unlike their
 * covariance, this keeps a narrow error exact beside one a thousand times as long. */
struct error_axes {
    float across[2], along[2];
};

GPURTC_FUNCTION struct resolution resolution_of(GPURTC_GLOBAL const float *input,
                                                const struct tracking_event *event,
                                                layer_pointer layer, uint32_t hit)
{
    struct resolution resolution = {layer->resolution_rphi, layer->resolution_along};
    if (event->has_errors) {
        float rphi = input_value(input, event, INPUT_ERROR_RPHI, hit);
        float along = input_value(input, event, INPUT_ERROR_ALONG, hit);
        resolution.rphi = rphi > 0.0f ? rphi : resolution.rphi;
        resolution.along = along > 0.0f ? along : resolution.along;
    }
    return resolution;
}

/* True if the hit's place may be too far from the track to linearise about. */
GPURTC_FUNCTION bool is_long_strip(GPURTC_GLOBAL const float *input,
                                   const struct tracking_event *event, layer_pointer layer,
                                   struct tracking_hit hit)
{
    struct resolution sigma = resolution_of(input, event, layer, hit.tag & HIT_MASK);
    return fmaxf(sigma.rphi, sigma.along) > SETTLED_POSITION;
}

/* That of the layer's least precise hit in this event, outliers apart. */
GPURTC_FUNCTION struct resolution
searched_resolution(setup_pointer setup, const struct tracking_event *event,
                    GPURTC_GLOBAL const struct tracking_tally *tally, uint32_t index)
{
    layer_pointer layer = &setup->layers[index];
    struct resolution largest = {layer->resolution_rphi, layer->resolution_along};
    if (event->has_errors || event->has_angles) {
        largest.rphi =
            fmaxf(largest.rphi, gpurtc_float_from_bits(tally->errors_rphi[index].searched));
        largest.along =
            fmaxf(largest.along, gpurtc_float_from_bits(tally->errors_along[index].searched));
    }
    return largest;
}

/* A row's cluster is spread over the stretch of track above its pads, and so widens as the track
 * leans. These are the factors on its errors. */
GPURTC_FUNCTION struct resolution widening_of(layer_pointer layer, gpurtc_heading heading,
                                              float slope)
{
    struct resolution factors = {1.0f, 1.0f};
#ifdef TRACKING_ROWS
    if (layer->is_row) {
        float per_tangent2 = ROW_WIDENING / (heading.outward * heading.outward + 1e-6f);
        factors.rphi = fminf(sqrtf(1.0f + per_tangent2 * heading.sideways * heading.sideways),
                             MAX_ROW_WIDENING);
        factors.along = fminf(sqrtf(1.0f + per_tangent2 * slope * slope), MAX_ROW_WIDENING);
    }
#endif
    return factors;
}

/* For errors that are not turned. */
GPURTC_FUNCTION gpurtc_errors errors_on(layer_pointer layer, gpurtc_heading heading, float slope,
                                        struct resolution resolution)
{
    struct resolution factors = widening_of(layer, heading, slope);
    resolution.rphi *= factors.rphi;
    resolution.along *= factors.along;
    return gpurtc_errors_of(heading, slope, resolution.rphi,
                            layer->is_disc ? resolution.along : 0.0f,
                            layer->is_disc ? 0.0f : resolution.along);
}

/* In the layer's own coordinates: r-phi, and along it. */
GPURTC_FUNCTION struct error_axes error_axes_of(GPURTC_GLOBAL const float *input,
                                                const struct tracking_event *event,
                                                layer_pointer layer, uint32_t hit)
{
    struct resolution sigma = resolution_of(input, event, layer, hit);
    float angle = event->has_angles ? input_value(input, event, INPUT_ERROR_ANGLE, hit) : 0.0f;
    /* Half a turn changes nothing. */
    angle -= GPURTC_PI * floorf(angle * (1.0f / GPURTC_PI) + 0.5f);
    float square = angle * angle;
    float sine = angle * (1.0f - square * gpurtc_sine_remainder(square));
    float cosine = 1.0f - square * gpurtc_cosine_remainder(square);
    struct error_axes axes = {{sigma.rphi * cosine, -sigma.rphi * sine},
                              {sigma.along * sine, sigma.along * cosine}};
    return axes;
}

/* In other coordinates, in which the layer's two directions are `frame`. */
GPURTC_FUNCTION struct error_axes axes_in(struct error_axes axes, struct error_axes frame)
{
    struct error_axes seen;
    GPURTC_UNROLL
    for (int i = 0; i < 2; i++) {
        seen.across[i] = axes.across[0] * frame.across[i] + axes.across[1] * frame.along[i];
        seen.along[i] = axes.along[0] * frame.across[i] + axes.along[1] * frame.along[i];
    }
    return seen;
}

/* A hit's errors in the offset and z of a residual. Its own are taken as they are. They are set out
 * from the hit's place, which may be far along a strip from the helix's. */
GPURTC_FUNCTION struct error_axes axes_seen_by_helix(GPURTC_GLOBAL const float *input,
                                                     const struct tracking_event *event,
                                                     layer_pointer layer, struct tracking_hit hit,
                                                     gpurtc_helix helix)
{
    helix.x = hit.x;
    helix.y = hit.y;
    gpurtc_heading heading = gpurtc_heading_of(&helix);
    float slope = helix.slope;
    struct resolution factors = {1.0f, 1.0f};
    if (!event->has_errors)
        factors = widening_of(layer, heading, slope);
    struct error_axes frame = {
        {factors.rphi * heading.outward, -factors.rphi * heading.sideways * slope},
        {layer->is_disc ? -heading.sideways : 0.0f,
         layer->is_disc ? -heading.outward * slope : factors.along}};
    return axes_in(error_axes_of(input, event, layer, hit.tag & HIT_MASK), frame);
}

/* In x and y, for a hit on a disc or a plane. */
GPURTC_FUNCTION struct error_axes axes_in_xy(struct error_axes axes, layer_pointer layer,
                                             struct tracking_hit hit)
{
    float radius = radius_of(hit.x, hit.y);
    if (layer->is_plane || radius < 1e-6f)
        return axes;
    struct error_axes frame = {{-hit.y / radius, hit.x / radius}, {hit.x / radius, hit.y / radius}};
    return axes_in(axes, frame);
}

/* The covariance of errors that are `factor` times as large. */
GPURTC_FUNCTION gpurtc_errors errors_of_axes(struct error_axes axes, float factor)
{
    float scale = factor * factor;
    gpurtc_errors errors = {
        scale * (axes.across[0] * axes.across[0] + axes.along[0] * axes.along[0]),
        scale * (axes.across[0] * axes.across[1] + axes.along[0] * axes.along[1]),
        scale * (axes.across[1] * axes.across[1] + axes.along[1] * axes.along[1])};
    return errors;
}

#endif
