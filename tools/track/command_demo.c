#include "commands.h"
#include "common/table.h"
#include "display.h"
#include "matching.h"
#include "options.h"
#include "session.h"
#include "simulation.h"
#include "sink.h"
#include "statistics.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    OPTION_SEED = 0x100
};

struct demo {
    struct setup setup;
    struct simulation simulation;
    const char *plot;
    bool json;
    struct event event;
    struct truth truth;
};

static const struct argp_option options[] = {
    {"plot", 'o', "FILE.svg", 0, "Where the event display goes (default gpurtc-demo.svg)", 0},
    {"particles", 'p', "COUNT", 0, "Primaries in the event (default 8000, as dense as TrackML)", 0},
    {"seed", OPTION_SEED, "NUMBER", 0, "Chooses the event (default 1)", 0},
    {0},
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct demo *demo = state->input;
    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = &demo->setup;
    else if (key == ARGP_KEY_END)
        option_keep_detector(state, &demo->setup, demo->plot);
    else if (key == 'o' && output_is_stdout(text))
        argp_error(state, "--plot needs a file, since the report goes to the standard output");
    else if (key == 'o')
        demo->plot = text;
    else if (key == 'p')
        demo->simulation.particles = option_count(state, "--particles", text, 1, MAX_PARTICLES);
    else if (key == OPTION_SEED)
        demo->simulation.seed = option_count(state, "--seed", text, 0, UINT64_MAX);
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp argp = {
    .options = options,
    .parser = parse_option,
    .doc = "Simulate an event and track it in two new processes: the first compiles the kernels, "
           "and the second finds them in the cache. Then score the tracks and draw them."
           "\vThe cache is a temporary folder, so yours is neither used nor changed.",
    .children = setup_children,
};

/* ---- In each of the two processes ---- */

static void assess(const struct demo *demo, const gpurtc_tracks *tracks, json_t *result,
                   gpurtc_error **error)
{
    struct reconstruction found = reconstruction_create(&demo->event, tracks);
    struct matching matching;
    struct sink plot = {0};
    if (!matching_create(&demo->truth, &found, "the tracks", &matching, error) &&
        !sink_open(&plot, demo->plot, error)) {
        draw_event(plot.stream, demo->setup.detector, &demo->event, tracks);
        sinks_commit(&plot, 1, error);
    }
    json_object_update_new(result,
                           json_pack("{sIsIsfso}", "hits", (json_int_t)demo->event.count, "tracks",
                                     (json_int_t)tracks->count, "score", matching_score(&matching),
                                     "plot", tool_json_text(demo->plot)));
    sinks_discard(&plot, 1);
    matching_free(&matching);
    reconstruction_free(&found);
}

/* The first event also sizes the buffers, so the warm process times a second one. */
static void track(const struct demo *demo, const struct session *session, bool is_warm,
                  json_t *result, gpurtc_error **error)
{
    gpurtc_hits hits = event_columns(&demo->event, &demo->setup.conditions);
    const gpurtc_tracks *tracks = NULL;
    gpurtc_lane *lane = NULL;
    double first, second;
    if (!gpurtc_lane_create(session->tracker, &lane, error) &&
        !track_timed(lane, &hits, &tracks, &first, error)) {
        json_object_set_new(result, is_warm ? "warm" : "cold",
                            json_pack("{sfsIsIsf}", "start_ms", session->start_milliseconds,
                                      "compiled", (json_int_t)session->program_info.compiled,
                                      "cached", (json_int_t)session->program_info.cached,
                                      "first_event_ms", first));
        if (is_warm && !track_timed(lane, &hits, &tracks, &second, error)) {
            json_object_set_new(result, "track_ms", json_real(second));
            assess(demo, tracks, result, error);
        }
    }
    gpurtc_lane_destroy(lane);
    event_columns_free(&hits);
}

static int run_child(const struct demo *demo, bool is_warm, int channel)
{
    struct session session;
    gpurtc_error *error = NULL;
    if (!session_open(&session, demo->setup.detector, &error)) {
        json_t *result = session_to_json(&session);
        track(demo, &session, is_warm, result, &error);
        json_dumpfd(result, channel, 0);
        json_decref(result);
    }
    session_close(&session);
    return tool_finish(error);
}

/* ---- In the parent, which never opens a device ---- */

static volatile sig_atomic_t running_child;

/* An interrupt ends the child; the parent stays to remove the cache. */
static void pass_to_child(int number)
{
    kill(running_child, number);
}

/* A signal that is ignored, as under nohup, stays so. */
static void handle_interrupts(void (*handler)(int))
{
    static const int signals[] = {SIGHUP, SIGINT, SIGTERM};
    for (size_t i = 0; i < LENGTH(signals); i++)
        if (signal(signals[i], handler) == SIG_IGN)
            signal(signals[i], SIG_IGN);
}

/* Adds what the process found to `result`. It prints its own errors. */
static int run_process(const struct demo *demo, bool is_warm, json_t *result)
{
    int channel[2], status = 0;
    pid_t child = pipe2(channel, O_CLOEXEC) == 0 ? fork() : -1;
    if (child < 0)
        return tool_fail("cannot start a process: %s", strerror(errno));
    if (child == 0)
        exit(run_child(demo, is_warm, channel[1]));
    close(channel[1]);
    running_child = child;
    handle_interrupts(pass_to_child);
    json_object_update_new(result, json_loadfd(channel[0], JSON_DISABLE_EOF_CHECK, NULL));
    waitpid(child, &status, 0);
    handle_interrupts(SIG_DFL);
    close(channel[0]);
    if (WIFSIGNALED(status))
        return tool_fail("the tracking process ended: %s", strsignal(WTERMSIG(status)));
    return WEXITSTATUS(status);
}

/* The vendors' own caches are emptied too, or the cold start would not be cold. */
static void use_empty_caches(const char *folder)
{
    setenv("GPURTC_CACHE_DIR", folder, 1);
    setenv("CUDA_CACHE_DISABLE", "1", 1);
    char *pocl = tool_format("%s/pocl", folder);
    setenv("POCL_CACHE_DIR", pocl, 1);
    free(pocl);
    unsetenv("GPURTC_CACHE_PATH");
    unsetenv("GPURTC_CACHE_DISABLE");
    unsetenv("GPURTC_REMOTE");
    unsetenv("GPURTC_NO_COMPILE");
}

static int remove_entry(const char *path, const struct stat *file, int kind, struct FTW *walk)
{
    (void)file, (void)kind, (void)walk;
    remove(path);
    return 0;
}

static int run_cold_and_warm(const struct demo *demo, json_t *result)
{
    const char *parent = getenv("TMPDIR");
    char *folder = tool_format("%s/gpurtc-demo-XXXXXX", parent && *parent ? parent : P_tmpdir);
    int status;
    if (mkdtemp(folder)) {
        use_empty_caches(folder);
        if (!demo->json)
            tool_note("compiling the kernels, then tracking %zu simulated hits", demo->event.count);
        status = run_process(demo, false, result);
        if (status == EXIT_SUCCESS)
            status = run_process(demo, true, result);
        nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    } else {
        status = tool_fail("cannot make a temporary cache %s: %s; set TMPDIR to a writable folder",
                           folder, strerror(errno));
    }
    free(folder);
    return status;
}

static void print_result(const struct demo *demo, const json_t *result)
{
    const json_t *cold = json_object_get(result, "cold"), *warm = json_object_get(result, "warm");
    struct table *table = table_create("\t");
    table_add(table, "device\t%s (%s)", json_string_value(json_object_get(result, "device")),
              json_string_value(json_object_get(result, "backend")));
    table_add(table, "target\t%s", json_string_value(json_object_get(result, "target")));
    table_add(table, "cold start\t%.1f ms, %.0f units compiled", figure_of(cold, "start_ms"),
              figure_of(cold, "compiled"));
    table_add(table, "warm start\t%.1f ms, %.0f compiled and %.0f from the cache",
              figure_of(warm, "start_ms"), figure_of(warm, "compiled"), figure_of(warm, "cached"));
    table_add(table, "time per event\t%.2f ms for %.0f hits, %.0f tracks",
              figure_of(result, "track_ms"), figure_of(result, "hits"),
              figure_of(result, "tracks"));
    table_add(table, "score\t%.4f", figure_of(result, "score"));
    table_add(table, "event display\t%s", demo->plot);
    table_print(table);
}

/* A folder that cannot be written should not cost the whole demo. */
static gpurtc_status check_plot(const char *path, gpurtc_error **error)
{
    char *folder = folder_of(path);
    bool exists = access(path, F_OK) == 0;
    gpurtc_status status = GPURTC_OK;
    if (access(exists ? path : folder, W_OK) != 0)
        status = gpurtc_error_set(error, GPURTC_ERROR_IO, "name another file with --plot",
                                  "cannot write %s: %s", path, strerror(errno));
    free(folder);
    return status;
}

int command_demo(int argc, char **argv)
{
    /* Static, so that it is still reachable when a child exits from the middle of this call. */
    static struct demo demo;
    demo = (struct demo){.simulation = simulation_default(), .plot = "gpurtc-demo.svg"};
    tool_parse(&argp, argc, argv, &demo, &demo.json);
    gpurtc_error *error = NULL;
    if (check_plot(demo.plot, &error) || setup_open(&demo.setup, &error))
        return tool_finish(error);
    demo.simulation.detector = demo.setup.detector;
    demo.simulation.conditions = demo.setup.conditions;
    simulate_event(&demo.simulation, 1, &demo.event, &demo.truth);

    json_t *result = json_object();
    int status = run_cold_and_warm(&demo, result);
    if (status == EXIT_SUCCESS && demo.json)
        tool_print_json(json_incref(result));
    else if (status == EXIT_SUCCESS)
        print_result(&demo, result);
    json_decref(result);
    event_free(&demo.event);
    truth_free(&demo.truth);
    free(demo.setup.detector);
    return status;
}
