#include "setup.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define PION_MASS 0.13957f
#define USUAL_EFFICIENCY 0.98f
#define MIN_INEFFICIENCY 0.002

/* Rounded, so that the cache key does not depend on the last bit of the host's logarithm. */
static float hole_score(float efficiency)
{
    double inefficiency = 1.0 - (efficiency > 0 ? efficiency : USUAL_EFFICIENCY);
    return (float)(round(64 * log(fmax(inefficiency, MIN_INEFFICIENCY))) / 64);
}

static struct tracking_layer convert_layer(const gpurtc_layer *layer, size_t index)
{
    return (struct tracking_layer){
        .is_disc = layer->shape == GPURTC_LAYER_DISC,
        .index = (uint32_t)index,
        .position = layer->position,
        .along_min = layer->along_min,
        .along_max = layer->along_max,
        .half_thickness = layer->half_thickness,
        .resolution_rphi = layer->resolution_rphi,
        .resolution_along = layer->resolution_along,
        .material = layer->material,
        .hole_score = hole_score(layer->efficiency),
        .rows_per_mm = GRID_ROWS / (layer->along_max - layer->along_min),
    };
}

static int compare_layers(const void *left, const void *right)
{
    const struct tracking_layer *a = left;
    const struct tracking_layer *b = right;
    if (a->is_disc != b->is_disc)
        return a->is_disc ? 1 : -1;
    if (a->position != b->position)
        return a->position > b->position ? 1 : -1;
    return a->index > b->index ? 1 : -1;
}

static void set_layers(const gpurtc_detector *detector, struct tracking_setup *setup)
{
    setup->layer_count = (uint32_t)detector->layer_count;
    for (size_t i = 0; i < detector->layer_count; i++)
        setup->layers[i] = convert_layer(&detector->layers[i], i);
    qsort(setup->layers, setup->layer_count, sizeof setup->layers[0], compare_layers);
    for (uint32_t i = 0; i < setup->layer_count; i++) {
        const struct tracking_layer *layer = &setup->layers[i];
        setup->sorted_layer[layer->index] = i;
        setup->cylinder_count += !layer->is_disc;
        setup->outer_radius =
            fmaxf(setup->outer_radius, layer->is_disc ? layer->along_max : layer->position);
    }
}

static void set_field(const gpurtc_detector *detector, struct tracking_setup *setup)
{
    setup->field_count = (uint32_t)detector->field_count;
    for (size_t i = 0; i < detector->field_count; i++) {
        const gpurtc_field_point *point = &detector->field[i];
        struct tracking_field_point *stored = &setup->field[i];
        *stored = (struct tracking_field_point){
            .z = point->z, .bz = point->bz, .uncertainty = point->uncertainty};
        if (i + 1 < detector->field_count) {
            float length = point[1].z - point->z;
            stored->bz_per_mm = (point[1].bz - point->bz) / length;
            stored->uncertainty_per_mm = (point[1].uncertainty - point->uncertainty) / length;
        }
    }
}

static struct tracking_pass convert_pass(const gpurtc_tracking_pass *pass)
{
    return (struct tracking_pass){
        .min_pt = pass->min_pt,
        .max_d0 = pass->max_d0,
        .z0_sigmas = pass->z0_sigmas,
        .min_seed_quality = pass->min_seed_quality,
        .min_quality = pass->min_quality,
        .first_seed_layer = pass->first_seed_layer,
        .last_seed_layer = pass->last_seed_layer,
        .seed_gaps = pass->seed_gaps,
        .min_layers = pass->min_layers,
        .max_holes = pass->max_holes,
    };
}

static uint32_t set_passes(const gpurtc_detector *detector, struct tracking_setup *setup)
{
    const gpurtc_detector *source =
        detector->pass_count > 0 ? detector : gpurtc_detector_builtin(0);
    for (size_t i = 0; i < source->pass_count; i++)
        setup->passes[i] = convert_pass(&source->passes[i]);
    return (uint32_t)source->pass_count;
}

uint32_t tracking_setup_make(const gpurtc_detector *detector, struct tracking_setup *setup)
{
    memset(setup, 0, sizeof *setup);
    setup->particle_mass = detector->particle_mass > 0 ? detector->particle_mass : PION_MASS;
    setup->energy_loss = detector->energy_loss;
    set_layers(detector, setup);
    set_field(detector, setup);
    return set_passes(detector, setup);
}
