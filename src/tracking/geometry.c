#include "geometry.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tracking/cuts.h"

#define MIN_ROWS 16
#define MAX_ROW_PITCH 40.0f
#define MAX_ROW_MATERIAL 0.002f
#define MIN_ROW_RESOLUTION 0.05f

gpurtc_detector geometry_copy(const gpurtc_detector *detector)
{
    gpurtc_detector copy = {0};
    memcpy(&copy, detector, detector->size < sizeof copy ? detector->size : sizeof copy);
    return copy;
}

bool geometry_has_first_limits(const gpurtc_detector *detector)
{
    return detector->size <= offsetof(gpurtc_detector, field_map);
}

bool geometry_has_field(const gpurtc_detector *detector)
{
    const gpurtc_field_map *map = detector->field_map;
    if (map) {
        for (size_t i = 0; i < map->r_count * map->z_count; i++)
            if (map->bz[i] != 0 || map->br[i] != 0)
                return true;
        return false;
    }
    for (size_t i = 0; i < detector->field_count; i++)
        if (detector->field[i].bz != 0)
            return true;
    return false;
}

bool geometry_has_shape(const gpurtc_detector *detector, gpurtc_layer_shape shape)
{
    for (size_t i = 0; i < detector->layer_count; i++)
        if (detector->layers[i].shape == shape)
            return true;
    return false;
}

bool geometry_is_for_lines(const gpurtc_detector *detector)
{
    return !geometry_has_first_limits(detector) &&
           !geometry_has_shape(detector, GPURTC_LAYER_CYLINDER) && !geometry_has_field(detector);
}

struct cylinder {
    float radius;
    bool is_gas;
    size_t index;
};

static int compare_cylinders(const void *left, const void *right)
{
    const struct cylinder *a = left;
    const struct cylinder *b = right;
    if (a->radius != b->radius)
        return a->radius > b->radius ? 1 : -1;
    return a->index > b->index ? 1 : -1;
}

static bool is_like_gas(const gpurtc_layer *layer)
{
    return layer->material < MAX_ROW_MATERIAL && layer->resolution_rphi >= MIN_ROW_RESOLUTION;
}

/* A row may be two layers, one for each end. With more, seeds would not find the next row. */
static bool continues_rows(const struct cylinder *first, const struct cylinder *next)
{
    const struct cylinder *before = next - 1;
    bool is_third_at_radius = before > first && before[-1].radius == next->radius;
    return before->is_gas && next->is_gas && next->radius - before->radius <= MAX_ROW_PITCH &&
           !is_third_at_radius;
}

size_t geometry_find_rows(const gpurtc_detector *detector, bool *is_row)
{
    struct cylinder cylinders[GPURTC_TRACKING_MAX_LAYERS];
    size_t count = 0, rows = 0;
    for (size_t i = 0; i < detector->layer_count; i++) {
        const gpurtc_layer *layer = &detector->layers[i];
        is_row[i] = false;
        if (layer->shape == GPURTC_LAYER_CYLINDER)
            cylinders[count++] = (struct cylinder){layer->position, is_like_gas(layer), i};
    }
    qsort(cylinders, count, sizeof cylinders[0], compare_cylinders);
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && continues_rows(&cylinders[first], &cylinders[end]);)
            end++;
        for (size_t i = first; end - first >= MIN_ROWS && i < end; i++, rows++)
            is_row[cylinders[i].index] = true;
    }
    return rows;
}

bool gpurtc_detector_layer_is_row(const gpurtc_detector *detector, size_t index)
{
    bool is_row[GPURTC_TRACKING_MAX_LAYERS];
    if (!detector || index >= detector->layer_count ||
        detector->layer_count > GPURTC_TRACKING_MAX_LAYERS)
        return false;
    geometry_find_rows(detector, is_row);
    return is_row[index];
}

/* The values of dz/dr at which a line crosses a layer. */
struct slopes {
    float low, high;
};

static struct slopes slopes_of(const gpurtc_layer *layer, float z0)
{
    if (layer->shape == GPURTC_LAYER_CYLINDER)
        return (struct slopes){(layer->along_min - z0) / layer->position,
                               (layer->along_max - z0) / layer->position};
    float outer = (layer->position - z0) / layer->along_max;
    float inner = (layer->position - z0) / fmaxf(layer->along_min, 1e-3f);
    return (struct slopes){fminf(inner, outer), fmaxf(inner, outer)};
}

/* The most ranges overlap where one of them begins. */
uint32_t geometry_most_crossed(const gpurtc_detector *detector, float z0)
{
    struct slopes slopes[GPURTC_TRACKING_MAX_LAYERS];
    for (size_t i = 0; i < detector->layer_count; i++)
        slopes[i] = slopes_of(&detector->layers[i], z0);
    uint32_t most = 0;
    for (size_t i = 0; i < detector->layer_count; i++) {
        uint32_t crossed = 0;
        for (size_t k = 0; k < detector->layer_count; k++)
            crossed += slopes[k].low <= slopes[i].low && slopes[i].low < slopes[k].high;
        most = crossed > most ? crossed : most;
    }
    return most;
}

bool gpurtc_layer_holds(const gpurtc_layer *layer, float x, float y, float z)
{
    if (!layer)
        return false;
    float radius = sqrtf(x * x + y * y);
    float middle = 0.5f * (layer->along_min + layer->along_max);
    float reach = 0.5f * (layer->along_max - layer->along_min) + MAX_DISTANCE_FROM_LAYER;
    float depth = (layer->shape == GPURTC_LAYER_CYLINDER ? radius : z) - layer->position;
    if (!(fabsf(depth) <= layer->half_thickness + MAX_DISTANCE_FROM_LAYER))
        return false;
    if (layer->shape == GPURTC_LAYER_PLANE)
        return fabsf(x - middle) <= reach && fabsf(y - middle) <= reach;
    return fabsf((layer->shape == GPURTC_LAYER_DISC ? radius : z) - middle) <= reach;
}
