/* Sorts the hits into each layer's grid.
 *
 * The order of the hits within a cell, and of the layers in memory, depends on scheduling. Nothing
 * later does: every choice between hits breaks its ties by their index in the input. */
#include "hit_errors.h"
#include "team.h"

/* Brings one of the caller's device arrays into the input. One thread an element. */
GPURTC_KERNEL void copy_hits(INPUT(uint32_t) from, OUTPUT(uint32_t) input, uint32_t offset,
                             uint32_t count)
{
    for (uint32_t i = gpurtc_global_index(); i < count; i += gpurtc_global_size())
        input[offset + i] = from[i];
}

GPURTC_FUNCTION bool is_on_layer(layer_pointer layer, struct tracking_hit hit)
{
    if (!is_within(hit.x, MAX_LENGTH) || !is_within(hit.y, MAX_LENGTH) ||
        !is_within(hit.z, MAX_LENGTH))
        return false;
    float radius = radius_of(hit.x, hit.y);
    float depth = (layer->is_disc ? hit.z : radius) - layer->position;
    return fabsf(depth) <= layer->half_thickness + MAX_DISTANCE_FROM_LAYER &&
           margin_at(layer, hit.x, hit.y, hit.z) >= -MAX_DISTANCE_FROM_LAYER;
}

GPURTC_FUNCTION void note_error(GPURTC_GLOBAL struct tracking_errors *errors, float resolution,
                                float error)
{
    if (error > resolution) {
        uint32_t bits = gpurtc_float_to_bits(error);
        if (gpurtc_atomic_max(&errors->largest, bits) == 0)
            errors->resolution = gpurtc_float_to_bits(resolution);
        gpurtc_atomic_add64(&errors->excess, bits - gpurtc_float_to_bits(resolution));
    }
}

GPURTC_FUNCTION bool is_error(float value)
{
    return is_within(value, MAX_LENGTH) && value >= 0.0f;
}

/* Notes how far a hit's errors reach across and along its layer. False if they are not valid. */
GPURTC_FUNCTION bool note_errors(GPURTC_GLOBAL const float *input,
                                 const struct tracking_event *event, layer_pointer layer,
                                 uint32_t hit, GPURTC_GLOBAL struct tracking_errors *rphi,
                                 GPURTC_GLOBAL struct tracking_errors *along)
{
    if (event->has_errors && !(is_error(input_value(input, event, INPUT_ERROR_RPHI, hit)) &&
                               is_error(input_value(input, event, INPUT_ERROR_ALONG, hit))))
        return false;
    if (event->has_angles &&
        !is_within(input_value(input, event, INPUT_ERROR_ANGLE, hit), MAX_ERROR_ANGLE))
        return false;
    struct resolution reach = resolution_of(input, event, layer, hit);
    if (event->has_angles) {
        struct error_axes axes = error_axes_of(input, event, layer, hit);
        reach.rphi = radius_of(axes.across[0], axes.along[0]);
        reach.along = radius_of(axes.across[1], axes.along[1]);
    }
    note_error(rphi, layer->resolution_rphi, reach.rphi);
    note_error(along, layer->resolution_along, reach.along);
    return true;
}

GPURTC_FUNCTION uint32_t cell_of(layer_pointer layer, struct tracking_hit hit)
{
#ifdef TRACKING_LINES
    struct window cell = flat_window_of(layer, hit.x, hit.y, 0.0f, 0.0f);
    return cell.first_column * GRID_ROWS + cell.first_row;
#else
    uint32_t column = unwrapped_column_of(gpurtc_atan2(hit.y, hit.x)) % GRID_COLUMNS;
    return column * GRID_ROWS + row_of(layer, along_of_hit(layer, hit));
#endif
}

/* Windows sized for a rare large error would be too wide to tell any hit from chance. The mean of
 * floats' bits is close to their geometric mean, and exact in any order. */
GPURTC_FUNCTION void settle_errors(GPURTC_GLOBAL struct tracking_errors *errors, uint32_t hit_count)
{
    if (errors->largest == 0)
        return;
    float mean =
        gpurtc_float_from_bits(errors->resolution + (uint32_t)(errors->excess / hit_count));
    errors->searched = lesser(errors->largest, gpurtc_float_to_bits(MAX_ERROR_RATIO * mean));
}

