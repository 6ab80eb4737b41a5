/* Runs an event one launch at a time, and shows an observer what each did. */
#include <stdlib.h>

#include "check.h"
#include "lane.h"

struct observation {
    const gpurtc_tracking_observer *observer;
    gpurtc_event *start, *end;
};

/* The caller frees `*copy`, also after a failure. */
static gpurtc_status fetch(gpurtc_lane *lane, enum array array, size_t bytes, void **copy,
                           gpurtc_error **error)
{
    *copy = malloc(bytes + 1);
    if (!*copy)
        return tracking_out_of_memory(error);
    return gpurtc_buffer_read(lane->memory.device[array], 0, *copy, bytes, NULL, error);
}

static gpurtc_status show_seeds(gpurtc_lane *lane, uint32_t pass, size_t count,
                                gpurtc_error **error)
{
    const gpurtc_tracking_observer *observer = lane->observation->observer;
    struct tracking_seed *seeds = NULL;
    struct tracking_hit *free_hits = NULL;
    gpurtc_status status = fetch(lane, SEEDS, count * sizeof *seeds, (void **)&seeds, error);
    if (!status)
        status = fetch(lane, FREE_HITS, lane->event.hit_count * sizeof *free_hits,
                       (void **)&free_hits, error);
    for (size_t i = 0; !status && i < count; i++) {
        uint32_t hits[3];
        for (size_t k = 0; k < 3; k++)
            hits[k] = free_hits[seeds[i].hits[k]].tag & HIT_MASK;
        observer->found(observer->user, GPURTC_TRACKING_SEED, pass, hits, 3);
    }
    free(free_hits);
    free(seeds);
    return status;
}

static gpurtc_status show_candidates(gpurtc_lane *lane, uint32_t pass, size_t count,
                                     gpurtc_error **error)
{
    const gpurtc_tracking_observer *observer = lane->observation->observer;
    size_t size = memory_candidate_size(lane->tracker);
    char *candidates = NULL;
    gpurtc_status status = fetch(lane, CANDIDATES, count * size, (void **)&candidates, error);
    for (size_t i = 0; !status && i < count; i++) {
        uint32_t hit_count =
            ((const struct tracking_candidate *)(candidates + i * size))->hit_count;
        uint32_t *hits =
            (uint32_t *)(candidates + i * size + offsetof(struct tracking_candidate, hits));
        for (size_t k = 0; k < hit_count; k++)
            hits[k] &= HIT_MASK;
        observer->found(observer->user, GPURTC_TRACKING_CANDIDATE, pass, hits, hit_count);
    }
    free(candidates);
    return status;
}

static gpurtc_status show_pass(gpurtc_lane *lane, uint32_t pass, gpurtc_error **error)
{
    struct tracking_counts counts;
    gpurtc_status status =
        gpurtc_buffer_read(lane->memory.device[TALLY], 0, &counts, sizeof counts, NULL, error);
    if (!status)
        status = show_seeds(lane, pass, counts.seeds[pass], error);
    return status ? status : show_candidates(lane, pass, counts.candidates[pass], error);
}

static gpurtc_status take_observed(gpurtc_lane *lane, struct step step, gpurtc_error **error)
{
    const struct observation *observation = lane->observation;
    const gpurtc_tracking_observer *observer = observation->observer;
    double milliseconds = 0;
    gpurtc_status status = gpurtc_event_record(observation->start, lane->stream, error);
    if (!status)
        status = stages_launch(lane, step, error);
    if (!status)
        status = gpurtc_event_record(observation->end, lane->stream, error);
    if (!status)
        status = gpurtc_event_elapsed(observation->start, observation->end, &milliseconds, error);
    if (!status && observer->kernel)
        observer->kernel(observer->user, gpurtc_tracker_kernel_name(step.stage), milliseconds);
    if (!status && observer->found && step.stage == STAGE_FOLLOW_SEEDS)
        status = show_pass(lane, step.pass, error);
    return status;
}

static gpurtc_status run_observed(gpurtc_lane *lane, const gpurtc_tracking_observer *observer,
                                  gpurtc_error **error)
{
    struct observation observation = {.observer = observer};
    gpurtc_status status = gpurtc_event_create(lane->tracker->device, &observation.start, error);
    if (!status)
        status = gpurtc_event_create(lane->tracker->device, &observation.end, error);
    lane->observation = &observation;
    if (!status)
        status = lane_clear(lane, TALLY, error);
    if (!status)
        status = stages_walk(lane, take_observed, error);
    if (!status)
        status = lane_read_results(lane, error);
    lane->observation = NULL;
    gpurtc_event_destroy(observation.end);
    gpurtc_event_destroy(observation.start);
    return status ? status : gpurtc_stream_wait(lane->stream, error);
}

gpurtc_status gpurtc_lane_observe(gpurtc_lane *lane, const gpurtc_hits *hits,
                                  const gpurtc_tracking_observer *observer,
                                  const gpurtc_tracks **tracks, gpurtc_error **error)
{
    if (!observer || !tracks)
        return tracking_refuse_null(__func__, error);
    if (observer->size < SIZE_THROUGH(gpurtc_tracking_observer, found))
        return gpurtc_error_set(error, GPURTC_ERROR_ARGUMENT,
                                "set it to sizeof(gpurtc_tracking_observer)",
                                "the observer's size is not set");
    /* A plain run first makes the memory fit, so that the observer sees the event only once. */
    gpurtc_status status = gpurtc_lane_submit(lane, hits, error);
    if (!status)
        status = gpurtc_lane_collect(lane, tracks, error);
    return status ? status : run_observed(lane, observer, error);
}
