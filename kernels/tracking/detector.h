/* The detector, which is a constant folded into the kernels, and questions about its geometry. */
#ifndef TRACKING_DETECTOR_H
#define TRACKING_DETECTOR_H

#include <gpurtc/kalman.h>

#include "cuts.h"
#include "types.h"

GPURTC_CONSTANT(struct tracking_setup, folded_setup);

/* Every kernel is also handed the setup in memory, to measure what folding it gains. */
#ifdef TRACKING_UNSPECIALISED
#define SETUP_SPACE GPURTC_GLOBAL const
#define CHOOSE_SETUP(in_memory) (in_memory)
#else
#define SETUP_SPACE GPURTC_FOLDED
#define CHOOSE_SETUP(in_memory) (&folded_setup)
#endif

#define ROOT_TWO_PI 2.5066283f

#define INPUT(type) GPURTC_GLOBAL const type *GPURTC_RESTRICT
#define OUTPUT(type) GPURTC_GLOBAL type *GPURTC_RESTRICT

typedef SETUP_SPACE struct tracking_setup *setup_pointer;
typedef SETUP_SPACE struct tracking_layer *layer_pointer;
typedef SETUP_SPACE struct tracking_pass *pass_pointer;

GPURTC_FUNCTION float input_value(GPURTC_GLOBAL const float *input,
                                  const struct tracking_event *event, uint32_t array, uint32_t hit)
{
    return input[array * event->hit_stride + hit];
}

GPURTC_FUNCTION struct tracking_hit input_hit(GPURTC_GLOBAL const float *input,
                                              const struct tracking_event *event, uint32_t hit)
{
    struct tracking_hit point = {input_value(input, event, INPUT_X, hit),
                                 input_value(input, event, INPUT_Y, hit),
                                 input_value(input, event, INPUT_Z, hit), hit};
    return point;
}

/* Tagged with its layer too. */
GPURTC_FUNCTION struct tracking_hit layered_hit(setup_pointer setup,
                                                GPURTC_GLOBAL const float *input,
                                                const struct tracking_event *event, uint32_t index)
{
    struct tracking_hit hit = input_hit(input, event, index);
    uint32_t given = gpurtc_float_to_bits(input_value(input, event, INPUT_LAYER, index));
    hit.tag |= (uint32_t)setup->sorted_layer[given % MAX_LAYERS] << TAG_SHIFT;
    return hit;
}

GPURTC_FUNCTION uint32_t lesser(uint32_t a, uint32_t b)
{
    return a < b ? a : b;
}

/* By the bits, since fast math lets a compiler assume that every float is finite. */
GPURTC_FUNCTION bool is_within(float value, float limit)
{
    return (gpurtc_float_to_bits(value) & 0x7fffffffu) <= gpurtc_float_to_bits(limit);
}

GPURTC_FUNCTION float radius_of(float x, float y)
{
    return sqrtf(x * x + y * y);
}

GPURTC_FUNCTION float along_of(layer_pointer layer, float radius, float z)
{
    return layer->is_disc ? radius : z;
}

/* How far inside the layer's nearer edge a point is; negative outside. */
GPURTC_FUNCTION float margin_of(layer_pointer layer, float along)
{
    return fminf(along - layer->along_min, layer->along_max - along);
}

/* Likewise, for a layer of any shape. */
GPURTC_FUNCTION float margin_at(layer_pointer layer, float x, float y, float z)
{
    if (layer->is_plane)
        return fminf(margin_of(layer, x), margin_of(layer, y));
    return margin_of(layer, along_of(layer, radius_of(x, y), z));
}

/* Bounded again as an integer, since fast math may let not-a-number through the clamp. */
GPURTC_FUNCTION uint32_t bin_of(float value, uint32_t last)
{
    return lesser((uint32_t)gpurtc_clamp(value, 0.0f, (float)last), last);
}

GPURTC_FUNCTION uint32_t row_of(layer_pointer layer, float along)
{
    return bin_of((along - layer->along_min) * layer->rows_per_mm, GRID_ROWS - 1u);
}

GPURTC_FUNCTION uint32_t stretch_of(layer_pointer layer, float along)
{
    return row_of(layer, along) / (GRID_ROWS / STRETCHES);
}

GPURTC_FUNCTION float along_of_hit(layer_pointer layer, struct tracking_hit hit)
{
    return along_of(layer, radius_of(hit.x, hit.y), hit.z);
}

/* Of free hits, per mm^2. */
GPURTC_FUNCTION float density_at(GPURTC_GLOBAL const struct tracking_layer_index *index,
                                 layer_pointer layer, float along)
{
    struct tracking_density density = index->densities[stretch_of(layer, along)];
    float sum = density.parts[0];
    GPURTC_UNROLL
    for (int sector = 1; sector < GRID_SECTORS; sector++)
        sum += density.parts[sector];
    return sum;
}