/* One thread a hit. `places` gets its layer and cell, and `ranks` its place in that cell. */
GPURTC_KERNEL void count_hits(INPUT(struct tracking_setup) setup_in_memory,
                              INPUT(struct tracking_event) event_in_memory, INPUT(float) input,
                              OUTPUT(struct tracking_tally) tally, OUTPUT(uint32_t) places,
                              OUTPUT(uint32_t) ranks)
{
    setup_pointer setup = CHOOSE_SETUP(setup_in_memory);
    struct tracking_event event = *event_in_memory;
    for (uint32_t i = gpurtc_global_index(); i < event.hit_count; i += gpurtc_global_size()) {
        struct tracking_hit hit = input_hit(input, &event, i);
        uint32_t given = gpurtc_float_to_bits(input_value(input, &event, INPUT_LAYER, i));
        uint32_t sorted = setup->sorted_layer[given % MAX_LAYERS];
        layer_pointer layer = &setup->layers[sorted];
        bool good = given < setup->layer_count && is_on_layer(layer, hit);
        if (good && (event.has_errors || event.has_angles))
            good = note_errors(input, &event, layer, i, &tally->errors_rphi[sorted],
                               &tally->errors_along[sorted]);
        if (!good)
            gpurtc_atomic_max(&tally->counts.bad_hit, ~i);

        uint32_t cell = cell_of(layer, hit);
        places[i] = sorted * GRID_CELLS + cell;
        ranks[i] = gpurtc_atomic_add(&tally->cell_hits[sorted][cell / 4u].values[cell % 4u], 1u);
        if (ranks[i] == MAX_HITS_IN_CELL)
            gpurtc_atomic_max(&tally->counts.too_dense, layer->index + 1u);
    }
}

GPURTC_FUNCTION uint32_t sum_of(struct tracking_cells cells)
{
    return cells.values[0] + cells.values[1] + cells.values[2] + cells.values[3];
}

/* One block a layer. */
GPURTC_KERNEL void scan_cells(OUTPUT(struct tracking_tally) tally,
                              OUTPUT(struct tracking_layer_index) indices)
{
    GPURTC_SHARED uint32_t scratch[GPURTC_MAX_BLOCK_SIZE];
    GPURTC_GLOBAL struct tracking_layer_index *index = &indices[gpurtc_block_index()];
    GPURTC_GLOBAL const struct tracking_cells *counts = tally->cell_hits[gpurtc_block_index()];
    struct span share = share_of(GRID_CELLS / 4u);
    uint32_t mine = 0;
    for (uint32_t i = share.begin; i < share.end; i++)
        mine += sum_of(counts[i]);
    uint32_t total;
    uint32_t start = block_scan(mine, scratch, &total);
    for (uint32_t i = share.begin; i < share.end; i++) {
        struct tracking_cells cells = counts[i];
        struct tracking_cells starts;
        GPURTC_UNROLL
        for (int k = 0; k < 4; k++) {
            starts.values[k] = start;
            start += cells.values[k];
        }
        index->cell_starts[i] = starts;
    }
    if (gpurtc_thread_index() == 0) {
        index->cell_starts[GRID_CELLS / 4].values[0] = total;
        index->hit_count = total;
        index->first_hit = gpurtc_atomic_add(&tally->counts.placed_hits, total);
        settle_errors(&tally->errors_rphi[gpurtc_block_index()], total);
        settle_errors(&tally->errors_along[gpurtc_block_index()], total);
    }
}

/* One thread a hit. Also clears what later stages keep for each hit. */
GPURTC_KERNEL void place_hits(INPUT(struct tracking_event) event_in_memory, INPUT(float) input,
                              INPUT(struct tracking_layer_index) indices, INPUT(uint32_t) places,
                              INPUT(uint32_t) ranks, OUTPUT(struct tracking_hit) sorted_hits,
                              OUTPUT(uint32_t) owners, OUTPUT(uint64_t) bids,
                              OUTPUT(struct tracking_leads) leads, OUTPUT(uint32_t) track_of_hit)
{
    struct tracking_event event = *event_in_memory;
    for (uint32_t i = gpurtc_global_index(); i < event.hit_count; i += gpurtc_global_size()) {
        uint32_t layer = places[i] / GRID_CELLS;
        struct tracking_hit hit = input_hit(input, &event, i);
        hit.tag |= layer << TAG_SHIFT;
        uint32_t start = cell_start(&indices[layer], places[i] % GRID_CELLS);
        sorted_hits[indices[layer].first_hit + start + ranks[i]] = hit;
        owners[i] = 0;
        bids[i] = 0;
        track_of_hit[i] = 0;
        if (i % 32u == 0) {
            struct tracking_leads none = {0, 0, 0, 0};
            leads[i / 32u] = none;
        }
    }
}
