#include "commands.h"
#include "event_files.h"
#include "lines.h"
#include "report.h"
#include "sink.h"

#include <string.h>
#include <unistd.h>

enum {
    OPTION_HITS = 0x100,
    OPTION_PARTICLES,
    OPTION_PARAMS,
    OPTION_PLOT,
    OPTION_EVENT,
    OPTION_MIN_PT,
    OPTION_MIN_HITS
};

struct arguments {
    struct setup setup;
    const char *labels, *tracks, *hits, *particles, *params, *plot;
    int64_t event_id;
    double min_pt;
    size_t min_hits;
    bool json;
};

static const struct argp_option options[] = {
    {"hits", OPTION_HITS, "HITS.csv", 0,
     "Track these hits now instead of reading TRACKS.csv, and report each pass and stage", 0},
    {"params", OPTION_PARAMS, "FILE", 0, "What 'run --params' wrote: gives resolution and pulls",
     0},
    {"particles", OPTION_PARTICLES, "FILE", 0,
     "The true momenta (default: the event's -particles file beside TRUTH.csv)", 0},
    {"plot", OPTION_PLOT, "FILE.svg", 0, "Plot the report", 0},
    {"event", OPTION_EVENT, "ID", 0,
     "Which of several events in TRACKS.csv (default: the number in the name of TRUTH.csv)", 0},
    {"min-pt", OPTION_MIN_PT, "GEV", 0, "For efficiency and pulls (default 0.5)", 0},
    {"min-hits", OPTION_MIN_HITS, "COUNT", 0, "For efficiency and pulls (default 7)", 0},
    {0},
};

static void check_arguments(struct argp_state *state, const struct arguments *arguments)
{
    if (!arguments->labels || !arguments->tracks == !arguments->hits)
        argp_error(state, "give TRUTH.csv, and either TRACKS.csv or --hits");
    if (arguments->hits && arguments->params)
        argp_error(state, "--params goes with TRACKS.csv; --hits fits the tracks itself");
    if (arguments->plot && output_is_stdout(arguments->plot))
        argp_error(state, "--plot needs a file, since the report goes to the standard output");
    const char *inputs[] = {arguments->labels, arguments->tracks, arguments->hits,
                            arguments->particles, arguments->params};
    for (size_t i = 0; i < LENGTH(inputs); i++)
        option_keep_input(state, inputs[i], arguments->plot);
    option_keep_detector(state, &arguments->setup, arguments->plot);
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct arguments *arguments = state->input;
    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = &arguments->setup;
    else if (key == ARGP_KEY_ARG && !arguments->tracks)
        *(arguments->labels ? &arguments->tracks : &arguments->labels) = text;
    else if (key == ARGP_KEY_END)
        check_arguments(state, arguments);
    else if (key == OPTION_HITS)
        arguments->hits = text;
    else if (key == OPTION_PARTICLES)
        arguments->particles = text;
    else if (key == OPTION_PARAMS)
        arguments->params = text;
    else if (key == OPTION_PLOT)
        arguments->plot = text;
    else if (key == OPTION_EVENT)
        arguments->event_id = (int64_t)option_count(state, "--event", text, 0, INT64_MAX);
    else if (key == OPTION_MIN_PT)
        arguments->min_pt = option_real(state, "--min-pt", text, 0, 1e6);
    else if (key == OPTION_MIN_HITS)
        arguments->min_hits = option_count(state, "--min-hits", text, 1, 1000);
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp argp = {
    .options = options,
    .parser = parse_option,
    .args_doc = "TRUTH.csv TRACKS.csv\nTRUTH.csv --hits HITS.csv",
    .doc = "Score one event's tracks by TrackML's rule, and say where the rest was lost."
           "\vTRUTH.csv has hit_id, particle_id (0 for noise) and weight. A track matches a "
           "particle when their common hits are more than half of each; the score is those hits' "
           "share of the weight. Hits without a label are left out.",
    .children = setup_children,
};

/* event000000001-truth.csv has event000000001-particles.csv beside it. NULL if there is none. */
static char *find_particles(const char *labels)
{
    static const char *const endings[] = {"-particles.csv", "-particles.csv.gz"};
    const char *dash = strrchr(basename(labels), '-');
    for (size_t i = 0; dash && dash != labels && i < LENGTH(endings); i++) {
        char *path = tool_format("%.*s%s", (int)(dash - labels), labels, endings[i]);
        if (access(path, F_OK) == 0)
            return path;
        free(path);
    }
    return NULL;
}

static gpurtc_status read_truth(const struct arguments *arguments, struct truth *truth,
                                gpurtc_error **error)
{
    char *beside = find_particles(arguments->labels);
    const char *particles = arguments->particles ? arguments->particles : beside;
    gpurtc_status status = read_labels(arguments->labels, truth, error);
    if (!status && particles)
        status = read_particles(particles, truth, error);
    free(beside);
    return status;
}

static gpurtc_status get_tracks(const struct arguments *arguments, const struct truth *truth,
                                struct reconstruction *found, struct trace *trace,
                                gpurtc_error **error)
{
    if (arguments->hits)
        return trace_event(arguments->hits, &arguments->setup, truth, found, trace, error);
    int64_t id = arguments->event_id != NO_EVENT_ID ? arguments->event_id
                                                    : event_id_of_path(arguments->labels);
    gpurtc_status status = read_tracks(arguments->tracks, id, found, error);
    return status || !arguments->params ? status : read_params(arguments->params, id, found, error);
}

static void present(const struct arguments *arguments, const struct evaluation *evaluation,
                    gpurtc_error **error)
{
    if (evaluation->matching->weight <= 0) {
        gpurtc_error_set(error, GPURTC_ERROR_FORMAT, NULL,
                         "%s: no hit has any weight, so there is nothing to score",
                         input_name(arguments->labels));
        return;
    }
    json_t *report = report_create(evaluation);
    struct sink plot = {0};
    if (!sink_open(&plot, arguments->plot, error) && plot.stream) {
        report_plot(plot.stream, report);
        sinks_commit(&plot, 1, error);
    }
    sinks_discard(&plot, 1);
    if (!*error && arguments->json)
        tool_print_json(json_incref(report));
    else if (!*error)
        report_print(report);
    json_decref(report);
}

int command_score(int argc, char **argv)
{
    struct arguments arguments = {.event_id = NO_EVENT_ID, .min_pt = 0.5, .min_hits = 7};
    tool_parse(&argp, argc, argv, &arguments, &arguments.json);
    gpurtc_error *error = NULL;
    struct truth truth = {0};
    struct reconstruction found = {0};
    struct trace trace = {0};
    struct matching matching = {0};
    const char *name = input_name(arguments.hits ? arguments.hits : arguments.tracks);
    if (!setup_open(&arguments.setup, &error) && !read_truth(&arguments, &truth, &error) &&
        !get_tracks(&arguments, &truth, &found, &trace, &error) &&
        !matching_create(&truth, &found, name, &matching, &error))
        present(&arguments,
                &(struct evaluation){&arguments.setup, &matching, &found,
                                     arguments.hits ? &trace : NULL, arguments.min_pt,
                                     arguments.min_hits},
                &error);
    matching_free(&matching);
    trace_free(&trace);
    reconstruction_free(&found);
    truth_free(&truth);
    free(arguments.setup.detector);
    return tool_finish(error);
}
