/* Runs events: copies the hits in, replays the graph, and grows whatever overflowed. */
#include "lane.h"

#include <stdlib.h>
#include <string.h>

#include "check.h"
#include "field.h"
#include "refusal.h"

#define MIN_HIT_CAPACITY 4096u

_Static_assert(sizeof(gpurtc_track) == sizeof(struct tracking_track) &&
                   offsetof(gpurtc_track, hit_count) == offsetof(struct tracking_track, hit_count),
               "the kernels write the public struct");
_Static_assert(sizeof(gpurtc_line) == sizeof(struct tracking_line), "likewise");

gpurtc_status gpurtc_lane_create(gpurtc_tracker *tracker, gpurtc_lane **lane, gpurtc_error **error)
{
    if (!tracker || !lane)
        return tracking_refuse_null(__func__, error);
    gpurtc_lane *made = calloc(1, sizeof *made);
    if (!made)
        return tracking_out_of_memory(error);
    made->tracker = tracker;
    gpurtc_status status = gpurtc_stream_create(tracker->device, &made->stream, error);
    if (!status)
        status = gpurtc_event_create(tracker->device, &made->loaded, error);
    if (status)
        gpurtc_lane_destroy(made);
    else
        *lane = made;
    return status;
}

void gpurtc_lane_destroy(gpurtc_lane *lane)
{
    if (!lane)
        return;
    if (lane->stream)
        gpurtc_stream_wait(lane->stream, NULL);
    lane->tracker->events_in_flight -= lane->is_submitted;
    gpurtc_event_destroy(lane->loaded);
    gpurtc_graph_destroy(lane->graph);
    memory_release(&lane->memory, lane->tracker->device);
    gpurtc_stream_destroy(lane->stream);
    free(lane);
}

size_t gpurtc_lane_device_memory(const gpurtc_lane *lane)
{
    return lane ? memory_device_bytes(&lane->memory) : 0;
}

static uint32_t larger(uint32_t a, uint32_t b)
{
    return a > b ? a : b;
}

/* With an eighth to spare, so that a slightly larger event allocates nothing. */
static uint32_t grown(uint32_t capacity, uint32_t needed)
{
    return needed > capacity ? needed + needed / 8 : capacity;
}

gpurtc_status lane_clear(gpurtc_lane *lane, enum array array, gpurtc_error **error)
{
    gpurtc_buffer *buffer = lane->memory.device[array];
    return gpurtc_buffer_fill(buffer, 0, 0, gpurtc_buffer_size(buffer), lane->stream, error);
}

static gpurtc_status reserve(gpurtc_lane *lane, struct capacity capacity, gpurtc_error **error)
{
    gpurtc_graph_destroy(lane->graph);
    lane->graph = NULL;
    gpurtc_status status = memory_reserve(&lane->memory, lane->tracker, capacity, error);
    if (status)
        return status;
    /* Results are read back whole, and their unused ends should hold nothing stale. */
    for (enum array array = TRACKS; !status && array < ARRAY_COUNT; array++)
        status = lane_clear(lane, array, error);
    if (!status)
        status = lane_clear(lane, INDICES, error);
    if (!status)
        status = gpurtc_buffer_write(lane->memory.device[SETUP], 0, &lane->tracker->setup,
                                     sizeof lane->tracker->setup, lane->stream, error);
    if (!status)
        status = gpurtc_buffer_write(lane->memory.device[FIELD], 0, lane->tracker->field,
                                     field_node_count(&lane->tracker->setup) *
                                         sizeof *lane->tracker->field,
                                     lane->stream, error);
    if (status) {
        /* Otherwise the next event would take this memory as ready. */
        gpurtc_stream_wait(lane->stream, NULL);
        memory_release(&lane->memory, lane->tracker->device);
    }
    return status;
}

static gpurtc_status reserve_for_hits(gpurtc_lane *lane, size_t hit_count, gpurtc_error **error)
{
    if (lane->is_submitted)
        return gpurtc_error_set(error, GPURTC_ERROR_ARGUMENT, "collect it, or use another lane",
                                "the lane already has an event in flight");
    if (hit_count > GPURTC_TRACKING_MAX_HITS)
        return gpurtc_error_set(error, GPURTC_ERROR_LIMIT, "split it into smaller events",
                                "cannot track an event of %zu hits: the limit is %d", hit_count,
                                GPURTC_TRACKING_MAX_HITS);
    uint32_t count = (uint32_t)hit_count;
    struct capacity capacity = lane->memory.capacity;
    if (capacity.hits >= larger(count, 1))
        return GPURTC_OK;
    capacity.hits = grown(capacity.hits, larger(count, MIN_HIT_CAPACITY));
    /* Longer tracks are fewer, and rows give at most one seed a hit. */
    const struct tracking_plan *plan = &lane->tracker->plan;
    uint32_t length = plan->candidate_hits / SHORT_CANDIDATE_HITS;
    bool has_rows_only = plan->row_pass_count == plan->pass_count;
    capacity.seeds = larger(capacity.seeds, has_rows_only ? capacity.hits / 4 : capacity.hits * 4);
    capacity.candidates = larger(capacity.candidates, capacity.hits / 2 / length);
    capacity.tracks = larger(capacity.tracks, capacity.hits / (length > 4 ? 48 : 12));
    return reserve(lane, capacity, error);
}

