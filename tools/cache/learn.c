/* learn. */
#include "common/progress.h"
#include "common/table.h"
#include "format.h"

#include <errno.h>
#include <ftw.h>
#include <inttypes.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    OPTION_BUDGET = 0x100,
    OPTION_TOLERANCE,
    OPTION_FROM,
    NAME_WIDTH = 40,
    EXIT_SIGNALLED = 128,
    EXIT_NOT_RUN = 127
};

struct request {
    char **command;
    const char *from;
    double tolerance;
    bool json;
};

struct results {
    struct table *table;
    json_t *kernels;
    double time_left; /* of all the kernels', with the variants */
    bool has_inexact;
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct request *request = state->input;
    uint64_t seconds;
    char *end;
    switch (key) {
    case OPTION_BUDGET:
        if (!gpurtc_cache_parse_duration(argument, &seconds) || !seconds)
            argp_error(state, "--budget takes a time such as 30s or 5m, and not '%s'", argument);
        setenv("GPURTC_LEARN_BUDGET", argument, 1);
        return 0;
    case OPTION_TOLERANCE:
        request->tolerance = strtod(argument, &end);
        if (end == argument || *end || !(request->tolerance >= 0 && request->tolerance < 1))
            argp_error(state, "--tolerance takes a relative difference such as 1e-5, and not '%s'",
                       argument);
        return 0;
    case OPTION_FROM:
        request->from = argument;
        return 0;
    case ARGP_KEY_ARGS:
        request->command = state->argv + state->next;
        return 0;
    case ARGP_KEY_END:
        if (!request->command == !request->from)
            argp_error(state, "give a command after --, or else --from");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

/* ---- Children ---- */

/* This process only waits for its children, so that it can remove the captures however they end. */
static volatile sig_atomic_t child, interruption, unsent;

static const int handled_signals[] = {SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};

static void hand_on(int signal, siginfo_t *origin, void *context)
{
    (void)context;
    if (signal != SIGUSR1 && signal != SIGUSR2)
        interruption = signal;
    bool is_from_keyboard = origin->si_code == SI_KERNEL && signal != SIGHUP;
    if (!child)
        unsent = signal;
    else if (!is_from_keyboard)
        kill(child, signal);
}

/* A signal that is ignored, as under nohup, stays so. */
static void set_handlers(struct sigaction action)
{
    for (size_t i = 0; i < sizeof handled_signals / sizeof *handled_signals; i++) {
        struct sigaction old;
        if (sigaction(handled_signals[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
            sigaction(handled_signals[i], &action, NULL);
    }
}

/* Returns its exit status. */
static int wait_for(pid_t started)
{
    child = started;
    if (unsent)
        kill(started, unsent);
    unsent = 0;
    int ending = 0;
    while (waitpid(started, &ending, 0) < 0 && errno == EINTR)
        continue;
    child = 0;
    return WIFEXITED(ending) ? WEXITSTATUS(ending) : EXIT_SIGNALLED + WTERMSIG(ending);
}

static bool start_command(const struct request *request, pid_t *started)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (request->json)
        posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    int failure =
        posix_spawnp(started, *request->command, &actions, NULL, request->command, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (failure)
        tool_note("cannot run %s: %s", *request->command, strerror(failure));
    return !failure;
}

static int remove_file(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status;
    (void)kind;
    (void)place;
    remove(path);
    return 0;
}

/* ---- Results ---- */

static json_t *variant_json(const gpurtc_learned_variant *variant)
{
    json_t *object = json_object();
    json_put_text(object, "key", variant->key);
    json_put_text(object, "folded", variant->folded);
    json_put(object, "gain", json_real(variant->gain));
    json_put(object, "exact", json_boolean(variant->is_exact));
    json_put(object, "new", json_boolean(variant->is_new));
    return object;
}

static void add_json(json_t *kernels, const gpurtc_learned_kernel *kernel)
{
    json_t *object = json_object(), *variants = json_array();
    for (size_t i = 0; i < kernel->variant_count; i++)
        json_add(variants, variant_json(kernel->variants[i]));
    json_put_text(object, "name", kernel->name);
    json_put_text(object, "device", kernel->device);
    json_put_count(object, "launches", kernel->launches);
    json_put(object, "seconds", json_real(kernel->seconds));
    json_put(object, "share", json_real(kernel->share));
    json_put(object, "gain", json_real(kernel->gain));
    json_put_text(object, "reason", *kernel->reason ? kernel->reason : NULL);
    json_put(object, "variants", variants);
    json_add(kernels, object);
}

static void add_rows(struct results *results, const gpurtc_learned_kernel *kernel)
{
    const char *name = kernel->name + (strncmp(kernel->name, "void ", 5) == 0 ? 5 : 0);
    int length = (int)strcspn(name + 1, "(") + 1;
    char *start =
        tool_format("%.*s%s\t%" PRIu64 "\t%.1f%%", length > NAME_WIDTH ? NAME_WIDTH : length, name,
                    length > NAME_WIDTH ? "..." : "", kernel->launches, 100 * kernel->share);
    for (size_t i = 0; i < kernel->variant_count; i++) {
        const gpurtc_learned_variant *variant = kernel->variants[i];
        table_add(results->table, "%s\t%s%.2f\t%s%s", i ? "\t\t" : start,
                  variant->is_exact ? "" : "~", variant->gain, variant->folded,
                  variant->is_new ? "" : " (learned before)");
        results->has_inexact |= !variant->is_exact;
    }
    if (*kernel->reason)
        table_add(results->table, "%s\t-\t%s", kernel->variant_count ? "\t\t" : start,
                  kernel->reason);
    free(start);
}

static void take_kernel(void *user, const gpurtc_learned_kernel *kernel)
{
    struct results *results = user;
    results->time_left += kernel->share / kernel->gain;
    if (results->kernels)
        add_json(results->kernels, kernel);
    else
        add_rows(results, kernel);
}

static void show_progress(void *user, size_t done, size_t total)
{
    (void)user;
    progress_show("trying kernels", done, total);
}

static void print_results(struct results *results)
{
    double gain = results->time_left > 0 ? 1 / results->time_left : 1;
    if (results->kernels) {
        json_t *object = json_object();
        json_put(object, "gain", json_real(gain));
        json_put(object, "kernels", json_incref(results->kernels));
        tool_print_json(object);
        return;
    }
    table_print(results->table);
    results->table = NULL;
    printf("In replays, these kernels together are %.2f times as fast.\n", gain);
    if (results->has_inexact)
        puts("~ marks results that are within a tolerance, but not the same bytes.");
}

static int learn_from(const char *folder, const struct request *request)
{
    struct results results = {.kernels = request->json ? json_array() : NULL};
    if (!request->json)
        results.table = table_create("KERNEL\t>LAUNCHES\t>TIME\t>GAIN\tFOLDED, OR WHY NOT");
    gpurtc_error *error = NULL;
    gpurtc_cache_learn(GPURTC_DESC(gpurtc_learn_desc, .folder = folder,
                                   .tolerance = request->tolerance, .on_kernel = take_kernel,
                                   .progress = show_progress, .user = &results),
                       &error);
    progress_clear();
    if (!error)
        print_results(&results);
    table_destroy(results.table);
    json_decref(results.kernels);
    return tool_finish(error);
}

/* Both processes return. */
static int learn_in_child(const char *folder, const struct request *request)
{
    pid_t started = fork();
    if (started == 0) {
        set_handlers((struct sigaction){.sa_handler = SIG_DFL});
        return learn_from(folder, request);
    }
    return started < 0 ? tool_fail("cannot start the trials: %s", strerror(errno))
                       : wait_for(started);
}

static int watch_and_learn(const char *folder, const struct request *request)
{
    pid_t started;
    setenv("GPURTC_WATCH", folder, 1);
    if (!start_command(request, &started))
        return EXIT_NOT_RUN;
    int status = wait_for(started);
    unsetenv("GPURTC_WATCH");
    if (interruption)
        return EXIT_SIGNALLED + interruption;
    if (status)
        tool_note("%s ended with status %d; learning from what it launched", *request->command,
                  status);
    int own = learn_in_child(folder, request);
    return status ? status : own;
}

static int learn_in_own_folder(const struct request *request)
{
    const char *parent = getenv("TMPDIR");
    char *pattern = tool_format("%s/gpurtc-learn-XXXXXX", parent && *parent ? parent : "/tmp");
    set_handlers((struct sigaction){.sa_sigaction = hand_on, .sa_flags = SA_SIGINFO});
    char *folder = mkdtemp(pattern) ? realpath(pattern, NULL) : NULL;
    int status = folder ? watch_and_learn(folder, request)
                        : tool_fail("cannot make %s: %s", pattern, strerror(errno));
    if (folder)
        nftw(folder, remove_file, 4, FTW_DEPTH | FTW_PHYS);
    free(folder);
    free(pattern);
    return status;
}

int command_learn(int argc, char **argv)
{
    static const struct argp_option options[] = {
        {"budget", OPTION_BUDGET, "TIME", 0, "For trying variants (default: 60s)", 0},
        {"tolerance", OPTION_TOLERANCE, "X", 0,
         "Also keep variants whose floats differ by at most this, relative to their size", 0},
        {"from", OPTION_FROM, "FOLDER", 0,
         "Learn from an earlier run under GPURTC_WATCH=FOLDER, in place of a command", 0},
        {0},
    };
    static const struct argp argp = {
        .options = options,
        .parser = parse_option,
        .args_doc = "-- COMMAND [ARGUMENT...]",
        .doc = "Run a command, and learn faster variants of its CUDA kernels for later runs.\v"
               "The command gets the results that it always does. A variant is kept only if it "
               "writes the same bytes as the original. The exit status is the command's, unless "
               "that is 0 and learning fails.",
    };
    struct request request = {0};
    command_parse(&argp, argc, argv, &request, &request.json);
    return request.from ? learn_from(request.from, &request) : learn_in_own_folder(&request);
}
