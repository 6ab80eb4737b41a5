#include "setup.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "field.h"
#include "geometry.h"

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

#define PION_MASS 0.13957f
#define PROTON_MASS 0.93827f
#define USUAL_MOMENTUM 1.0f
#define USUAL_EFFICIENCY 0.98f
#define MIN_INEFFICIENCY 0.002

/* Long, radial tracks go first, from a few rows. Later passes meet few hits, and try more. The last
 * is for tracks that soon leave through the end. */
static const struct tracking_pass row_passes[] = {
    {.min_pt = 0.2f, .max_tangent = 0.7f, .seed_spacing = 32, .min_layers = 40, .min_quality = 80},
    {.min_pt = 0.1f, .max_tangent = 1.5f, .seed_spacing = 12, .min_layers = 20, .min_quality = 40},
    {.min_pt = 0.07f, .max_tangent = 3.5f, .seed_spacing = 4, .min_layers = 10, .min_quality = 25},
    {.min_pt = 0.15f, .max_tangent = 0.4f, .seed_spacing = 1, .min_layers = 5, .min_quality = 12},
};

/* A test beam, then a divergent one, then tracks from a collision; then those with holes.
 * The last is for a beam so dense that even its tracks are barely better than chance. */
static const struct tracking_pass line_passes[] = {
    {.max_tangent = 0.003f, .min_seed_quality = 0, .min_layers = 5, .min_quality = 8},
    {.max_tangent = 0.03f,
     .min_seed_quality = -1,
     .seed_gaps = 1,
     .min_layers = 5,
     .min_quality = 8},
    {.max_tangent = 0.5f,
     .min_seed_quality = -3,
     .seed_gaps = 1,
     .min_layers = 4,
     .min_quality = 5},
    {.max_tangent = 0.03f,
     .min_seed_quality = -1,
     .seed_gaps = 3,
     .min_layers = 3,
     .min_quality = 1},
    {.max_tangent = 1, .min_seed_quality = -3, .seed_gaps = 3, .min_layers = 3, .min_quality = 0},
    {.max_tangent = 0.003f, .min_seed_quality = -4, .min_layers = 5, .min_quality = 0},
};

/* Room for each layer that a track can cross, and for overlaps in half of them. */
static const uint32_t track_lengths[] = {SHORT_CANDIDATE_HITS, 64, MAX_LAYERS};

/* Rounded, so that the cache key does not depend on the last bit of the host's logarithm. */
static float hole_score(float efficiency)
{
    double inefficiency = 1.0 - (efficiency > 0 ? efficiency : USUAL_EFFICIENCY);
    return (float)(round(64 * log(fmax(inefficiency, MIN_INEFFICIENCY))) / 64);
}