static gpurtc_status copy_array(gpurtc_lane *lane, uint32_t array, const void *from, bool on_device,
                                gpurtc_error **error)
{
    if (on_device)
        return stages_copy_hits(lane, array, from, error);
    return gpurtc_buffer_write(lane->memory.device[INPUT],
                               (size_t)array * lane->memory.capacity.hits * sizeof(float), from,
                               lane->event.hit_count * sizeof(float), lane->stream, error);
}

static gpurtc_status send_event(gpurtc_lane *lane, gpurtc_error **error)
{
    struct capacity capacity = lane->memory.capacity;
    lane->event.hit_stride = capacity.hits;
    lane->event.seed_capacity = capacity.seeds;
    lane->event.candidate_capacity = capacity.candidates;
    lane->event.track_capacity = capacity.tracks;
    memcpy(lane->memory.host[EVENT], &lane->event, sizeof lane->event);
    return gpurtc_buffer_write(lane->memory.device[EVENT], 0, lane->memory.host[EVENT],
                               sizeof lane->event, lane->stream, error);
}

/* An event that is alone on the device has its tally cleared while the hits are copied. On a busy
 * device that would hold up the copy, and with it the caller. */
static gpurtc_status load(gpurtc_lane *lane, const gpurtc_hits *hits, bool is_alone,
                          gpurtc_error **error)
{
    gpurtc_status status = tracking_check_hits(hits, error);
    if (!status)
        status = reserve_for_hits(lane, hits->count, error);
    if (status)
        return status;

    const gpurtc_beam_spot *beam = hits->beam_spot ? hits->beam_spot : &lane->tracker->beam_spot;
    const float *angles =
        hits->size >= SIZE_THROUGH(gpurtc_hits, error_angle) ? hits->error_angle : NULL;
    lane->event = (struct tracking_event){
        .hit_count = (uint32_t)hits->count,
        .has_errors = hits->error_rphi != NULL,
        .has_angles = angles != NULL,
        .beam_x = beam->x,
        .beam_y = beam->y,
        .beam_z = beam->z,
        .beam_sigma_xy = beam->sigma_xy,
        .beam_sigma_z = beam->sigma_z,
        .field_scale = hits->field_scale != 0 ? hits->field_scale : 1,
        .most_spacing = is_alone ? MOST_SPACING : 1,
    };
    status = send_event(lane, error);
    if (!status && is_alone)
        status = lane_clear(lane, TALLY, error);
    const void *arrays[INPUT_ARRAYS] = {hits->x,          hits->y,           hits->z, hits->layer,
                                        hits->error_rphi, hits->error_along, angles};
    for (uint32_t i = 0; !status && hits->count > 0 && i < INPUT_ARRAYS; i++)
        if (arrays[i])
            status = copy_array(lane, i, arrays[i], hits->on_device, error);
    if (!status)
        status = gpurtc_event_record(lane->loaded, lane->stream, error);
    return status || is_alone ? status : lane_clear(lane, TALLY, error);
}

gpurtc_status lane_read_results(gpurtc_lane *lane, gpurtc_error **error)
{
    gpurtc_buffer **device = lane->memory.device;
    void **host = lane->memory.host;
    gpurtc_status status = gpurtc_buffer_read(device[TALLY], 0, host[TALLY],
                                              sizeof(struct tracking_counts), lane->stream, error);
    for (enum array array = TRACKS; !status && array < ARRAY_COUNT; array++) {
        bool is_per_hit = array == TRACK_HITS || array == TRACK_OF_HIT;
        size_t size = is_per_hit ? lane->event.hit_count * sizeof(uint32_t)
                                 : gpurtc_buffer_size(device[array]);
        if (host[array] && size > 0)
            status = gpurtc_buffer_read(device[array], 0, host[array], size, lane->stream, error);
    }
    return status;
}

