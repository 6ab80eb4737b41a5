#include "memory.h"

#include "field.h"
#include "tracker.h"

_Static_assert(offsetof(struct tracking_candidate, hits) % 8 == 0,
               "a candidate has no padding at its end");

struct need {
    size_t device_bytes, host_bytes;
};

static struct need on_device(size_t bytes)
{
    return (struct need){bytes, 0};
}

static struct need on_both(size_t bytes)
{
    return (struct need){bytes, bytes};
}

size_t memory_candidate_size(const gpurtc_tracker *tracker)
{
    return offsetof(struct tracking_candidate, hits) +
           tracker->plan.candidate_hits * sizeof(uint32_t);
}

static struct need need_of(const gpurtc_tracker *tracker, enum array array,
                           struct capacity capacity)
{
    size_t hits = capacity.hits, tracks = capacity.tracks;
    size_t layers = tracker->setup.layer_count;
    switch (array) {
    case SETUP:
        return on_device(sizeof(struct tracking_setup));
    case FIELD:
        return on_device(field_node_count(&tracker->setup) * sizeof(struct tracking_field_node));
    case EVENT:
        return on_both(sizeof(struct tracking_event));
    case INPUT:
        return on_device(hits * INPUT_ARRAYS * sizeof(float));
    case TALLY:
        return (struct need){offsetof(struct tracking_tally, cell_hits) +
                                 layers * sizeof(uint32_t[GRID_CELLS]),
                             sizeof(struct tracking_counts)};
    case INDICES:
        return on_device(layers * sizeof(struct tracking_layer_index));
    case SORTED_HITS:
    case FREE_HITS:
        return on_device(hits * sizeof(struct tracking_hit));
    case BIDS:
        return on_device(hits * sizeof(uint64_t));
    case SEEDS:
        return on_device(capacity.seeds * sizeof(struct tracking_seed));
    case ORDER:
        return on_device(capacity.seeds * sizeof(uint32_t));
    case CANDIDATES:
        return on_device(capacity.candidates * memory_candidate_size(tracker));
    case WINNERS:
        return on_device(tracks * memory_candidate_size(tracker));
    case ENDS:
        return on_device((tracker->plan.row_pass_count > 0 ? 2 * tracks : 1) *
                         sizeof(struct tracking_end));
    case FITS:
        return on_device(tracks * sizeof(struct tracking_fit));
    case LEADS:
        return on_device((hits / 32 + 1) * sizeof(struct tracking_leads));
    case TRACKS:
        return on_both(tracks * sizeof(struct tracking_track));
    case TRACK_HITS:
    case TRACK_OF_HIT:
        return on_both(hits * sizeof(uint32_t));
    case FLAGS:
        return on_both(hits + tracks);
    case LINES:
        return tracker->plan.is_for_lines ? on_both(tracks * sizeof(struct tracking_line))
                                          : on_device(sizeof(struct tracking_line));
    default:
        return on_device(hits * sizeof(uint32_t));
    }
}

static void release_array(struct memory *memory, gpurtc_device *device, enum array array)
{
    gpurtc_buffer_destroy(memory->device[array]);
    if (memory->host[array])
        gpurtc_pinned_free(device, memory->host[array]);
    memory->device[array] = NULL;
    memory->host[array] = NULL;
}

static gpurtc_status reserve_array(struct memory *memory, gpurtc_device *device, enum array array,
                                   struct need need, gpurtc_error **error)
{
    if (memory->device[array] && gpurtc_buffer_size(memory->device[array]) >= need.device_bytes)
        return GPURTC_OK;
    release_array(memory, device, array);
    gpurtc_status status =
        gpurtc_buffer_create(device, need.device_bytes, NULL, &memory->device[array], error);
    if (status || need.host_bytes == 0)
        return status;
    return gpurtc_pinned_allocate(device, need.host_bytes, &memory->host[array], error);
}

gpurtc_status memory_reserve(struct memory *memory, const gpurtc_tracker *tracker,
                             struct capacity capacity, gpurtc_error **error)
{
    gpurtc_status status = GPURTC_OK;
    memory->capacity = capacity;
    for (enum array array = SETUP; !status && array < ARRAY_COUNT; array++)
        status =
            reserve_array(memory, tracker->device, array, need_of(tracker, array, capacity), error);
    if (status)
        memory_release(memory, tracker->device);
    return status;
}

void memory_release(struct memory *memory, gpurtc_device *device)
{
    for (enum array array = SETUP; array < ARRAY_COUNT; array++)
        release_array(memory, device, array);
    memory->capacity = (struct capacity){0};
}

size_t memory_device_bytes(const struct memory *memory)
{
    size_t bytes = 0;
    for (enum array array = SETUP; array < ARRAY_COUNT; array++)
        bytes += memory->device[array] ? gpurtc_buffer_size(memory->device[array]) : 0;
    return bytes;
}
