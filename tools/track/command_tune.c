#include "commands.h"
#include "common/progress.h"
#include "common/table.h"
#include "session.h"
#include "workload.h"

#include <string.h>

enum {
    OPTION_BOTH = 0x100,
    OPTION_BOUNDS,
    MAX_BOUNDS = 64
};

struct arguments {
    struct workload workload;
    gpurtc_bounds bounds[MAX_BOUNDS];
    gpurtc_tracker_tune_desc desc;
    bool both, json;
};

static const struct argp_option options[] = {
    {"repeats", 'n', "COUNT", 0, "Timed runs of each variant (default 5)", 0},
    {"bounds", OPTION_BOUNDS, "LIST", 0,
     "Try these, as THREADS or THREADSxBLOCKS: 64,128,128x8 (default: a range for the device)", 0},
    {"both", OPTION_BOTH, NULL, 0, "Also tune the unspecialised kernels that 'bench' compares", 0},
    {0},
};

static void parse_bounds(struct argp_state *state, struct arguments *arguments, char *list)
{
    for (char *item; (item = strsep(&list, ","));) {
        if (arguments->desc.bounds_count == MAX_BOUNDS)
            argp_error(state, "--bounds takes at most %d items", MAX_BOUNDS);
        const char *threads = strsep(&item, "xX");
        arguments->bounds[arguments->desc.bounds_count++] = (gpurtc_bounds){
            (uint32_t)option_count(state, "THREADS in --bounds", threads, 1, 1024),
            item ? (uint32_t)option_count(state, "BLOCKS in --bounds", item, 0, 64) : 0};
    }
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct arguments *arguments = state->input;
    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = &arguments->workload;
    else if (key == 'n')
        arguments->desc.repeats = (uint32_t)option_count(state, "--repeats", text, 1, 10000);
    else if (key == OPTION_BOUNDS)
        parse_bounds(state, arguments, text);
    else if (key == OPTION_BOTH)
        arguments->both = true;
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp argp = {
    .options = options,
    .parser = parse_option,
    .doc = "Find each kernel's fastest launch bounds on this device, checking that the tracks stay "
           "the same, and keep them in the cache, where later runs on this model of device find "
           "them.\vThe output is a table of launch bounds, as GPURTC_LAUNCH_BOUNDS takes it.",
    .children = workload_children,
};

static void show_progress(void *user, size_t done, size_t total)
{
    (void)user;
    progress_show("Tuning", done, total);
}

static json_t *tuning_to_json(const gpurtc_tuning *tuning)
{
    json_t *kernels = json_object();
    for (size_t i = 0; i < tuning->kernel_count; i++)
        json_object_set_new(kernels, tuning->kernels[i].kernel,
                            json_pack("{sisi}", "threads", tuning->kernels[i].max_threads, "blocks",
                                      tuning->kernels[i].min_blocks));
    return json_pack("{sfsfsIsIso}", "untuned_ms", tuning->untuned_milliseconds, "tuned_ms",
                     tuning->tuned_milliseconds, "variants", (json_int_t)tuning->variants,
                     "rejected", (json_int_t)tuning->rejected, "kernels", kernels);
}

/* A table holds one set of kernels, so the unspecialised ones are printed as comments. */
static void print_tuning(const gpurtc_device_info *device, const char *name,
                         const gpurtc_tuning *tuning, const char *prefix)
{
    printf("# %s, %s: kernels take %.3f ms, from %.3f; %zu variants tried, %zu rejected\n",
           device->name, name, tuning->tuned_milliseconds, tuning->untuned_milliseconds,
           tuning->variants, tuning->rejected);
    struct table *table = table_create("# kernel\ttarget\t>threads\t>blocks");
    for (size_t i = 0; i < tuning->kernel_count; i++) {
        const gpurtc_kernel_setting *kernel = &tuning->kernels[i];
        if (kernel->min_blocks)
            table_add(table, "%s%s\t%s\t%u\t%u", prefix, kernel->kernel, device->target,
                      kernel->max_threads, kernel->min_blocks);
        else if (kernel->max_threads)
            table_add(table, "%s%s\t%s\t%u\t", prefix, kernel->kernel, device->target,
                      kernel->max_threads);
    }
    table_print(table);
}

static gpurtc_status tune(const struct arguments *arguments, const struct session *session,
                          bool unspecialised, json_t *result, gpurtc_error **error)
{
    const char *name = unspecialised ? "unspecialised" : "specialised";
    const gpurtc_tracker_desc tracker = {.size = sizeof tracker,
                                         .detector = arguments->workload.setup.detector,
                                         .unspecialised = unspecialised};
    gpurtc_tuning *tuning = NULL;
    gpurtc_status status =
        gpurtc_tracker_tune(session->device, &tracker, &arguments->desc, &tuning, error);
    if (status)
        return status;
    json_object_set_new(result, name, tuning_to_json(tuning));
    if (!arguments->json)
        print_tuning(session->device_info, name, tuning, unspecialised ? "# " : "");
    if (!tuning->is_stored)
        status = gpurtc_error_set(error, GPURTC_ERROR_IO,
                                  "point GPURTC_CACHE_DIR at a folder that can be written",
                                  "later runs will not find these launch bounds");
    gpurtc_tuning_destroy(tuning);
    return status;
}

int command_tune(int argc, char **argv)
{
    struct arguments arguments = {.desc = {.size = sizeof arguments.desc,
                                           .bounds = arguments.bounds,
                                           .progress = show_progress}};
    tool_parse(&argp, argc, argv, &arguments, &arguments.json);
    gpurtc_error *error = NULL;
    struct session session = {0};
    if (!workload_open(&arguments.workload, &error) &&
        !session_open(&session, arguments.workload.setup.detector, &error)) {
        arguments.desc.events = arguments.workload.events;
        arguments.desc.event_count = arguments.workload.count;
        json_t *result = session_to_json(&session);
        if (!tune(&arguments, &session, false, result, &error) && arguments.both)
            tune(&arguments, &session, true, result, &error);
        if (!error && arguments.json)
            tool_print_json(json_incref(result));
        json_decref(result);
    }
    session_close(&session);
    workload_close(&arguments.workload);
    return tool_finish(error);
}
