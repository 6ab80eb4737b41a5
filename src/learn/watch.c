/* Watching launches: each is counted, some are timed, and a few are captured.
 *
 * LOCK_WATCH serves the whole process. A launch that is timed waits for its kernel, so no event
 * outlives its context. */
#include "learn/capture.h"
#include "learn/profile.h"
#include "learn/state.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/fork.h"
#include "base/list.h"
#include "base/log.h"
#include "base/settings.h"
#include "base/stack.h"
#include "resolve/record.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/random.h>
#include <unistd.h>

enum {
    ALWAYS_TIMED = 8, /* launches of a pattern; after that, one in... */
    TIMED_ONE_IN = 31,
    CAPTURE_SPACING = 16, /* times as many launches as at the last */
    KERNEL_CAPTURE_LIMIT = 8,
    /* A kernel may wait for the host, or for a later kernel. */
    PATIENCE_MILLISECONDS = 20000,
    SAVING_MILLISECONDS = 1000
};

/* Of the budget. Before a kernel has been timed, nothing says that it matters. */
#define CAPTURING_SHARE 0.3
#define FIRST_CAPTURES_SHARE 0.15
/* Of the kernels' time so far. */
#define LEAST_CAPTURED_SHARE 0.02

struct watched {
    struct watched *next;
    struct profile profile;
    uint32_t *words; /* of the launch in hand */
    unsigned long long context;
    unsigned fork_depth;
    unsigned capture_count;
    bool is_endless;
};

static struct {
    struct arena arena;
    struct watched *kernels;
    struct memory_file memory;
    double capturing_seconds, saved_at;
} watch;

static void warn_unwritten(int failure)
{
    log_warning("watch", "cannot write to %s: %s; point GPURTC_WATCH or TMPDIR elsewhere",
                settings_get()->watch, strerror(failure));
}

bool watch_add_module(const struct learning_source *source, uint64_t image)
{
    const char *folder = settings_get()->watch;
    struct arena arena = {0};
    const char *path = watch_path(&arena, folder, "image", image);
    int failure = record_write(watch_recording(&arena, folder), source->bundle, source->request);
    if (!failure && access(path, F_OK) != 0)
        failure = file_replace(path, source->image, 0666);
    if (failure)
        warn_unwritten(failure);
    arena_free(&arena);
    return !failure;
}

/* ---- Profiles. The lock is held. ---- */

static void save(void)
{
    struct bytes out = {0};
    watch_begin_profiles(&out);
    for (const struct watched *each = watch.kernels; each; each = each->next)
        profile_put(&out, &each->profile);
    int failure = watch_write_profiles(settings_get()->watch, watch.memory.name, &out);
    if (failure)
        warn_unwritten(failure);
    bytes_free(&out);
    watch.saved_at = clock_milliseconds();
}

/* A process that ends in another way loses the counts since the last save. */
__attribute__((destructor)) static void save_at_exit(void)
{
    if (!watch.kernels || !global_try_lock(LOCK_WATCH))
        return;
    save();
    global_unlock(LOCK_WATCH);
}

/* A child has files of its own, or its parent's launches would count twice. */
static void forget_parent(void)
{
    memset(&watch, 0, sizeof watch);
}

static void start_process(void)
{
    global_lock_on_fork(LOCK_WATCH, forget_parent);
    if (getrandom(&watch.memory.name, sizeof watch.memory.name, 0) < 0)
        watch.memory.name = (uint64_t)getpid();
    watch.memory.path =
        watch_path(&watch.arena, settings_get()->watch, "memory", watch.memory.name);
}

static struct watched *add_watched(const struct learned_kernel *kernel,
                                   struct kernel_identity identity, driver_function function)
{
    struct arena *arena = &watch.arena;
    if (!watch.kernels)
        start_process();
    identity.symbol = arena_text(arena, identity.symbol);
    identity.model = arena_text(arena, identity.model);
    struct watched made = {watch.kernels,
                           .profile = {identity, kernel->module->request, .obstacle = ""},
                           .fork_depth = fork_depth()};
    struct profile *profile = &made.profile;
    size_t offset, size;
    for (size_t i = 0; !cuda_learning.cuFuncGetParamInfo(function, i, &offset, &size); i++)
        LIST_ADD(arena, profile->parameters, profile->parameter_count,
                 (struct parameter_place){(uint32_t)offset, (uint32_t)size});
    profile_start(profile, arena);
    made.words = arena_array(arena, profile->word_count, sizeof *made.words);
    struct watched *kept = arena_copy(arena, &made, sizeof made);
    if (arena->failed)
        return NULL;
    watch.kernels = kept;
    return kept;
}

