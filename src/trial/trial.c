#include "trial/trial.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/list.h"
#include "base/log.h"
#include "request/symbol.h"
#include "trial/bench.h"
#include "trial/sources.h"
#include "vendor/cuda.h"

enum {
    GOAL_LIMIT = 5,
    LEAST_COMPILE_SECONDS = 12,
    /* Past the deadline, for the first candidates. The worker is stopped at twice this. */
    LATE_MILLISECONDS = 1000 * TRIAL_GRACE_SECONDS / 2
};

struct trial {
    const struct trial_order *order;
    struct arena *arena;
    struct trial_outcome *outcome;
    double deadline;
    double saved; /* of the kernel's time */
    bool *serves; /* for each known variant: some of the launches */
    struct ptx_kernel kernel;
    struct goals goals;
    struct bench bench;
};

/* The next kernel is likely to be on the same device, and in the same module. */
static struct {
    struct rig rig;
    bool has_rig;
    struct arena arena;
    struct digest request;
    struct original original;
} last;

static const char *take_reason(struct trial *trial, gpurtc_error *error)
{
    const char *reason = arena_text(trial->arena, gpurtc_error_message(error));
    gpurtc_error_destroy(error);
    return reason;
}

/* ---- Preparing ---- */

static gpurtc_status open_device(const struct trial *trial, gpurtc_error **error)
{
    const char *model = trial->order->profile.kernel.model;
    if (last.has_rig && strcmp(last.rig.device->info.name, model) == 0)
        return GPURTC_OK;
    gpurtc_status status = rig_open(model, &last.rig, error);
    if (!status && !cuda_load_learning())
        status = FAIL(error, GPURTC_ERROR_UNSUPPORTED, "learning needs a driver for CUDA 12.4");
    last.has_rig = !status;
    last.original.bundle = NULL;
    return status;
}

static gpurtc_status find_original(const struct trial *trial, gpurtc_error **error)
{
    const struct trial_order *order = trial->order;
    if (last.original.bundle && digest_equal(&last.request, &order->profile.request))
        return GPURTC_OK;
    arena_free(&last.arena);
    last.request = order->profile.request;
    return sources_find_original(order->folder, &last.request, last.rig.device, &last.arena,
                                 &last.original, error);
}

/* The baseline is the very code that the application ran. */
static gpurtc_status load_original(struct trial *trial, gpurtc_error **error)
{
    const struct kernel_identity *kernel = &trial->order->profile.kernel;
    struct visit *visit = &last.rig.visit;
    struct bytes image = {0};
    gpurtc_status status =
        file_load(watch_path(trial->arena, trial->order->folder, "image", kernel->image),
                  BUNDLE_SIZE_LIMIT, &image, error);
    /* The driver may read a kernel's code only when that is first used. */
    const void *kept = status ? NULL : arena_copy(trial->arena, image.data, image.size);
    bytes_free(&image);
    if (status || !kept)
        return status ? status : FAIL_MEMORY(error);
    VISIT(visit, module_load, &trial->bench.module, kept, 0, NULL, NULL);
    VISIT(visit, module_function, &trial->bench.original.function, trial->bench.module,
          kernel->symbol);
    return visit->result ? visit_failure(visit, error) : GPURTC_OK;
}

static bool has_same_parameters(const struct ptx_kernel *kernel, const struct profile *profile)
{
    bool is_same = kernel->parameter_count == profile->parameter_count;
    for (size_t i = 0; is_same && i < kernel->parameter_count; i++)
        is_same = kernel->parameters[i].size == profile->parameters[i].size;
    return is_same;
}

/* False if there is none. Another process may have claimed one, and not made it. */
static bool load_captures(struct trial *trial)
{
    const struct profile *profile = &trial->order->profile;
    bool has_any = false;
    for (size_t i = 0; i < profile->pattern_count * PATTERN_CAPTURES; i++) {
        uint64_t name = profile->patterns[i / PATTERN_CAPTURES].captures[i % PATTERN_CAPTURES];
        struct capture *capture = name ? arena_array(trial->arena, 1, sizeof *capture) : NULL;
        if (!capture ||
            capture_load(watch_path(trial->arena, trial->order->folder, "capture", name),
                         trial->arena, capture, NULL) ||
            capture->word_count != profile->word_count)
            continue;
        trial->goals.captures[i / PATTERN_CAPTURES][i % PATTERN_CAPTURES] = capture;
        has_any = true;
    }
    return has_any;
}

