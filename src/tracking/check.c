/* Checks what callers pass in. Conditions are written so that not-a-number fails them. */
#include "check.h"

#include <math.h>

#include "tracking/cuts.h"

#define MAX_FIELD 100.0f
#define MAX_SEED_LAYER 30
#define MAX_BLOCK_SIZE 1024u /* the length of the kernels' scratch arrays */

static bool is_between(float value, float low, float high)
{
    return value >= low && value <= high;
}

static bool is_length(float value)
{
    return is_between(value, -MAX_LENGTH, MAX_LENGTH);
}

static const char *layer_fault(const gpurtc_layer *layer)
{
    bool is_disc = layer->shape == GPURTC_LAYER_DISC;
    if (!is_disc && layer->shape != GPURTC_LAYER_CYLINDER)
        return "shape must be a cylinder or a disc";
    if (!is_length(layer->position) || !is_length(layer->along_min) || !is_length(layer->along_max))
        return "position, along_min and along_max must be within 100 m";
    if (!(layer->along_max - layer->along_min >= 1e-3f))
        return "along_min must be less than along_max";
    if (!((is_disc ? layer->along_min : layer->position - 1e-3f) >= 0))
        return is_disc ? "a disc's along_min is a radius and cannot be negative"
                       : "a cylinder's position is its radius and must be positive";
    if (!is_between(layer->half_thickness, 0, 1000))
        return "half_thickness must be from 0 to 1000 mm";
    if (!is_between(layer->resolution_rphi, 1e-4f, 1000) ||
        !is_between(layer->resolution_along, 1e-4f, 1000))
        return "resolution_rphi and resolution_along must be from 0.0001 to 1000 mm";
    if (!is_between(layer->material, 0, 1))
        return "material must be from 0 to 1 radiation length (write 2% as 0.02)";
    if (!is_between(layer->efficiency, 0, 1))
        return "efficiency must be from 0 to 1";
    return NULL;
}

static const char *field_fault(const gpurtc_field_point *points, size_t index)
{
    if (!is_length(points[index].z))
        return "z must be within 100 m";
    if (index > 0 && !(points[index].z - points[index - 1].z >= 1e-3f))
        return "z must rise from each point to the next";
    if (!is_between(points[index].bz, -MAX_FIELD, MAX_FIELD))
        return "bz must be within 100 tesla";
    if (!is_between(points[index].uncertainty, 0, MAX_FIELD))
        return "uncertainty must be from 0 to 100 tesla";
    return NULL;
}

static const char *pass_fault(const gpurtc_tracking_pass *pass)
{
    if (!is_between(pass->min_pt, 1e-3f, 1e4f))
        return "min_pt must be from 0.001 to 10000 GeV";
    if (!is_between(pass->max_d0, 0, 1000))
        return "max_d0 must be from 0 to 1000 mm";
    if (!is_between(pass->z0_sigmas, 0, 1000))
        return "z0_sigmas must be from 0 to 1000";
    if (!is_between(pass->min_seed_quality, -50, 400) || !is_between(pass->min_quality, -50, 400))
        return "min_seed_quality and min_quality must be from -50 to 400";
    if (pass->first_seed_layer < 2 || pass->last_seed_layer < pass->first_seed_layer ||
        pass->last_seed_layer > MAX_SEED_LAYER)
        return "first_seed_layer and last_seed_layer must be in order, from 2 to 30";
    if (pass->seed_gaps > 1)
        return "seed_gaps must be 0 or 1";
    if (pass->min_layers < 3 || pass->min_layers > GPURTC_TRACKING_MAX_TRACK_HITS)
        return "min_layers must be from 3 to 24";
    return NULL;
}

static const char *beam_spot_fault(const gpurtc_beam_spot *beam)
{
    if (!is_length(beam->x) || !is_length(beam->y) || !is_length(beam->z))
        return "the beam spot's x, y and z must be within 100 m";
    if (!is_between(beam->sigma_xy, 0, 1000) || !is_between(beam->sigma_z, 0, 10000))
        return "the beam spot's sigma_xy must be from 0 to 1000 mm, and its sigma_z to 10000 mm";
    return NULL;
}

static const char *detector_fault(const gpurtc_detector *detector)
{
    if (!detector->layers || detector->layer_count < 3 ||
        detector->layer_count > GPURTC_TRACKING_MAX_LAYERS)
        return "it must have from 3 to 64 layers";
    if (!detector->field || detector->field_count < 1 ||
        detector->field_count > GPURTC_TRACKING_MAX_FIELD_POINTS)
        return "its field must have from 1 to 32 points";
    if (detector->pass_count > (detector->passes ? GPURTC_TRACKING_MAX_PASSES : 0))
        return "it may have at most 24 passes, and they must be given";
    if (!is_between(detector->particle_mass, 0, 1000))
        return "particle_mass must be from 0 to 1000 GeV";
    if (!is_between(detector->energy_loss, 0, 1))
        return "energy_loss must be from 0 to 1 GeV";
    return beam_spot_fault(&detector->beam_spot);
}

