/* Checks what callers pass in. Conditions are written so that not-a-number fails them. */
#include "check.h"

#include <math.h>

#include "geometry.h"
#include "tracking/cuts.h"

#define MAX_FIELD 100.0f
#define MAX_SEED_LAYER 30
#define MAX_SECTORS 1000u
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
    bool is_cylinder = layer->shape == GPURTC_LAYER_CYLINDER;
    if (!is_disc && !is_cylinder && layer->shape != GPURTC_LAYER_PLANE)
        return "shape must be a cylinder, a disc or a plane";
    if (!is_length(layer->position) || !is_length(layer->along_min) || !is_length(layer->along_max))
        return "position, along_min and along_max must be within 100 m";
    if (!(layer->along_max - layer->along_min >= 1e-3f))
        return "along_min must be less than along_max";
    if (is_disc && layer->along_min < 0)
        return "a disc's along_min is a radius and cannot be negative";
    if (is_cylinder && layer->position < 1e-3f)
        return "a cylinder's position is its radius and must be positive";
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

static const char *map_fault(const gpurtc_field_map *map)
{
    if (map->r_count < 2 || map->z_count < 2 ||
        map->r_count > GPURTC_TRACKING_MAX_FIELD_MAP_POINTS / map->z_count)
        return "its field map must have at least 2 points in r and in z, and at most 1,000,000 in "
               "all";
    if (!is_between(map->r_max, 1, MAX_LENGTH) || !is_length(map->z_min) ||
        !is_length(map->z_max) || !(map->z_max - map->z_min >= 1))
        return "its field map must span at least 1 mm in r and in z, and lie within 100 m";
    if (!map->br || !map->bz)
        return "its field map's br and bz must both be given";
    for (size_t i = 0; i < map->r_count * map->z_count; i++)
        if (!is_between(map->br[i], -MAX_FIELD, MAX_FIELD) ||
            !is_between(map->bz[i], -MAX_FIELD, MAX_FIELD))
            return "its field map's values must be within 100 tesla";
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
    if (pass->min_layers < 3 || pass->min_layers > GPURTC_TRACKING_MAX_LAYERS)
        return "min_layers must be from 3 to 256";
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
        return "it must have from 3 to 256 layers";
    const char *of_map = detector->field_map ? map_fault(detector->field_map) : NULL;
    if (of_map)
        return of_map;
    if (detector->field_count < (detector->field_map ? 0 : 1) ||
        detector->field_count > (detector->field ? GPURTC_TRACKING_MAX_FIELD_POINTS : 0))
        return "its field must have from 1 to 32 points";
    if (detector->pass_count > (detector->passes ? GPURTC_TRACKING_MAX_PASSES : 0))
        return "it may have at most 24 passes, and they must be given";
    if (!is_between(detector->particle_mass, 0, 1000))
        return "particle_mass must be from 0 to 1000 GeV";
    if (!is_between(detector->energy_loss, 0, 1))
        return "energy_loss must be from 0 to 1 GeV";
    if (detector->momentum != 0 && !is_between(detector->momentum, 1e-3f, 1e6f))
        return "momentum must be 0, or from 0.001 to 1000000 GeV";
    if (detector->sector_count > MAX_SECTORS || !is_between(detector->sector_gap, 0, 1000))
        return "sector_count must be at most 1000, and sector_gap from 0 to 1000 mm";
    return beam_spot_fault(&detector->beam_spot);
}

static const char *lines_fault(const gpurtc_detector *detector)
{
    float first = MAX_LENGTH, last = -MAX_LENGTH;
    for (size_t i = 0; i < detector->layer_count; i++) {
        first = fminf(first, detector->layers[i].position);
        last = fmaxf(last, detector->layers[i].position);
    }
    for (size_t i = 0; i < detector->layer_count; i++)
        if (detector->layers[i].position > first && detector->layers[i].position < last)
            return NULL;
    return "a straight track needs layers at three different z";
}

/* Seeds are made from the layers that lines from the beam spot cross. An event may bring a beam
 * spot of its own, so if the detector's will not do, the middle of each cylinder is tried. */
static uint32_t most_crossed(const gpurtc_detector *detector)
{
    uint32_t most = 0;
    for (int side = -1; side <= 1; side++) {
        float z0 =
            detector->beam_spot.z + (float)side * ROUTE_Z0_SIGMAS * detector->beam_spot.sigma_z;
        uint32_t crossed = geometry_most_crossed(detector, z0);
        most = crossed > most ? crossed : most;
    }
    for (size_t i = 0; most < 3 && i < detector->layer_count; i++) {
        const gpurtc_layer *layer = &detector->layers[i];
        if (layer->shape == GPURTC_LAYER_CYLINDER)
            most = geometry_most_crossed(detector, 0.5f * (layer->along_min + layer->along_max));
    }
    return most;
}

static const char *beam_fault(const gpurtc_detector *detector)
{
    uint32_t most = most_crossed(detector);
    if (most < 3)
        return "no track from the beam spot crosses three layers; check beam_spot, and the layers' "
               "along_min and along_max";
    for (size_t i = 0; i < detector->pass_count; i++)
        if (detector->passes[i].first_seed_layer < most && detector->passes[i].min_layers <= most)
            return NULL;
    return detector->pass_count == 0
               ? NULL
               : "every pass needs more layers than a track from the beam spot crosses; lower "
                 "min_layers or first_seed_layer";
}

/* Why a detector whose values are all valid would never give a track. */
static const char *service_fault(const gpurtc_detector *detector)
{
    if (geometry_is_for_lines(detector))
        return lines_fault(detector);
    if (!geometry_has_shape(detector, GPURTC_LAYER_PLANE))
        return beam_fault(detector);
    if (geometry_has_shape(detector, GPURTC_LAYER_CYLINDER))
        return "planes and cylinders cannot be mixed; describe the planes as discs";
    return "planes are tracked only with no field; set the field to 0, or describe them as discs";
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

static gpurtc_status refuse_detector(const gpurtc_detector *detector, const char *fault,
                                     gpurtc_error **error)
{
    return gpurtc_error_set(error, GPURTC_ERROR_ARGUMENT, NULL, "detector %s: %s",
                            name_of(detector), fault);
}

static gpurtc_status check_parts(const gpurtc_detector *detector, gpurtc_error **error)
{
    const char *fault;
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

gpurtc_status gpurtc_detector_check(const gpurtc_detector *detector, gpurtc_error **error)
{
    if (!detector || detector->size < SIZE_THROUGH(gpurtc_detector, energy_loss))
        return gpurtc_error_set(error, GPURTC_ERROR_ARGUMENT, "set it to sizeof(gpurtc_detector)",
                                "the detector is NULL or its size is not set");
    gpurtc_detector copy = geometry_copy(detector);
    const char *fault = detector_fault(&copy);
    if (fault)
        return refuse_detector(&copy, fault, error);
    gpurtc_status status = check_parts(&copy, error);
    if (status)
        return status;
    fault = service_fault(&copy);
    return fault ? refuse_detector(&copy, fault, error) : GPURTC_OK;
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
