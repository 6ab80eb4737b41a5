/* Tunes the tracking kernels' launch bounds on the caller's events. */
#include "check.h"
#include "lane.h"

struct workload {
    gpurtc_tracker *tracker;
    gpurtc_lane *lane;
    const gpurtc_tracker_tune_desc *desc;
};

static void note_time(void *trial, const char *kernel, double milliseconds)
{
    gpurtc_trial_time(trial, kernel, milliseconds);
}

static void note_progress(void *user, size_t done, size_t total)
{
    const gpurtc_tracker_tune_desc *desc = ((const struct workload *)user)->desc;
    if (desc->progress)
        desc->progress(desc->progress_user, done, total);
}

/* The caller's gpurtc_hits may be of another release's size. */
static const gpurtc_hits *event_at(const gpurtc_tracker_tune_desc *desc, size_t index)
{
    return (const void *)((const char *)desc->events + index * desc->events->size);
}

/* The tracker borrows the variant's kernels, so the lane's graph must not outlast the call. */
static gpurtc_status run_variant(void *user, gpurtc_program *program, gpurtc_trial *trial,
                                 gpurtc_error **error)
{
    const struct workload *workload = user;
    const gpurtc_tracking_observer observer = {sizeof observer, trial, note_time, NULL};
    gpurtc_status status = GPURTC_OK;
    for (size_t i = 0; !status && i < STAGE_COUNT; i++)
        status = gpurtc_program_kernel(program, gpurtc_tracker_kernel_name(i),
                                       &workload->tracker->kernels[i], error);
    /* So that each variant maps the routes itself. */
    if (!status && workload->lane->memory.device[INDICES])
        status = lane_clear(workload->lane, INDICES, error);
    for (size_t i = 0; !status && i < workload->desc->event_count; i++) {
        const gpurtc_tracks *tracks = NULL;
        status = gpurtc_lane_observe(workload->lane, event_at(workload->desc, i), &observer,
                                     &tracks, error);
        if (status)
            break;
        gpurtc_trial_output(trial, GPURTC_TYPE_UINT32, tracks->track_of_hit,
                            tracks->hit_count * sizeof *tracks->track_of_hit);
        gpurtc_trial_output(trial, GPURTC_TYPE_DECLARED, tracks->tracks,
                            tracks->count * sizeof *tracks->tracks);
    }
    gpurtc_graph_destroy(workload->lane->graph);
    workload->lane->graph = NULL;
    return status;
}

gpurtc_status gpurtc_tracker_tune(gpurtc_device *device, const gpurtc_tracker_desc *tracker,
                                  const gpurtc_tracker_tune_desc *desc, gpurtc_tuning **tuning,
                                  gpurtc_error **error)
{
    if (!desc || desc->size < SIZE_THROUGH(gpurtc_tracker_tune_desc, progress_user) ||
        !desc->events || !desc->event_count)
        return gpurtc_error_set(error, GPURTC_ERROR_ARGUMENT, NULL,
                                "tuning needs a descriptor with its size and at least one event");
    struct workload workload = {.desc = desc};
    gpurtc_program_desc *program = NULL;
    gpurtc_status status = GPURTC_OK;
    for (size_t i = 0; !status && desc->bounds && i < desc->bounds_count; i++)
        status = tracking_check_block_size(desc->bounds[i].max_threads, error);
    if (!status)
        status = gpurtc_tracker_describe(tracker, &program, error);
    if (!status)
        status = gpurtc_tracker_create(device, tracker, &workload.tracker, error);
    if (!status)
        status = gpurtc_lane_create(workload.tracker, &workload.lane, error);
    if (!status)
        status = gpurtc_tune(device, gpurtc_tracker_bundle(), program,
                             GPURTC_DESC(gpurtc_tune_desc, .run = run_variant, .user = &workload,
                                         .bounds = desc->bounds, .bounds_count = desc->bounds_count,
                                         .repeats = desc->repeats, .progress = note_progress),
                             tuning, error);
    gpurtc_lane_destroy(workload.lane);
    gpurtc_tracker_destroy(workload.tracker);
    gpurtc_tracker_description_free(program);
    return status;
}