/* Returns the obstacle, or NULL. */
static const char *prepare(struct trial *trial, bool has_captures)
{
    const struct profile *profile = &trial->order->profile;
    gpurtc_error *error = NULL;
    trial->outcome->is_blocked = open_device(trial, &error);
    if (error || find_original(trial, &error))
        return take_reason(trial, error);
    trial->kernel = ptx_kernel_read(trial->arena, &last.original.ptx, profile->kernel.symbol);
    if (trial->kernel.obstacle)
        return trial->kernel.obstacle;
    if (!has_same_parameters(&trial->kernel, profile))
        return "its PTX has other parameters than its machine code";
    if (!has_captures)
        return *profile->obstacle ? profile->obstacle : "none of its launches was captured";
    const struct ptx_kernel *kernel = &trial->kernel;
    bool has_reals = kernel->stores_floats || kernel->stores_doubles;
    trial->bench =
        (struct bench){&last.rig, &trial->goals, trial->order->folder,
                       .tolerance = {has_reals ? trial->order->tolerance : 0,
                                     kernel->stores_floats ? sizeof(float) : sizeof(double)}};
    return load_original(trial, &error) ? take_reason(trial, error) : NULL;
}

/* ---- Searching ---- */

static void build(void *user, struct candidate *candidates, size_t count)
{
    const struct trial *trial = user;
    long half = (long)((trial->deadline - clock_milliseconds()) / 2e3);
    sources_build(&last.original, &trial->kernel, last.rig.device,
                  half > LEAST_COMPILE_SECONDS ? half : LEAST_COMPILE_SECONDS, candidates, count);
}

static void measure(void *user, struct candidate *candidate, bool is_careful)
{
    static const char *const likenesses[] = {"failed", "differs", "close", "equal"};
    struct trial *trial = user;
    if (!is_careful && clock_milliseconds() > trial->deadline + LATE_MILLISECONDS)
        return;
    bench_measure(&trial->bench, candidate, is_careful);
    log_info("%.3f %s, lifting %d, %u registers: %s", candidate->gain,
             likenesses[candidate->likeness], candidate->recipe.lifting, candidate->registers,
             candidate_summary(trial->arena, candidate));
}

static bool has_time(void *user)
{
    const struct trial *trial = user;
    return clock_milliseconds() < trial->deadline && !last.rig.visit.result;
}

static void keep(struct trial *trial, const struct candidate *winner)
{
    struct arena *arena = trial->arena;
    const struct kernel_identity *kernel = &trial->order->profile.kernel;
    struct learned_variant variant = {
        .kernel = *kernel,
        .facts = winner->recipe.facts,
        .variables = trial->kernel.variables,
        .carveout = winner->carveout,
        .code = winner->code,
        .regrouping = winner->recipe.regrouping,
        .bundle = last.original.bundle,
        .name = symbol_signature(arena, kernel->symbol),
        .target = last.original.target.name,
        .compiler = winner->compiler,
        .summary = candidate_summary(arena, winner),
        .gain = winner->gain,
        .tolerance = trial->order->tolerance,
        .is_exact = winner->likeness == LIKENESS_EQUAL,
        .registers = winner->registers,
        .created = (uint64_t)time(NULL),
    };
    LIST_ADD(arena, trial->outcome->variants, trial->outcome->count, variant);
    trial->outcome->new_count = trial->outcome->count;
}

/* Running out of memory is the one failure that leaves the context usable. */
static const char *explain_failure(struct trial *trial, bool was_original)
{
    struct visit *visit = &last.rig.visit;
    if (visit->result == DRIVER_OUT_OF_MEMORY) {
        visit->result = DRIVER_SUCCESS;
        return "its memory does not fit on the device three times";
    }
    gpurtc_error *error = NULL;
    visit_failure(visit, &error);
    const char *reason =
        arena_format(trial->arena, "%s failed: %s", was_original ? "its replay" : "a variant",
                     gpurtc_error_cause(error));
    gpurtc_error_destroy(error);
    return reason;
}

static bool has_capture(const struct goal *goal, const struct capture *capture)
{
    for (size_t i = 0; i < goal->capture_count; i++)
        if (goal->captures[i] == capture)
            return true;
    return false;
}

/* Checks the winner on the other captures that it would serve. Returns why it lost, or NULL. */
static const char *confirm(struct trial *trial, const struct goal *goal, struct candidate *winner)
{
    for (size_t i = 0; i < trial->order->profile.pattern_count * PATTERN_CAPTURES; i++) {
        const struct capture *capture =
            trial->goals.captures[i / PATTERN_CAPTURES][i % PATTERN_CAPTURES];
        if (!capture || has_capture(goal, capture) ||
            !goals_serve(&trial->goals, &winner->recipe.facts, capture))
            continue;
        enum likeness likeness = bench_confirm(&trial->bench, winner, capture);
        if (likeness == LIKENESS_DIFFERENT)
            return "its fastest variant gave other results in another launch";
        if (likeness == LIKENESS_CLOSE)
            winner->likeness = likeness;
    }
    return NULL;
}

