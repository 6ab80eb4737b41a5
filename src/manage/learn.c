/* Learning from a watched run: a worker tries each kernel that matters, and the winners are stored.
 */
#include "base/clock.h"
#include "base/descriptor.h"
#include "base/list.h"
#include "base/log.h"
#include "base/settings.h"
#include "base/stack.h"
#include "learn/order.h"
#include "process/process.h"
#include "request/symbol.h"
#include "store/manage.h"

#include <gpurtc/cache.h>
#include <math.h>

/* Of all the kernels' time. */
#define LEAST_SHARE 0.01

struct learner {
    gpurtc_learn_desc desc;
    struct process *worker;
    double deadline;
    double unspent_seconds; /* of the kernels that are still to come */
    gpurtc_error *failure;
    /* The ranks of a run may have had several models of GPU, so one blocked trial is no failure. */
    gpurtc_error *blocking;
    bool has_tried;
};

static void list_known(const struct learned_variants *all, struct arena *arena,
                       struct trial_order *order)
{
    for (size_t i = 0; i < all->count; i++)
        if (identity_equal(&all->items[i].kernel, &order->profile.kernel))
            LIST_ADD(arena, order->known, order->known_count, all->items[i]);
}

static void stop_worker(struct learner *learner)
{
    process_stop(learner->worker, 0);
    learner->worker = NULL;
}

/* A worker that dies or hangs costs only this kernel. */
static void ask_worker(struct learner *learner, const struct trial_order *order,
                       struct arena *arena, struct trial_outcome *outcome)
{
    struct bytes out = {0};
    struct message reply;
    trial_order_put(&out, order);
    process_send(learner->worker, MESSAGE_TRIAL, bytes_view(&out));
    bytes_free(&out);
    enum process_event event = process_receive(
        learner->worker, clock_milliseconds() + 1e3 * (order->seconds + TRIAL_GRACE_SECONDS),
        &reply);
    const void *kept =
        event == PROCESS_MESSAGE ? arena_copy(arena, reply.payload.data, reply.payload.size) : NULL;
    if (kept && trial_outcome_get((struct view){kept, reply.payload.size}, arena, outcome))
        return;
    *outcome = (struct trial_outcome){"its trial did not end in time", "", true, .gain = 1};
    gpurtc_error *error = NULL;
    if (event == PROCESS_GONE || event == PROCESS_STRANGER) {
        process_explain(learner->worker, GPURTC_ERROR_DEVICE, &error);
        outcome->reason = arena_text(arena, gpurtc_error_cause(error));
    }
    gpurtc_error_destroy(error);
}

/* A kernel may take twice its share of what is left, as the later ones matter less. */
static void try_kernel(struct learner *learner, const struct profile *profile, struct arena *arena,
                       struct trial_outcome *outcome)
{
    double left = (learner->deadline - clock_milliseconds()) / 1e3;
    double share = 2 * profile_seconds(profile) / learner->unspent_seconds;
    outcome->reason = "the budget ran out";
    if (left <= 0 || learner->failure ||
        (!learner->worker && process_start("--learn", &learner->worker, &learner->failure)))
        return;
    struct trial_order order = {learner->desc.folder, learner->desc.tolerance,
                                share < 1 ? share * left : left, *profile, .known_count = 0};
    struct learned_variants all = variants_find(&profile->kernel.subject, SERVER_ASKED);
    list_known(&all, arena, &order);
    ask_worker(learner, &order, arena, outcome);
    arena_free(&all.arena);
    learner->has_tried |= !outcome->is_blocked;
    if (outcome->is_blocked && !learner->blocking)
        error_set(&learner->blocking, GPURTC_ERROR_UNSUPPORTED, "no kernel could be tried: %s",
                  outcome->reason);
    if (*outcome->log)
        log_info("the trials of %s:%s", profile->kernel.symbol, outcome->log);
    if (outcome->is_spent)
        stop_worker(learner);
}

static void store_variant(struct learner *learner, const struct learned_variant *variant)
{
    struct key key = variant_key(variant);
    struct bytes encoded = {0};
    struct stored stored = {0};
    variant_encode(variant, &encoded);
    if (!encoded.failed)
        store_put(store_shared(), &key, bytes_view(&encoded));
    /* The store reports no failure, so the way to know is to look. */
    bool is_kept =
        store_get(store_shared(), &key, &stored) || store_fetch(store_shared(), &key, &stored);
    if (!is_kept && !learner->failure) {
        error_set(&learner->failure, GPURTC_ERROR_IO, "the variant of %s could not be kept",
                  variant->name);
        error_remedy(&learner->failure, "point GPURTC_CACHE_DIR at a folder that can be written");
    }
    bytes_free(&stored.storage);
    bytes_free(&encoded);
}