/* Counted from three half-turns back, so that a window's edges need no sign; wrap before use. */
GPURTC_FUNCTION uint32_t unwrapped_column_of(float phi)
{
    float column = (phi + 3.0f * GPURTC_PI) * (GRID_COLUMNS / (2.0f * GPURTC_PI));
    return bin_of(column, 3u * GRID_COLUMNS);
}

/* A rectangle of cells. Each column's hits are contiguous. */
struct window {
    uint32_t first_column, last_column, first_row, last_row;
};

GPURTC_FUNCTION struct window window_of(layer_pointer layer, float phi, float half_phi,
                                        float along_low, float along_high)
{
    float reach = fminf(half_phi, MAX_WINDOW_PHI);
    struct window window = {unwrapped_column_of(phi - reach), unwrapped_column_of(phi + reach),
                            row_of(layer, along_low), row_of(layer, along_high)};
    return window;
}

/* For the line search, the cells within `reach` of a point. The grid is square. */
GPURTC_FUNCTION struct window flat_window_of(layer_pointer layer, float x, float y, float reach_x,
                                             float reach_y)
{
    float corner = layer->is_plane ? layer->along_min : -layer->along_max;
    float columns_per_mm = layer->rows_per_mm * ((float)GRID_COLUMNS / GRID_ROWS);
    struct window window = {bin_of((x - reach_x - corner) * columns_per_mm, GRID_COLUMNS - 1u),
                            bin_of((x + reach_x - corner) * columns_per_mm, GRID_COLUMNS - 1u),
                            bin_of((y - reach_y - corner) * layer->rows_per_mm, GRID_ROWS - 1u),
                            bin_of((y + reach_y - corner) * layer->rows_per_mm, GRID_ROWS - 1u)};
    return window;
}

struct span {
    uint32_t begin, end;
};

/* This thread's contiguous share of `count` things. */
GPURTC_FUNCTION struct span share_of(uint32_t count)
{
    uint32_t each = (count + gpurtc_block_size() - 1u) / gpurtc_block_size();
    uint32_t begin = lesser(gpurtc_thread_index() * each, count);
    struct span share = {begin, lesser(begin + each, count)};
    return share;
}

/* Among the layer's hits. The cell after the last gives their end. */
GPURTC_FUNCTION uint32_t cell_start(GPURTC_GLOBAL const struct tracking_layer_index *index,
                                    uint32_t cell)
{
    return index->cell_starts[cell / 4u].values[cell % 4u];
}

GPURTC_FUNCTION struct span free_hits_in(GPURTC_GLOBAL const struct tracking_layer_index *index,
                                         const struct window *window, uint32_t column)
{
    uint32_t cell = column % GRID_COLUMNS * GRID_ROWS;
    cell += cell / SECTOR_CELLS;
    struct span span = {index->free_cell_start[cell + window->first_row],
                        index->free_cell_start[cell + window->last_row + 1]};
    return span;
}

GPURTC_FUNCTION float arc_to_layer(const gpurtc_helix *helix, float curvature, layer_pointer layer)
{
    return layer->is_disc ? gpurtc_arc_to_plane(helix, layer->position)
                          : gpurtc_arc_to_cylinder(helix, curvature, layer->position);
}

/* How fast a helix passes through a layer, in mm of depth per mm of arc. Never zero. */
GPURTC_FUNCTION float depth_rate(layer_pointer layer, gpurtc_heading heading, float slope)
{
    float rate = layer->is_disc ? slope : heading.outward;
    return copysignf(fmaxf(fabsf(rate), MIN_DEPTH_RATE), rate);
}

/* Radiation lengths along the path through a layer. */
GPURTC_FUNCTION float thickness_crossed(layer_pointer layer, gpurtc_heading heading, float slope)
{
    return layer->material * sqrtf(1.0f + slope * slope) / fabsf(depth_rate(layer, heading, slope));
}

/* The cells in which a layer may hold the hit of a helix whose point is in or near that layer, when
 * it may miss by `reach_offset` and `reach_z`. */
GPURTC_FUNCTION struct window window_around(layer_pointer layer, const gpurtc_helix *helix,
                                            gpurtc_heading heading, float reach_offset,
                                            float reach_z)
{
    float per_depth = 1.0f / depth_rate(layer, heading, helix->slope);
    float outward = fabsf(heading.outward);
    float sideways = fabsf(heading.sideways);
    float to_middle = (layer->position - (layer->is_disc ? helix->z : heading.radius)) * per_depth;
    float miss_in_depth = layer->is_disc ? reach_z : reach_offset * sideways;
    float reach_arc = (layer->half_thickness + miss_in_depth) * fabsf(per_depth);
    float reach_rphi = reach_offset * outward + reach_arc * sideways;
    float along = layer->is_disc ? heading.radius + to_middle * heading.outward
                                 : helix->z + to_middle * helix->slope;
    float reach_along = layer->is_disc ? reach_offset * sideways + reach_arc * outward
                                       : reach_z + reach_arc * fabsf(helix->slope);
    float per_radius = 1.0f / heading.radius;
    float phi = gpurtc_atan2(helix->y, helix->x) + to_middle * heading.sideways * per_radius;
    return window_of(layer, phi, reach_rphi * per_radius, along - reach_along, along + reach_along);
}