static const char *name_of(const gpurtc_detector *detector)
{
    return detector->name ? detector->name : "(unnamed)";
}

static gpurtc_status refuse_part(const gpurtc_detector *detector, const char *list, size_t index,
                                 const char *fault, gpurtc_error **error)
{
    return gpurtc_error_set(error, GPURTC_ERROR_ARGUMENT, NULL, "detector %s, %s[%zu]: %s",
                            name_of(detector), list, index, fault);
}

gpurtc_status gpurtc_detector_check(const gpurtc_detector *detector, gpurtc_error **error)
{
    if (!detector || detector->size < SIZE_THROUGH(gpurtc_detector, energy_loss))
        return gpurtc_error_set(error, GPURTC_ERROR_ARGUMENT, "set it to sizeof(gpurtc_detector)",
                                "the detector is NULL or its size is not set");
    const char *fault = detector_fault(detector);
    if (fault)
        return gpurtc_error_set(error, GPURTC_ERROR_ARGUMENT, NULL, "detector %s: %s",
                                name_of(detector), fault);
    for (size_t i = 0; i < detector->layer_count; i++) {
        const gpurtc_layer *layer = &detector->layers[i];
        fault = gpurtc_detector_layer_index(detector, layer->volume_id, layer->layer_id) == (int)i
                    ? layer_fault(layer)
                    : "an earlier layer has the same volume_id and layer_id";
        if (fault)
            return refuse_part(detector, "layers", i, fault, error);
    }
    for (size_t i = 0; i < detector->field_count; i++) {
        fault = field_fault(detector->field, i);
        if (fault)
            return refuse_part(detector, "field", i, fault, error);
    }
    for (size_t i = 0; i < detector->pass_count; i++) {
        fault = pass_fault(&detector->passes[i]);
        if (fault)
            return refuse_part(detector, "passes", i, fault, error);
    }
    return GPURTC_OK;
}

bool gpurtc_layer_holds(const gpurtc_layer *layer, float x, float y, float z)
{
    if (!layer)
        return false;
    float radius = sqrtf(x * x + y * y);
    bool is_disc = layer->shape == GPURTC_LAYER_DISC;
    return fabsf((is_disc ? z : radius) - layer->position) <=
               layer->half_thickness + MAX_DISTANCE_FROM_LAYER &&
           is_between(is_disc ? radius : z, layer->along_min - MAX_DISTANCE_FROM_LAYER,
                      layer->along_max + MAX_DISTANCE_FROM_LAYER);
}

static const char *hits_fault(const gpurtc_hits *hits)
{
    if (!hits || hits->size < SIZE_THROUGH(gpurtc_hits, field_scale))
        return "the hits are NULL or their size is not sizeof(gpurtc_hits)";
    if (hits->count > 0 && (!hits->x || !hits->y || !hits->z || !hits->layer))
        return "x, y, z and layer must all be given";
    if (!hits->error_rphi != !hits->error_along)
        return "error_rphi and error_along must be given together";
    if (!is_between(hits->field_scale, -MAX_FIELD, MAX_FIELD))
        return "field_scale must be from -100 to 100";
    return hits->beam_spot ? beam_spot_fault(hits->beam_spot) : NULL;
}

gpurtc_status tracking_check_block_size(uint32_t threads, gpurtc_error **error)
{
    if (threads > MAX_BLOCK_SIZE)
        return gpurtc_error_set(error, GPURTC_ERROR_LIMIT, "use a smaller block",
                                "cannot track with %u threads a block: the limit is %u", threads,
                                MAX_BLOCK_SIZE);
    return GPURTC_OK;
}

gpurtc_status tracking_check_hits(const gpurtc_hits *hits, gpurtc_error **error)
{
    const char *fault = hits_fault(hits);
    if (fault)
        return gpurtc_error_set(error, GPURTC_ERROR_ARGUMENT, NULL, "cannot track the event: %s",
                                fault);
    return GPURTC_OK;
}

gpurtc_status tracking_refuse_null(const char *function, gpurtc_error **error)
{
    return gpurtc_error_set(error, GPURTC_ERROR_ARGUMENT, NULL, "%s: an argument is NULL",
                            function);
}

gpurtc_status tracking_out_of_memory(gpurtc_error **error)
{
    return gpurtc_error_set(error, GPURTC_ERROR_MEMORY, NULL, "the tracker ran out of host memory");
}