static void settle_known(struct trial *trial, size_t index)
{
    const struct learned_variant *known = &trial->order->known[index];
    double share = goals_settle(&trial->goals, &known->facts);
    trial->saved += share * (1 - 1 / known->gain);
    trial->serves[index] |= share > 0;
}

/* True if a known variant serves the goal, with at least that gain. */
static bool keep_known(struct trial *trial, const struct goal *goal, double gain)
{
    const struct trial_order *order = trial->order;
    for (size_t i = 0; i < order->known_count && order->known[i].gain >= gain; i++) {
        if (trial->serves[i] ||
            !goals_serve(&trial->goals, &order->known[i].facts, goal->captures[0]))
            continue;
        settle_known(trial, i);
        if (trial->serves[i])
            return true;
    }
    return false;
}

/* Returns why it has no winner, or NULL. */
static const char *find_winner(struct trial *trial, const struct goal *goal,
                               struct candidate *winner)
{
    const char *reason = bench_open(&trial->bench, goal);
    bool is_searched = !reason && !last.rig.visit.result;
    if (is_searched) {
        log_info("trying %s on %zu captures; it takes %.1f us", trial->kernel.entry.item->name,
                 goal->capture_count, 1e6 * trial->bench.original_seconds);
        struct search search = {goal,
                                bench_read_constants(&trial->bench),
                                goal->captures[0]->carveout,
                                trial->bench.tolerance.relative > 0,
                                {build, measure, has_time, trial},
                                ptx_merge_limit(&trial->kernel),
                                ptx_repack_limit(&trial->kernel),
                                ptx_find_sums(trial->arena, &trial->kernel.entry.body)};
        reason = search_run(&search, winner);
    }
    bench_close(&trial->bench);
    if (!reason && !last.rig.visit.result)
        reason = confirm(trial, goal, winner);
    return last.rig.visit.result ? explain_failure(trial, !is_searched) : reason;
}

/* Returns why it got no variant, or NULL. */
static const char *pursue(struct trial *trial, const struct goal *goal)
{
    struct candidate winner = {.gain = 1};
    const char *reason = has_time(trial) ? find_winner(trial, goal, &winner) : "the budget ran out";
    if (keep_known(trial, goal, reason ? 1 : winner.gain))
        return NULL;
    if (!reason) {
        keep(trial, &winner);
        trial->saved += goals_settle(&trial->goals, &winner.recipe.facts) * (1 - 1 / winner.gain);
    }
    goals_settle(&trial->goals, &goal->facts);
    return reason;
}

static bool is_all_settled(const struct goals *goals)
{
    bool is_settled = true;
    for (size_t i = 0; i < goals->profile->pattern_count; i++)
        is_settled &= goals->is_settled[i];
    return is_settled;
}

void trial_run(const struct trial_order *order, struct arena *arena, struct trial_outcome *outcome)
{
    struct trial trial = {order, arena, outcome, clock_milliseconds() + 1e3 * order->seconds,
                          .goals.profile = &order->profile};
    trial.goals.kernel = &trial.kernel;
    *outcome = (struct trial_outcome){0};
    bool serves[order->known_count + 1];
    memset(serves, 0, sizeof serves);
    trial.serves = serves;
    bool has_captures = load_captures(&trial);
    /* What was learned with less tolerance than there is now may be bettered. */
    for (size_t i = 0; i < order->known_count; i++)
        if (order->known[i].tolerance >= order->tolerance)
            settle_known(&trial, i);
    const char *reason = is_all_settled(&trial.goals) ? "" : prepare(&trial, has_captures);
    bool is_prepared = !reason;
    struct goal goal;
    for (int i = 0; is_prepared && i < GOAL_LIMIT && goals_next(&trial.goals, &goal); i++) {
        const char *own = pursue(&trial, &goal);
        reason = reason ? reason : own;
    }
    for (size_t i = 0; i < order->known_count; i++) {
        settle_known(&trial, i);
        if (serves[i])
            LIST_ADD(arena, outcome->variants, outcome->count, order->known[i]);
    }
    if (!reason)
        reason = outcome->count ? "" : "no captured launch stands for a tenth of its time";
    if (trial.bench.module)
        cuda.common.module_unload(trial.bench.module);
    ptx_kernel_free(&trial.kernel);
    outcome->reason = reason;
    outcome->gain = 1 / (1 - trial.saved);
    outcome->is_spent = last.has_rig && last.rig.visit.result;
}