static struct watched *find_watched(struct learned_kernel *kernel)
{
    unsigned long long context;
    char model[MODEL_SIZE];
    if (cuda.cuCtxGetId(NULL, &context))
        return NULL;
    if (kernel->watched && kernel->watched->context == context &&
        kernel->watched->fork_depth == fork_depth())
        return kernel->watched;
    driver_function function = learn_original(kernel);
    if (!function || !learn_model(model))
        return NULL;
    struct kernel_identity identity = {kernel->module->subject, kernel->module->image,
                                       kernel->symbol, model};
    struct watched *found = watch.kernels;
    while (found && !identity_equal(&found->profile.kernel, &identity))
        found = found->next;
    kernel->watched = found ? found : add_watched(kernel, identity, function);
    if (kernel->watched)
        kernel->watched->context = context;
    return kernel->watched;
}

static void read_words(struct watched *watched, const struct learned_launch *launch)
{
    struct profile *profile = &watched->profile;
    uint32_t *words = watched->words;
    memcpy(words, launch->shape, sizeof launch->shape);
    for (size_t i = 0; launch->arguments && i < profile->parameter_count; i++)
        memcpy((char *)(words + SHAPE_WORDS) + profile->parameters[i].offset, launch->arguments[i],
               profile->parameters[i].size);
    for (size_t i = SHAPE_WORDS; !profile->pattern_count && i + 1 < profile->word_count; i += 2)
        if (snapshot_is_pointer(words[i] | (uint64_t)words[i + 1] << 32))
            profile->history[i].varies = profile->history[i + 1].varies = true;
}

/* ---- Waiting ---- */

static bool wait_for(driver_event event)
{
    double deadline = clock_milliseconds() + PATIENCE_MILLISECONDS;
    driver_result result;
    while ((result = cuda.common.event_query(event)) == DRIVER_NOT_READY &&
           clock_milliseconds() < deadline)
        sched_yield();
    return !result;
}

struct stopwatch {
    driver_event start, end;
    unsigned capture_mode;
};

static bool stopwatch_open(struct stopwatch *stopwatch)
{
    *stopwatch = (struct stopwatch){.capture_mode = DRIVER_CAPTURE_RELAXED};
    cuda.common.capture_exchange_mode(&stopwatch->capture_mode);
    return !cuda.common.event_create(&stopwatch->start, 0) &&
           !cuda.common.event_create(&stopwatch->end, 0);
}

static void stopwatch_close(struct stopwatch *stopwatch)
{
    if (stopwatch->start)
        cuda.common.event_destroy(stopwatch->start);
    if (stopwatch->end)
        cuda.common.event_destroy(stopwatch->end);
    cuda.common.capture_exchange_mode(&stopwatch->capture_mode);
}

/* ---- Capturing. The lock is held. ---- */

static bool matters(const struct profile *profile, const struct pattern *pattern)
{
    double all = 0;
    for (const struct watched *each = watch.kernels; each; each = each->next)
        all += profile_seconds(&each->profile);
    return pattern_seconds(profile, pattern) >= LEAST_CAPTURED_SHARE * all;
}

/* The seconds that a capture of this launch may take, or 0 if none is wanted. */
static double allow_capture(struct watched *watched, struct pattern *pattern)
{
    bool is_first = profile_launches(&watched->profile) == 1;
    uint64_t due = pattern->next_capture ? pattern->next_capture : 2;
    if (!is_first && pattern->launches < due)
        return 0;
    bool is_wanted = is_first || matters(&watched->profile, pattern);
    pattern->next_capture = pattern->launches * (is_wanted && !is_first ? CAPTURE_SPACING : 4);
    if (!is_wanted || watched->capture_count == KERNEL_CAPTURE_LIMIT)
        return 0;
    double share = is_first ? FIRST_CAPTURES_SHARE : CAPTURING_SHARE;
    double left = share * (double)settings_get()->learn_budget - watch.capturing_seconds;
    if (left <= 0)
        watched->profile.obstacle = "the budget left no time to copy its memory";
    return left > 0 ? left : 0;
}

/* The ranks of a job give like launches one name, so only the first of them copies its memory. */
static uint64_t name_capture(const struct watched *watched, const struct pattern *pattern)
{
    const struct profile *profile = &watched->profile;
    struct bytes all = {0};
    identity_put(&all, &profile->kernel);
    put_u64(&all, pattern->launches);
    for (size_t i = 0; i < profile->word_count; i++)
        put_u32(&all, profile->history[i].varies ? 0 : watched->words[i]);
    uint64_t name = checksum_of(bytes_view(&all)) | 1;
    bytes_free(&all);
    return name;
}