/* The kernels read the event from memory, so one graph serves them all. */
static gpurtc_status record(gpurtc_lane *lane, gpurtc_error **error)
{
    gpurtc_status status = gpurtc_graph_begin(lane->stream, error);
    if (status)
        return status;
    status = stages_walk(lane, stages_launch, error);
    gpurtc_graph *graph = NULL;
    gpurtc_status ended = gpurtc_graph_end(lane->stream, &graph, status ? NULL : error);
    if (status)
        gpurtc_graph_destroy(graph);
    else
        lane->graph = graph;
    return status ? status : ended;
}

static gpurtc_status replay(gpurtc_lane *lane, gpurtc_error **error)
{
    gpurtc_status status = lane->graph ? GPURTC_OK : record(lane, error);
    if (!status)
        status = gpurtc_graph_launch(lane->graph, lane->stream, error);
    return status ? status : lane_read_results(lane, error);
}

gpurtc_status gpurtc_lane_submit(gpurtc_lane *lane, const gpurtc_hits *hits, gpurtc_error **error)
{
    if (!lane)
        return tracking_refuse_null(__func__, error);
    gpurtc_status status = load(lane, hits, lane->tracker->events_in_flight == 0, error);
    if (!status)
        status = replay(lane, error);
    /* The caller's arrays are theirs again on return, also after a failure. */
    if (!status)
        status = gpurtc_event_wait(lane->loaded, error);
    if (status && !lane->is_submitted)
        gpurtc_stream_wait(lane->stream, NULL);
    if (status)
        return status;
    lane->is_submitted = true;
    lane->tracker->events_in_flight++;
    return GPURTC_OK;
}

/* What the last run would have needed. */
static struct capacity capacity_needed(const gpurtc_lane *lane)
{
    const struct tracking_counts *counts = lane->memory.host[TALLY];
    struct capacity capacity = lane->memory.capacity;
    for (uint32_t pass = 0; pass < lane->tracker->plan.pass_count; pass++) {
        capacity.seeds = grown(capacity.seeds, counts->seeds[pass]);
        capacity.candidates = grown(capacity.candidates, counts->candidates[pass]);
    }
    capacity.tracks = grown(capacity.tracks, counts->winners);
    return capacity;
}

/* Each further run gets past at least one more full buffer, so this ends. */
static gpurtc_status run_until_it_fits(gpurtc_lane *lane, gpurtc_error **error)
{
    for (;;) {
        gpurtc_status status = gpurtc_stream_wait(lane->stream, error);
        if (!status)
            status = refusal_of_event(lane, error);
        if (status)
            return status;
        struct capacity needed = capacity_needed(lane);
        if (memcmp(&needed, &lane->memory.capacity, sizeof needed) == 0)
            return GPURTC_OK;
        status = reserve(lane, needed, error);
        if (!status)
            status = send_event(lane, error);
        if (!status)
            status = lane_clear(lane, TALLY, error);
        if (!status)
            status = replay(lane, error);
        if (status)
            return status;
    }
}

gpurtc_status gpurtc_lane_collect(gpurtc_lane *lane, const gpurtc_tracks **tracks,
                                  gpurtc_error **error)
{
    if (!lane || !tracks)
        return tracking_refuse_null(__func__, error);
    if (!lane->is_submitted)
        return gpurtc_error_set(error, GPURTC_ERROR_ARGUMENT, "call gpurtc_lane_submit first",
                                "the lane has no event in flight");
    lane->is_submitted = false;
    gpurtc_status status = run_until_it_fits(lane, error);
    lane->tracker->events_in_flight--;
    if (status)
        return status;
    const struct tracking_counts *counts = lane->memory.host[TALLY];
    const uint8_t *flags = lane->memory.host[FLAGS];
    lane->tracks = (gpurtc_tracks){.count = counts->tracks,
                                   .tracks = lane->memory.host[TRACKS],
                                   .track_hits = lane->memory.host[TRACK_HITS],
                                   .hit_count = lane->event.hit_count,
                                   .track_of_hit = lane->memory.host[TRACK_OF_HIT],
                                   .fit_status = flags + lane->event.hit_stride,
                                   .is_outlier = flags,
                                   .lines = lane->memory.host[LINES]};
    *tracks = &lane->tracks;
    return GPURTC_OK;
}

gpurtc_status gpurtc_lane_reserve(gpurtc_lane *lane, size_t hit_count, gpurtc_error **error)
{
    if (!lane)
        return tracking_refuse_null(__func__, error);
    /* An empty event records the graph, and has the driver upload it. */
    const gpurtc_hits no_hits = {.size = sizeof no_hits};
    const gpurtc_tracks *no_tracks;
    gpurtc_status status = reserve_for_hits(lane, hit_count, error);
    if (!status)
        status = gpurtc_lane_submit(lane, &no_hits, error);
    return status ? status : gpurtc_lane_collect(lane, &no_tracks, error);
}
