/* Works out, from the geometry and this event's beam spot, which layers seeds are made from. */
#include "detector.h"
#include "layer_list.h"

/* Lines tried for each stretch of a layer: from five places in the beam spot to both its ends. */
#define ROUTE_ORIGINS 5
#define ROUTE_LINES (2 * ROUTE_ORIGINS)

/* The two crossings nearest to a hit on one side of it. */
struct neighbours {
    float distance[2];
    uint32_t layer[2]; /* MAX_LAYERS for none */
};

GPURTC_FUNCTION void consider(struct neighbours *found, float distance, uint32_t layer)
{
    bool is_first = distance < found->distance[0];
    bool is_second = distance < found->distance[1];
    found->layer[1] = is_first ? found->layer[0] : is_second ? layer : found->layer[1];
    found->distance[1] = is_first ? found->distance[0] : fminf(distance, found->distance[1]);
    found->layer[0] = is_first ? layer : found->layer[0];
    found->distance[0] = fminf(distance, found->distance[0]);
}

GPURTC_FUNCTION uint64_t list_of(const struct neighbours *found, uint32_t gaps)
{
    return found->layer[gaps] < MAX_LAYERS ? list_with(0, found->layer[gaps]) : 0u;
}

/* Follows the line from z0 on the beam through a point of the block's layer, across the layers that
 * `may_cross`. */
GPURTC_FUNCTION struct tracking_route route_of_line(setup_pointer setup,
                                                    GPURTC_LOCAL const uint32_t *may_cross,
                                                    float z0, float radius, float z)
{
    struct neighbours inner = {{GPURTC_NO_ARC, GPURTC_NO_ARC}, {MAX_LAYERS, MAX_LAYERS}};
    struct neighbours outer = inner;
    float per_radius = 1.0f / fmaxf(radius, 1e-3f);
    float per_z = fabsf(z - z0) > 1e-3f ? 1.0f / (z - z0) : 0.0f;
    uint32_t depth = 1;
    for (uint32_t other = 0; other < setup->layer_count; other++) {
        layer_pointer layer = &setup->layers[other];
        float way = layer->is_disc ? (layer->position - z0) * per_z : layer->position * per_radius;
        float along = along_of(layer, way * radius, z0 + way * (z - z0));
        bool is_crossed =
            (may_cross[other] != 0) & (way > 0.0f) & (margin_of(layer, along) >= 0.0f);
        bool is_inner = is_crossed & (way < 1.0f);
        consider(&inner, is_inner ? 1.0f - way : GPURTC_NO_ARC, other);
        consider(&outer, (is_crossed & !is_inner) ? way - 1.0f : GPURTC_NO_ARC, other);
        depth += is_inner ? 1u : 0u;
    }
    struct tracking_route route = {{list_of(&inner, 0), list_of(&inner, 1)},
                                   {list_of(&outer, 0), list_of(&outer, 1)},
                                   1u << lesser(depth, 31u),
                                   0};
    return route;
}

/* Merges a stretch's lines on one side of its layer. */
GPURTC_FUNCTION void merge_lines(GPURTC_LOCAL const struct tracking_route *lines, bool is_outer,
                                 GPURTC_GLOBAL struct tracking_route *route)
{
    uint64_t nearest = 0, second = 0;
    uint32_t depths = 0;
    for (uint32_t line = 0; line < ROUTE_LINES; line++) {
        GPURTC_LOCAL const uint64_t *lists = is_outer ? lines[line].outer : lines[line].inner;
        nearest = list_union(nearest, lists[0]);
        second = list_union(second, lists[1]);
        depths |= lines[line].depths;
    }
    GPURTC_GLOBAL uint64_t *merged = is_outer ? route->outer : route->inner;
    merged[0] = nearest;
    merged[1] = list_without(second, nearest);
    if (is_outer)
        route->depths = depths;
}

/* Writes this thread's part of the key. True if that was another. */
GPURTC_FUNCTION bool replace_key(setup_pointer setup,
                                 GPURTC_GLOBAL const struct tracking_event *event,
                                 GPURTC_LOCAL const uint32_t *may_cross,
                                 GPURTC_GLOBAL struct tracking_routes_key *key)
{
    bool differs = false;
    for (uint32_t i = gpurtc_thread_index(); i < setup->layer_count; i += gpurtc_block_size()) {
        differs |= key->may_cross[i] != may_cross[i];
        key->may_cross[i] = (uint8_t)may_cross[i];
    }
    if (gpurtc_thread_index() != 0)
        return differs;
    uint32_t beam_z = gpurtc_float_to_bits(event->beam_z);
    uint32_t beam_sigma_z = gpurtc_float_to_bits(event->beam_sigma_z);
    differs |= !key->is_mapped || key->beam_z != beam_z || key->beam_sigma_z != beam_sigma_z;
    key->beam_z = beam_z;
    key->beam_sigma_z = beam_sigma_z;
    key->is_mapped = 1;
    return differs;
}

/* One block a layer. The last event's routes are kept if they still hold. A layer with no hits in
 * the whole event is taken to be switched off. */
GPURTC_KERNEL void map_routes(INPUT(struct tracking_setup) setup_in_memory,
                              INPUT(struct tracking_event) event,
                              GPURTC_GLOBAL struct tracking_layer_index *indices)
{
    GPURTC_SHARED struct tracking_route lines[STRETCHES * ROUTE_LINES];
    GPURTC_SHARED uint32_t may_cross[MAX_LAYERS];
    GPURTC_SHARED uint32_t is_stale;
    setup_pointer setup = CHOOSE_SETUP(setup_in_memory);
    uint32_t own = gpurtc_block_index();
    layer_pointer layer = &setup->layers[own];
    for (uint32_t i = gpurtc_thread_index(); i < setup->layer_count; i += gpurtc_block_size())
        may_cross[i] = i != own && indices[i].hit_count != 0 ? 1u : 0u;
    if (gpurtc_thread_index() == 0)
        is_stale = 0;
    gpurtc_barrier();
    GPURTC_GLOBAL struct tracking_routes_key *key = &indices[own].routes_key;
    if (replace_key(setup, event, may_cross, key))
        is_stale = 1;
    gpurtc_barrier();

    uint32_t line_count = is_stale ? STRETCHES * ROUTE_LINES : 0u;
    for (uint32_t line = gpurtc_thread_index(); line < line_count; line += gpurtc_block_size()) {
        uint32_t edge = line / ROUTE_LINES + line % 2u;
        uint32_t origin = line % ROUTE_LINES / 2u;
        float share = gpurtc_clamp((float)edge / STRETCHES, 1e-3f, 1.0f - 1e-3f);
        float along = layer->along_min + share * (layer->along_max - layer->along_min);
        float sigmas = ROUTE_Z0_SIGMAS * ((float)origin * (2.0f / (ROUTE_ORIGINS - 1)) - 1.0f);
        lines[line] = route_of_line(setup, may_cross, event->beam_z + sigmas * event->beam_sigma_z,
                                    layer->is_disc ? along : layer->position,
                                    layer->is_disc ? layer->position : along);
    }
    gpurtc_barrier();

    uint32_t side_count = is_stale ? 2u * STRETCHES : 0u;
    for (uint32_t i = gpurtc_thread_index(); i < side_count; i += gpurtc_block_size())
        merge_lines(&lines[i % STRETCHES * ROUTE_LINES], i >= STRETCHES,
                    &indices[own].routes[i % STRETCHES]);
}