static const char *write_capture(const struct learned_kernel *kernel, const char *path,
                                 struct arena *arena, double seconds)
{
    const struct watched *watched = kernel->watched;
    struct capture capture = {watched->words, watched->profile.word_count, .carveout = 0};
    const char *obstacle = snapshot_take(&capture, arena, learn_original(kernel),
                                         &kernel->module->variables, &watch.memory, seconds);
    if (obstacle)
        return obstacle;
    struct bytes out = {0};
    capture_encode(&capture, &out);
    int failure = out.failed ? ENOMEM : file_replace(path, bytes_view(&out), 0666);
    bytes_free(&out);
    return failure ? arena_format(arena, "%s: %s", path, strerror(failure)) : NULL;
}

static void capture(const struct learned_kernel *kernel, struct pattern *pattern, double seconds)
{
    struct watched *watched = kernel->watched;
    struct arena arena = {0};
    double begun = clock_milliseconds();
    uint64_t name = name_capture(watched, pattern);
    const char *path = watch_path(&arena, settings_get()->watch, "capture", name);
    int claim = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    const char *obstacle = NULL;
    if (claim >= 0) {
        close(claim);
        obstacle = write_capture(kernel, path, &arena, seconds);
    }
    if (obstacle) {
        unlink(path);
        watched->profile.obstacle = arena_text(&watch.arena, obstacle);
    } else {
        pattern_add_capture(pattern, name);
    }
    watched->capture_count++;
    watch.capturing_seconds += (clock_milliseconds() - begun) / 1e3;
    arena_free(&arena);
    save();
}

/* ---- A launch ---- */

static void give_up(struct watched *watched)
{
    watched->is_endless = true;
    watched->profile.obstacle = "it failed, or did not end while the host waited";
}

/* Counts it. True if it is to be timed. */
static bool note_launch(struct learned_kernel *kernel, const struct learned_launch *launch)
{
    struct watched *watched = kernel->watched;
    read_words(watched, launch);
    struct pattern *pattern = profile_find(&watched->profile, &watch.arena, watched->words);
    ++*(pattern ? &pattern->launches : &watched->profile.stray_launches);
    if (!pattern || watched->is_endless)
        return false;
    double seconds = allow_capture(watched, pattern);
    if (seconds > 0) {
        struct stopwatch idle;
        if (stopwatch_open(&idle) && !cuda.common.event_record(idle.end, launch->stream) &&
            wait_for(idle.end))
            capture(kernel, pattern, seconds);
        else
            give_up(watched);
        stopwatch_close(&idle);
    }
    return !watched->is_endless &&
           (pattern->launches <= ALWAYS_TIMED || pattern->launches % TIMED_ONE_IN == 0);
}

/* A launch that the runtime refuses takes no time. */
static void time_launch(struct watched *watched, const struct learned_launch *launch)
{
    struct stopwatch stopwatch;
    bool is_started =
        stopwatch_open(&stopwatch) && !cuda.common.event_record(stopwatch.start, launch->stream);
    bool is_launched = launch->perform(launch->user);
    float milliseconds = 0;
    bool has_ended =
        !is_launched || (is_started && !cuda.common.event_record(stopwatch.end, launch->stream) &&
                         wait_for(stopwatch.end) &&
                         !cuda.common.event_elapsed(&milliseconds, stopwatch.start, stopwatch.end));
    stopwatch_close(&stopwatch);

    global_lock(LOCK_WATCH);
    read_words(watched, launch);
    struct pattern *pattern = profile_find(&watched->profile, &watch.arena, watched->words);
    if (!has_ended) {
        give_up(watched);
    } else if (pattern) {
        /* A slow first launch must not weigh as much as one that stands for many. */
        unsigned weight = pattern->launches > ALWAYS_TIMED ? TIMED_ONE_IN : 1;
        pattern->timed_launches += weight;
        pattern->timed_seconds += weight * (milliseconds / 1e3);
    }
    /* Nothing says that a kernel matters until its first time is saved. */
    if (profile_launches(&watched->profile) == 1 ||
        clock_milliseconds() > watch.saved_at + SAVING_MILLISECONDS)
        save();
    global_unlock(LOCK_WATCH);
}

static gpurtc_status observe(struct learned_kernel *kernel, const struct learned_launch *launch)
{
    if (stack_is_short())
        return STACK_RECALL(observe, kernel, launch);
    global_lock(LOCK_WATCH);
    struct watched *watched = learn_is_captured(launch->stream) ? NULL : find_watched(kernel);
    bool is_timed = watched && note_launch(kernel, launch);
    global_unlock(LOCK_WATCH);
    if (is_timed)
        time_launch(watched, launch);
    else
        launch->perform(launch->user);
    return GPURTC_OK;
}

void watch_launch(struct learned_kernel *kernel, const struct learned_launch *launch)
{
    /* The application's log callback may launch. */
    static _Thread_local bool is_inside;
    if (is_inside) {
        launch->perform(launch->user);
        return;
    }
    is_inside = true;
    observe(kernel, launch);
    is_inside = false;
}