/* The residual of a hit that is a short `arc` ahead of the helix's point. */
GPURTC_FUNCTION gpurtc_residual residual_nearby(const gpurtc_helix *helix, float curvature,
                                                struct tracking_hit hit, float *arc)
{
    gpurtc_residual residual = gpurtc_residual_of(helix, hit.x, hit.y, hit.z);
    float ahead = (hit.x - helix->x) * helix->cos_phi + (hit.y - helix->y) * helix->sin_phi;
    *arc = ahead * (1.0f + curvature * residual.offset);
    residual.offset -= 0.5f * curvature * ahead * ahead;
    residual.z -= *arc * helix->slope;
    return residual;
}

/* The arc to where a helix meets a long strip on a disc. That is at its z, since its centre may
 * be far from the track. `nearest` is the arc to the closest approach. */
GPURTC_FUNCTION float arc_to_disc_hit(const gpurtc_helix *helix, struct tracking_hit hit,
                                      float nearest)
{
    return gpurtc_clamp(gpurtc_arc_to_plane(helix, hit.z), nearest - MAX_STRIP_REACH,
                        nearest + MAX_STRIP_REACH);
}

/* The arc over a chord, from the series of the arcsine. */
GPURTC_FUNCTION float arc_over(float chord, float curvature)
{
    float sine2 = fminf(gpurtc_square(0.5f * curvature * chord), 1.0f);
    return chord * (1.0f + sine2 * (1.0f / 6.0f + sine2 * (0.075f + sine2 * 0.07f)));
}

/* The curvature of the circle through three points. */
GPURTC_FUNCTION float curvature_through(struct tracking_hit a, struct tracking_hit b,
                                        struct tracking_hit c)
{
    float cross = (b.x - a.x) * (c.y - b.y) - (b.y - a.y) * (c.x - b.x);
    float chords = radius_of(b.x - a.x, b.y - a.y) * radius_of(c.x - b.x, c.y - b.y) *
                   radius_of(c.x - a.x, c.y - a.y);
    float curvature = 2.0f * cross / fmaxf(chords, 1e-6f);
    return fabsf(curvature) < 1e-10f ? 1e-10f : curvature;
}

/* The helix at `from` that passes through `to`, which is later on the track if `direction` is 1 and
 * earlier if it is -1. Leaves q/pT at 0. */
GPURTC_FUNCTION gpurtc_helix helix_between(struct tracking_hit from, struct tracking_hit to,
                                           float curvature, float direction)
{
    float chord = fmaxf(radius_of(to.x - from.x, to.y - from.y), 1e-3f);
    float chord_x = direction * (to.x - from.x) / chord;
    float chord_y = direction * (to.y - from.y) / chord;
    float sine = gpurtc_clamp(-0.5f * direction * curvature * chord, -1.0f, 1.0f);
    float cosine = sqrtf(1.0f - sine * sine);
    gpurtc_helix helix = {from.x,
                          from.y,
                          from.z,
                          cosine * chord_x - sine * chord_y,
                          cosine * chord_y + sine * chord_x,
                          direction * (to.z - from.z) / arc_over(chord, curvature),
                          0.0f};
    return helix;
}

/* True if the pass's tracks come so near the beam line that it serves as a first point. */
GPURTC_FUNCTION bool is_constrained(pass_pointer pass)
{
    return pass->max_d0 <= MAX_CONSTRAINED_D0;
}

GPURTC_FUNCTION bool is_row_pass(setup_pointer setup, pass_pointer pass)
{
#ifdef TRACKING_ROWS
    return !setup->has_beam_passes || pass->seed_spacing != 0;
#else
    return false;
#endif
}

GPURTC_FUNCTION struct tracking_hit beam_point(const struct tracking_event *event)
{
    struct tracking_hit beam = {event->beam_x, event->beam_y, event->beam_z, 0};
    return beam;
}

/* True once this run's result cannot be used, so that the later kernels can skip their work. */
GPURTC_FUNCTION bool is_abandoned(GPURTC_GLOBAL const struct tracking_counts *counts)
{
    return (counts->bad_hit | counts->too_dense | counts->overflow) != 0;
}

#endif
