/* Finds the layers that a helix crosses, one after another, outwards or inwards. */
#ifndef TRACKING_NAVIGATE_H
#define TRACKING_NAVIGATE_H

#include "detector.h"

/* The next cylinder and the next disc on the way. Either may have run off its end of the table. */
struct navigator {
    int32_t cylinder, disc;
    int32_t cylinder_step, disc_step;
    float radius; /* that the helix is known to have reached */
};

struct crossing {
    uint32_t layer;
    float arc;
    bool is_near_edge, is_inside;
};

/* From a helix in `layer`, with the flight if `direction` is 1 and against it if -1. */
GPURTC_FUNCTION struct navigator navigator_from(setup_pointer setup, const gpurtc_helix *helix,
                                                uint32_t layer, int32_t direction)
{
    struct navigator navigator;
    navigator.radius = radius_of(helix->x, helix->y);
    navigator.cylinder_step = direction;
    navigator.disc_step = helix->slope >= 0.0f ? direction : -direction;
    navigator.cylinder = (int32_t)layer + navigator.cylinder_step;
    navigator.disc = (int32_t)layer + navigator.disc_step;
    if (layer < setup->cylinder_count) {
        navigator.disc = (int32_t)setup->cylinder_count - (navigator.disc_step < 0 ? 1 : 0);
        for (uint32_t disc = setup->cylinder_count; disc < setup->layer_count; disc++)
            navigator.disc += setup->layers[disc].position < helix->z ? 1 : 0;
    } else {
        navigator.cylinder = direction < 0 ? -1 : 0;
        for (uint32_t cylinder = 0; cylinder < setup->cylinder_count; cylinder++)
            navigator.cylinder += setup->layers[cylinder].position < navigator.radius ? 1 : 0;
    }
    return navigator;
}

GPURTC_FUNCTION bool is_cylinder(setup_pointer setup, int32_t layer)
{
    return layer >= 0 && layer < (int32_t)setup->cylinder_count;
}

GPURTC_FUNCTION bool is_disc(setup_pointer setup, int32_t layer)
{
    return layer >= (int32_t)setup->cylinder_count && layer < (int32_t)setup->layer_count;
}

/* True if `along` is already past the layer's end, going the way of `step`. */
GPURTC_FUNCTION bool is_past(layer_pointer layer, float along, int32_t step)
{
    return step > 0 ? along > layer->along_max : along < layer->along_min;
}

/* From a layer that is past at the end that `along_step` heads for, over those that end no later.
 */
GPURTC_FUNCTION int32_t step_to_wider(layer_pointer layer, int32_t step, int32_t along_step)
{
    return step * (int32_t)layer->to_wider[step > 0 ? 1 : 0][along_step > 0 ? 1 : 0];
}

/* Passes over the cylinders that end before the helix can be there, even by the shortest way. It is
 * known to have gone `rise` in z. */
GPURTC_FUNCTION void skip_cylinders(setup_pointer setup, struct navigator *navigator,
                                    const gpurtc_helix *helix, float radius, float rise)
{
    while (is_cylinder(setup, navigator->cylinder)) {
        layer_pointer layer = &setup->layers[navigator->cylinder];
        float way = (layer->position - radius) * (float)navigator->cylinder_step;
        float least_rise =
            fmaxf((way - layer->half_thickness) * fabsf(helix->slope) - EDGE_REACH, rise);
        if (!is_past(layer, helix->z + least_rise * (float)navigator->disc_step,
                     navigator->disc_step))
            return;
        navigator->cylinder += step_to_wider(layer, navigator->cylinder_step, navigator->disc_step);
    }
}

/* Likewise for the discs that the helix has left behind in radius, or cannot reach in time. */
GPURTC_FUNCTION void skip_discs(setup_pointer setup, struct navigator *navigator,
                                const gpurtc_helix *helix, float radius)
{
    while (is_disc(setup, navigator->disc)) {
        layer_pointer layer = &setup->layers[navigator->disc];
        float way = fmaxf(layer->along_min - radius, radius - layer->along_max) - EDGE_REACH;
        bool is_too_soon = fabsf(layer->position - helix->z) < way * fabsf(helix->slope);
        bool is_behind = is_past(layer, navigator->radius, navigator->cylinder_step);
        if (!is_behind && !is_too_soon)
            return;
        navigator->disc +=
            is_behind ? step_to_wider(layer, navigator->disc_step, navigator->cylinder_step)
                      : navigator->disc_step;
    }
}

/* Takes whichever of the two surfaces comes first. False if the helix reaches neither. */
GPURTC_FUNCTION bool next_surface(setup_pointer setup, struct navigator *navigator,
                                  const gpurtc_helix *helix, float curvature, float rise,
                                  struct crossing *crossing)
{
    float radius = radius_of(helix->x, helix->y);
    skip_cylinders(setup, navigator, helix, radius, rise);
    skip_discs(setup, navigator, helix, radius);

    float to_cylinder = GPURTC_NO_ARC;
    float to_disc = GPURTC_NO_ARC;
    if (is_cylinder(setup, navigator->cylinder))
        to_cylinder =
            gpurtc_arc_to_cylinder(helix, curvature, setup->layers[navigator->cylinder].position);
    if (is_disc(setup, navigator->disc))
        to_disc = gpurtc_arc_to_plane(helix, setup->layers[navigator->disc].position);

    if (fabsf(to_cylinder) < fabsf(to_disc)) {
        crossing->layer = (uint32_t)navigator->cylinder;
        crossing->arc = to_cylinder;
        navigator->cylinder += navigator->cylinder_step;
    } else {
        crossing->layer = (uint32_t)navigator->disc;
        crossing->arc = to_disc;
        navigator->disc += navigator->disc_step;
    }
    return fabsf(crossing->arc) < MAX_LENGTH && fabsf(crossing->arc * curvature) < MAX_STEP_TURN;
}

/* False once the helix has left the detector, reached the beam line or begun to curl back. Passes
 * over layers that have no hit in the whole event, unless `indices` is 0. */
GPURTC_FUNCTION bool next_crossing(setup_pointer setup,
                                   GPURTC_GLOBAL const struct tracking_layer_index *indices,
                                   struct navigator *navigator, const gpurtc_helix *helix,
                                   float curvature, struct crossing *crossing)
{
    float rise = 0.0f;
    while (next_surface(setup, navigator, helix, curvature, rise, crossing)) {
        layer_pointer layer = &setup->layers[crossing->layer];
        float along = helix->z + crossing->arc * helix->slope;
        float reach = EDGE_REACH + layer->half_thickness * fabsf(helix->slope);
        if (layer->is_disc) {
            gpurtc_helix there = *helix;
            gpurtc_helix_advance(&there, curvature, crossing->arc);
            if (there.x * there.cos_phi + there.y * there.sin_phi < 0.0f)
                return false;
            along = radius_of(there.x, there.y);
            reach = EDGE_REACH;
        }
        navigator->radius = layer->is_disc ? along : layer->position;
        if (navigator->radius > setup->outer_radius + EDGE_REACH)
            return false;
        float margin = margin_of(layer, along);
        if (margin > -reach && (!indices || indices[crossing->layer].hit_count != 0)) {
            crossing->is_near_edge = margin < reach;
            crossing->is_inside = margin > 0.0f;
            return true;
        }
        if (!layer->is_disc)
            rise = fmaxf((along - helix->z) * (float)navigator->disc_step - reach, 0.0f);
    }
    return false;
}

#endif