static struct tracking_layer convert_layer(const gpurtc_layer *layer, size_t index,
                                           bool is_for_lines)
{
    bool is_gridded_square = is_for_lines && layer->shape == GPURTC_LAYER_DISC;
    float grid_min = is_gridded_square ? -layer->along_max : layer->along_min;
    return (struct tracking_layer){
        .is_disc = layer->shape != GPURTC_LAYER_CYLINDER,
        .is_plane = layer->shape == GPURTC_LAYER_PLANE,
        .index = (uint8_t)index,
        .position = layer->position,
        .along_min = layer->along_min,
        .along_max = layer->along_max,
        .half_thickness = layer->half_thickness,
        .resolution_rphi = layer->resolution_rphi,
        .resolution_along = layer->resolution_along,
        .material = layer->material,
        .hole_score = hole_score(layer->efficiency),
        .rows_per_mm = GRID_ROWS / (layer->along_max - grid_min),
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

static uint8_t steps_to_wider(const struct tracking_setup *setup, int from, int step, bool at_max)
{
    const struct tracking_layer *own = &setup->layers[from];
    int steps = 1;
    for (int i = from + step; i >= 0 && i < (int)setup->layer_count && steps < UINT8_MAX;
         i += step) {
        const struct tracking_layer *other = &setup->layers[i];
        bool is_wider =
            at_max ? other->along_max > own->along_max : other->along_min < own->along_min;
        if (is_wider || other->is_disc != own->is_disc)
            break;
        steps++;
    }
    return (uint8_t)steps;
}

static void link_wider_layers(struct tracking_setup *setup)
{
    for (int i = 0; i < (int)setup->layer_count; i++)
        for (int up = 0; up < 2; up++)
            for (int at_max = 0; at_max < 2; at_max++)
                setup->layers[i].to_wider[up][at_max] =
                    steps_to_wider(setup, i, up ? 1 : -1, at_max);
}

/* Returns how many are rows. */
static size_t set_layers(const gpurtc_detector *detector, bool is_for_lines,
                         struct tracking_setup *setup)
{
    bool is_row[MAX_LAYERS];
    size_t rows = geometry_find_rows(detector, is_row);
    setup->layer_count = (uint32_t)detector->layer_count;
    for (size_t i = 0; i < detector->layer_count; i++) {
        setup->layers[i] = convert_layer(&detector->layers[i], i, is_for_lines);
        setup->layers[i].is_row = is_row[i];
    }
    qsort(setup->layers, setup->layer_count, sizeof setup->layers[0], compare_layers);
    for (uint32_t i = 0; i < setup->layer_count; i++) {
        const struct tracking_layer *layer = &setup->layers[i];
        setup->sorted_layer[layer->index] = (uint8_t)i;
        setup->cylinder_count += !layer->is_disc;
        setup->outer_radius =
            fmaxf(setup->outer_radius, layer->is_disc ? layer->along_max : layer->position);
    }
    link_wider_layers(setup);
    return rows;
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

static uint32_t lesser(size_t a, size_t b)
{
    return (uint32_t)(a < b ? a : b);
}

/* With few layers a track cannot have as many hits, nor score as much, as a pass asks. */
static uint32_t add_own_passes(const struct tracking_pass *passes, size_t count, size_t layers,
                               struct tracking_setup *setup)
{
    for (size_t i = 0; i < count; i++) {
        struct tracking_pass *pass = &setup->passes[i];
        *pass = passes[i];
        pass->min_layers = lesser(passes[i].min_layers, layers < 3 ? 3 : layers);
        pass->min_quality *= (float)(pass->min_layers - 2) / (float)(passes[i].min_layers - 2);
        pass->seed_spacing = lesser(pass->seed_spacing, pass->min_layers);
    }
    return (uint32_t)count;
}

static void set_passes(const gpurtc_detector *detector, size_t rows, struct tracking_setup *setup,
                       struct tracking_plan *plan)
{
    if (plan->is_for_lines) {
        plan->pass_count =
            add_own_passes(line_passes, COUNT(line_passes), detector->layer_count, setup);
        return;
    }
    const gpurtc_detector *source =
        detector->pass_count > 0 ? detector : gpurtc_detector_builtin(0);
    setup->has_beam_passes = rows == 0 || detector->layer_count >= rows + 3;
    size_t beam_passes = setup->has_beam_passes ? source->pass_count : 0;
    if (rows > 0)
        plan->row_pass_count = add_own_passes(
            row_passes, lesser(COUNT(row_passes), MAX_PASSES - beam_passes), rows / 2, setup);
    plan->pass_count = plan->row_pass_count;
    for (size_t i = 0; i < beam_passes; i++)
        setup->passes[plan->pass_count++] = convert_pass(&source->passes[i]);
}

static uint32_t candidate_hits_for(const gpurtc_detector *detector, bool is_for_lines)
{
    uint32_t crossed = geometry_most_crossed(detector, detector->beam_spot.z);
    size_t wanted = is_for_lines ? detector->layer_count : crossed + crossed / 2;
    size_t choice = 0;
    while (choice + 1 < COUNT(track_lengths) && track_lengths[choice] < wanted)
        choice++;
    return track_lengths[choice];
}

struct tracking_plan tracking_setup_make(const gpurtc_detector *detector,
                                         struct tracking_setup *setup)
{
    struct tracking_plan plan = {.is_for_lines = geometry_is_for_lines(detector)};
    memset(setup, 0, sizeof *setup);
    setup->particle_mass = detector->particle_mass > 0 ? detector->particle_mass : PION_MASS;
    setup->energy_loss = detector->energy_loss;
    setup->momentum = detector->momentum > 0 ? detector->momentum : USUAL_MOMENTUM;
    setup->sector_count = detector->sector_count;
    setup->sector_gap = detector->sector_gap;
    size_t rows = set_layers(detector, plan.is_for_lines, setup);
    field_describe(detector, setup);
    if (detector->particle_mass == 0 && setup->field_kind != FIELD_NONE)
        setup->heavy_mass = PROTON_MASS;

    bool is_short = geometry_has_first_limits(detector);
    plan.candidate_hits =
        is_short ? SHORT_CANDIDATE_HITS : candidate_hits_for(detector, plan.is_for_lines);
    set_passes(detector, is_short ? 0 : rows, setup, &plan);
    return plan;
}