static void list_variants(const struct trial_outcome *outcome, struct arena *arena,
                          gpurtc_learned_kernel *result)
{
    const gpurtc_learned_variant **pointers =
        arena_array(arena, outcome->count + 1, sizeof(gpurtc_learned_variant *));
    for (size_t i = 0; pointers && i < outcome->count; i++) {
        const struct learned_variant *variant = &outcome->variants[i];
        struct key key = variant_key(variant);
        char text[KEY_TEXT_SIZE];
        gpurtc_learned_variant shown = {sizeof shown,      arena_text(arena, key_text(&key, text)),
                                        variant->summary,  variant->gain,
                                        variant->is_exact, i < outcome->new_count};
        if ((pointers[result->variant_count] = arena_copy(arena, &shown, sizeof shown)))
            result->variant_count++;
    }
    result->variants = pointers;
}

static void warn_of_looser(const struct learner *learner, const struct learned_variant *variant)
{
    if (!variant->is_exact && variant->tolerance > learner->desc.tolerance)
        log_warning(NULL,
                    "%s keeps a variant from a run with a tolerance of %g; `gpurtc-cache forget` "
                    "removes it",
                    variant->name, variant->tolerance);
}

static void learn_kernel(struct learner *learner, const struct profile *profile, double all_seconds)
{
    struct arena arena = {0};
    struct trial_outcome outcome = {"it takes under 1% of the time", .gain = 1};
    double seconds = profile_seconds(profile);
    if (seconds > 0 && seconds >= LEAST_SHARE * all_seconds)
        try_kernel(learner, profile, &arena, &outcome);
    else if (seconds <= 0 && *profile->obstacle)
        outcome.reason = profile->obstacle;
    learner->unspent_seconds -= seconds;
    for (size_t i = 0; i < outcome.new_count; i++)
        store_variant(learner, &outcome.variants[i]);
    for (size_t i = outcome.new_count; i < outcome.count; i++)
        warn_of_looser(learner, &outcome.variants[i]);
    gpurtc_learned_kernel result = {.size = sizeof result,
                                    .name = symbol_signature(&arena, profile->kernel.symbol),
                                    .device = profile->kernel.model,
                                    .launches = profile_launches(profile),
                                    .seconds = seconds,
                                    .share = all_seconds > 0 ? seconds / all_seconds : 0,
                                    .gain = outcome.gain,
                                    .reason = outcome.reason};
    list_variants(&outcome, &arena, &result);
    if (learner->desc.on_kernel)
        learner->desc.on_kernel(learner->desc.user, &result);
    arena_free(&arena);
}

static void learn_all(struct learner *learner, const struct profiles *profiles)
{
    const gpurtc_learn_desc *desc = &learner->desc;
    double all_seconds = 0;
    for (size_t i = 0; i < profiles->count; i++)
        all_seconds += profile_seconds(&profiles->items[i]);
    learner->unspent_seconds = all_seconds;
    double budget = desc->seconds > 0 ? desc->seconds : (double)settings_get()->learn_budget;
    learner->deadline = clock_milliseconds() + 1e3 * budget;
    for (size_t i = 0; i <= profiles->count && !learner->failure; i++) {
        if (desc->progress)
            desc->progress(desc->user, i, profiles->count);
        if (i < profiles->count)
            learn_kernel(learner, &profiles->items[i], all_seconds);
    }
    stop_worker(learner);
    if (learner->has_tried || learner->failure)
        gpurtc_error_destroy(learner->blocking);
    else
        learner->failure = learner->blocking;
}

static gpurtc_status check_desc(const gpurtc_learn_desc *desc, gpurtc_error **error)
{
    if (!desc->folder)
        return FAIL(error, GPURTC_ERROR_ARGUMENT, "learning needs the `folder` of a watched run");
    if (!(desc->tolerance >= 0 && desc->tolerance < 1))
        return FAIL(error, GPURTC_ERROR_ARGUMENT,
                    "the tolerance is %g, but must be at least 0 and under 1", desc->tolerance);
    if (!isfinite(desc->seconds) || desc->seconds < 0)
        return FAIL(error, GPURTC_ERROR_ARGUMENT, "the budget is %g seconds", desc->seconds);
    gpurtc_status status = settings_check(error);
    if (!status && settings_get()->no_compile)
        return FAIL(error, GPURTC_ERROR_NO_COMPILER,
                    "learning must compile, and GPURTC_NO_COMPILE is set");
    return status;
}

gpurtc_status gpurtc_cache_learn(const gpurtc_learn_desc *desc, gpurtc_error **error)
{
    if (stack_is_short())
        return STACK_RECALL(gpurtc_cache_learn, desc, error);
    struct learner learner = {0};
    struct profiles profiles = {0};
    gpurtc_status status =
        descriptor_read(desc, &learner.desc, sizeof learner.desc, "gpurtc_learn_desc", error);
    if (!status)
        status = check_desc(&learner.desc, error);
    if (!status)
        status = watch_read_profiles(learner.desc.folder, &profiles, error);
    if (!status && !profiles.count) {
        status = FAIL(error, GPURTC_ERROR_NOT_FOUND, "no launch of a CUDA kernel was seen");
        error_remedy(error, "build the program with gpurtc-cc, or launch through libgpurtc; "
                            "`gpurtc-cache inspect PROGRAM` shows what it has");
    }
    if (!status)
        learn_all(&learner, &profiles);
    arena_free(&profiles.arena);
    return learner.failure ? error_pass(error, learner.failure) : status;
}
