#include "batch.h"
#include "commands.h"
#include "event_files.h"
#include "session.h"
#include "sink.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

enum {
    OPTION_PARAMS = 0x100,
    OPTION_PLOT
};

enum {
    TRACKS,
    PARAMS,
    PLOT,
    OUTPUT_COUNT
};

struct arguments {
    struct setup setup;
    char **paths;
    size_t count, in_flight;
    const char *outputs[OUTPUT_COUNT];
    bool json;
};

static const struct argp_option options[] = {
    {"output", 'o', "TRACKS.csv", 0, "Write each hit's track here; - is the standard output", 0},
    {"params", OPTION_PARAMS, "FILE", 0, "Write each track's fitted parameters here", 0},
    {"plot", OPTION_PLOT, "FILE.svg", 0, "Draw the first event", 0},
    {"in-flight", 'j', "COUNT", 0, "Events being read and tracked at once (default 4)", 0},
    {0},
};

static size_t count_on_stdout(const struct arguments *arguments)
{
    size_t count = 0;
    for (size_t i = 0; i < OUTPUT_COUNT; i++)
        count += arguments->outputs[i] && output_is_stdout(arguments->outputs[i]);
    return count;
}

static void check_arguments(struct argp_state *state, const struct arguments *arguments)
{
    if (arguments->count == 0)
        argp_error(state, "name at least one file of hits");
    if (!arguments->outputs[TRACKS])
        argp_error(state, "say where the tracks go with -o TRACKS.csv");
    size_t from_stdin = 0;
    for (size_t i = 0; i < arguments->count; i++)
        from_stdin += strcmp(arguments->paths[i], "-") == 0;
    if (from_stdin > 1)
        argp_error(state, "the standard input holds one event, so - can be given only once");
    if (count_on_stdout(arguments) + arguments->json > 1)
        argp_error(state, "two outputs, or one and --json, cannot share the standard output");
    for (size_t i = 0; i < OUTPUT_COUNT; i++) {
        const char *output = arguments->outputs[i];
        for (size_t j = 0; j < i; j++)
            if (is_same_file(output, arguments->outputs[j]))
                argp_error(state, "%s is given for two outputs", output);
        option_keep_detector(state, &arguments->setup, output);
        for (size_t j = 0; j < arguments->count; j++)
            option_keep_input(state, arguments->paths[j], output);
    }
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct arguments *arguments = state->input;
    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = &arguments->setup;
    else if (key == ARGP_KEY_ARG)
        arguments->paths[arguments->count++] = text;
    else if (key == ARGP_KEY_END)
        check_arguments(state, arguments);
    else if (key == 'o')
        arguments->outputs[TRACKS] = text;
    else if (key == OPTION_PARAMS)
        arguments->outputs[PARAMS] = text;
    else if (key == OPTION_PLOT)
        arguments->outputs[PLOT] = text;
    else if (key == 'j')
        arguments->in_flight = option_count(state, "--in-flight", text, 1, MAX_IN_FLIGHT);
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp argp = {
    .options = options,
    .parser = parse_option,
    .args_doc = "HITS.csv[.gz]... -o TRACKS.csv",
    .doc = "Find and fit the tracks of events, one event a file; - is the standard input."
           "\vA file of hits has the columns hit_id, x, y, z (mm), volume_id and layer_id, and may "
           "have error_rphi and error_along. TRACKS.csv gets event_id, hit_id and track_id for "
           "every hit, with track 0 for a hit on no track.",
    .children = setup_children,
};

/* A mistyped last name should not cost a compile and a thousand events. */
static gpurtc_status check_inputs(const struct arguments *arguments, gpurtc_error **error)
{
    for (size_t i = 0; i < arguments->count; i++) {
        const char *path = arguments->paths[i];
        struct stat file;
        if (strcmp(path, "-") != 0 && stat(path, &file) != 0)
            return gpurtc_error_set(error, GPURTC_ERROR_NOT_FOUND, NULL, "cannot read %s: %s", path,
                                    strerror(errno));
    }
    return GPURTC_OK;
}

static void report(const struct arguments *arguments, const struct session *session,
                   const struct batch_totals *totals)
{
    const gpurtc_program_info *program = &session->program_info;
    if (arguments->json) {
        json_t *result = session_to_json(session);
        json_object_update_new(
            result,
            json_pack("{sIsIsIsIsf}", "compiled", (json_int_t)program->compiled, "cached",
                      (json_int_t)program->cached, "hits", (json_int_t)totals->hits, "tracks",
                      (json_int_t)totals->tracks, "track_ms", totals->milliseconds));
        tool_print_json(result);
        return;
    }
    FILE *stream = count_on_stdout(arguments) ? stderr : stdout;
    fprintf(stream, "%zu tracks from %zu hits in %zu event%s, %.2f ms an event on %s (%s)\n",
            totals->tracks, totals->hits, arguments->count, arguments->count == 1 ? "" : "s",
            totals->milliseconds / (double)arguments->count, session->device_info->name,
            program->target);
}

static void run(const struct arguments *arguments, gpurtc_error **error)
{
    struct sink sinks[OUTPUT_COUNT] = {0};
    struct session session = {0};
    struct event first = {0};
    for (size_t i = 0; i < OUTPUT_COUNT && !*error; i++)
        sink_open(&sinks[i], arguments->outputs[i], error);
    /* A wrong kind of file, or a wrong detector, shows in the first one and costs no compile. */
    if (!*error && !read_hits(arguments->paths[0], arguments->setup.detector, &first, error) &&
        !session_open(&session, arguments->setup.detector, error)) {
        struct batch batch = {.setup = &arguments->setup,
                              .tracker = session.tracker,
                              .paths = arguments->paths,
                              .count = arguments->count,
                              .first = &first,
                              .in_flight = arguments->in_flight,
                              .tracks = sinks[TRACKS].stream,
                              .params = sinks[PARAMS].stream,
                              .plot = sinks[PLOT].stream};
        struct batch_totals totals;
        if (!batch_run(&batch, &totals, error) && !sinks_commit(sinks, OUTPUT_COUNT, error))
            report(arguments, &session, &totals);
    }
    sinks_discard(sinks, OUTPUT_COUNT);
    session_close(&session);
    event_free(&first);
}

int command_run(int argc, char **argv)
{
    struct arguments arguments = {.paths = allocate((size_t)argc, sizeof(char *)),
                                  .in_flight = DEFAULT_IN_FLIGHT};
    tool_parse(&argp, argc, argv, &arguments, &arguments.json);
    gpurtc_error *error = NULL;
    if (!check_inputs(&arguments, &error) && !setup_open(&arguments.setup, &error))
        run(&arguments, &error);
    free(arguments.setup.detector);
    free(arguments.paths);
    return tool_finish(error);
}
