/* Loads the tracking kernels for one detector. */
#include "tracker.h"

#include <stdlib.h>
#include <string.h>

#include "check.h"
#include "tracking.gpurtc.h"

_Static_assert(MAX_LAYERS == GPURTC_TRACKING_MAX_LAYERS, "the kernels' limit is the public one");
_Static_assert(MAX_FIELD_POINTS == GPURTC_TRACKING_MAX_FIELD_POINTS, "likewise");
_Static_assert(MAX_PASSES == GPURTC_TRACKING_MAX_PASSES, "likewise");
_Static_assert(MAX_TRACK_HITS == GPURTC_TRACKING_MAX_TRACK_HITS, "likewise");
_Static_assert(HIT_MASK > GPURTC_TRACKING_MAX_HITS, "a hit's index fits its bits");

/* A program's descriptor with all that it points to. */
struct description {
    gpurtc_program_desc program;
    gpurtc_constant constant;
    gpurtc_kernel_setting settings[STAGE_COUNT];
    struct tracking_setup setup;
    uint32_t pass_count;
    const gpurtc_detector *detector;
};

static void set_block_size(struct description *description, uint32_t block_size)
{
    for (size_t i = 0; i < STAGE_COUNT; i++)
        description->settings[i] = (gpurtc_kernel_setting){.kernel = gpurtc_tracker_kernel_name(i),
                                                           .max_threads = block_size};
    description->program.kernels = description->settings;
    description->program.kernel_count = STAGE_COUNT;
}

static gpurtc_status describe(const gpurtc_tracker_desc *desc, struct description *description,
                              gpurtc_error **error)
{
    static const char *const unspecialised_options[] = {"-DTRACKING_UNSPECIALISED"};
    static const struct tracking_setup no_setup;
    gpurtc_tracker_desc given = {0};
    description->detector = gpurtc_detector_find("trackml");
    if (desc && desc->size < sizeof desc->size)
        return gpurtc_error_set(error, GPURTC_ERROR_ARGUMENT,
                                "set it to sizeof(gpurtc_tracker_desc)",
                                "the tracker descriptor's size is not set");
    if (desc)
        memcpy(&given, desc, desc->size < sizeof given ? desc->size : sizeof given);
    if (given.detector)
        description->detector = given.detector;
    gpurtc_status status = gpurtc_detector_check(description->detector, error);
    if (!status)
        status = tracking_check_block_size(given.block_size, error);
    if (status)
        return status;

    description->pass_count = tracking_setup_make(description->detector, &description->setup);
    description->constant =
        (gpurtc_constant){.name = "folded_setup",
                          .value = given.unspecialised ? &no_setup : &description->setup,
                          .size = sizeof description->setup};
    description->program = (gpurtc_program_desc){.size = sizeof description->program,
                                                 .constants = &description->constant,
                                                 .constant_count = 1,
                                                 .options = unspecialised_options,
                                                 .option_count = given.unspecialised ? 1 : 0};
    if (given.block_size)
        set_block_size(description, given.block_size);
    return GPURTC_OK;
}

const gpurtc_bundle *gpurtc_tracker_bundle(void)
{
    return &tracking_bundle;
}

gpurtc_status gpurtc_tracker_describe(const gpurtc_tracker_desc *desc,
                                      gpurtc_program_desc **program, gpurtc_error **error)
{
    if (!program)
        return tracking_refuse_null(__func__, error);
    struct description *description = calloc(1, sizeof *description);
    if (!description)
        return tracking_out_of_memory(error);
    gpurtc_status status = describe(desc, description, error);
    if (status)
        free(description);
    else
        *program = &description->program;
    return status;
}

void gpurtc_tracker_description_free(gpurtc_program_desc *program)
{
    free(program);
}

static gpurtc_status load(gpurtc_tracker *tracker, const gpurtc_tracker_desc *desc,
                          gpurtc_error **error)
{
    struct description description = {0};
    gpurtc_status status = describe(desc, &description, error);
    if (status)
        return status;
    tracker->setup = description.setup;
    tracker->pass_count = description.pass_count;
    tracker->beam_spot = description.detector->beam_spot;
    memcpy(tracker->layers, description.detector->layers,
           description.detector->layer_count * sizeof tracker->layers[0]);

    status = gpurtc_program_load(tracker->device, &tracking_bundle, &description.program,
                                 &tracker->program, error);
    for (size_t i = 0; !status && i < STAGE_COUNT; i++)
        status = gpurtc_program_kernel(tracker->program, gpurtc_tracker_kernel_name(i),
                                       &tracker->kernels[i], error);
    return status;
}

gpurtc_status gpurtc_tracker_create(gpurtc_device *device, const gpurtc_tracker_desc *desc,
                                    gpurtc_tracker **tracker, gpurtc_error **error)
{
    if (!device || !tracker)
        return tracking_refuse_null(__func__, error);
    gpurtc_tracker *made = calloc(1, sizeof *made);
    if (!made)
        return tracking_out_of_memory(error);
    made->device = gpurtc_device_retain(device);
    gpurtc_status status = load(made, desc, error);
    if (status)
        gpurtc_tracker_destroy(made);
    else
        *tracker = made;
    return status;
}

void gpurtc_tracker_destroy(gpurtc_tracker *tracker)
{
    if (!tracker)
        return;
    gpurtc_lane_destroy(tracker->lane);
    gpurtc_program_destroy(tracker->program);
    gpurtc_device_destroy(tracker->device);
    free(tracker);
}

gpurtc_status gpurtc_tracker_run(gpurtc_tracker *tracker, const gpurtc_hits *hits,
                                 const gpurtc_tracks **tracks, gpurtc_error **error)
{
    if (!tracker || !tracks)
        return tracking_refuse_null(__func__, error);
    gpurtc_status status =
        tracker->lane ? GPURTC_OK : gpurtc_lane_create(tracker, &tracker->lane, error);
    if (!status)
        status = gpurtc_lane_submit(tracker->lane, hits, error);
    return status ? status : gpurtc_lane_collect(tracker->lane, tracks, error);
}

gpurtc_program *gpurtc_tracker_program(const gpurtc_tracker *tracker)
{
    return tracker ? tracker->program : NULL;
}

gpurtc_status gpurtc_tracker_kernel(const gpurtc_tracker *tracker, const char *name,
                                    gpurtc_kernel **kernel, gpurtc_error **error)
{
    return gpurtc_program_kernel(gpurtc_tracker_program(tracker), name, kernel, error);
}
