#include "memory.h"

#include "tracking/types.h"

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

static struct need need_of(enum array array, struct capacity capacity)
{
    size_t hits = capacity.hits;
    switch (array) {
    case SETUP:
        return on_device(sizeof(struct tracking_setup));
    case EVENT:
        return on_both(sizeof(struct tracking_event));
    case INPUT:
        return on_device(hits * INPUT_ARRAYS * sizeof(float));
    case TALLY:
        return (struct need){sizeof(struct tracking_tally), sizeof(struct tracking_counts)};
    case INDICES:
        return on_device(MAX_LAYERS * sizeof(struct tracking_layer_index));
    case SORTED_HITS:
    case FREE_HITS:
        return on_device(hits * sizeof(struct tracking_hit));
    case BIDS:
        return on_device(hits * sizeof(uint64_t));
    case SEEDS:
        return on_device(capacity.seeds * sizeof(struct tracking_seed));
    case CANDIDATES:
        return on_device(capacity.candidates * sizeof(struct tracking_candidate));
    case WINNERS:
        return on_device(capacity.tracks * sizeof(struct tracking_candidate));
    case LEADS:
        return on_device((hits / 32 + 1) * sizeof(struct tracking_leads));
    case TRACKS:
        return on_both(capacity.tracks * sizeof(struct tracking_track));
    case TRACK_HITS:
    case TRACK_OF_HIT:
        return on_both(hits * sizeof(uint32_t));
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

gpurtc_status memory_reserve(struct memory *memory, gpurtc_device *device, struct capacity capacity,
                             gpurtc_error **error)
{
    gpurtc_status status = GPURTC_OK;
    memory->capacity = capacity;
    for (enum array array = SETUP; !status && array < ARRAY_COUNT; array++)
        status = reserve_array(memory, device, array, need_of(array, capacity), error);
    if (status)
        memory_release(memory, device);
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
