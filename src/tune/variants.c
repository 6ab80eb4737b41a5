/* Loading, running and timing variants. */
#include "tune/tuner.h"

#include "base/clock.h"
#include "base/log.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

size_t knob_count(const struct tuner *tuner)
{
    return tuner->desc.constant_count + tuner->kernels.count;
}

struct variant *variants_create(struct tuner *tuner, size_t count, const size_t *settings)
{
    struct arena *arena = &tuner->arena;
    struct variant *variants = arena_array(arena, count, sizeof *variants);
    for (size_t i = 0; variants && i < count; i++) {
        variants[i].settings = arena_array(arena, knob_count(tuner) + 1, sizeof(size_t));
        variants[i].kernel_milliseconds =
            arena_array(arena, tuner->kernels.count + 1, sizeof(double));
        if (arena->failed)
            return NULL;
        if (settings)
            memcpy(variants[i].settings, settings, knob_count(tuner) * sizeof *settings);
    }
    return variants;
}

struct tuning variant_tuning(struct tuner *tuner, const struct variant *variant)
{
    struct tuning tuning = tuning_copy(&tuner->earlier, &tuner->arena);
    const size_t *setting = variant->settings;
    for (size_t i = 0; i < tuner->desc.constant_count; i++, setting++) {
        const gpurtc_tunable *constant = &tuner->desc.constants[i];
        if (*setting)
            tuning_add_constant(&tuning, &tuner->arena, constant->name,
                                constant->values[*setting - 1]);
    }
    for (size_t i = 0; i < tuner->kernels.count; i++, setting++)
        if (*setting)
            tuning_add_bounds(&tuning, &tuner->arena, tuner->kernels.items[i],
                              tuner->bounds[*setting - 1]);
    return tuning;
}

/* Each loads in the background, so that all their units share the workers. */
static void start_loading(struct tuner *tuner, struct variant *variant)
{
    struct tuning tuning = variant_tuning(tuner, variant);
    gpurtc_program_desc desc = tuner->program;
    desc.loading = GPURTC_LOAD_ASYNC;
    desc.progress = NULL;
    variant->milliseconds = INFINITY;
    for (size_t i = 0; i < tuner->kernels.count; i++)
        variant->kernel_milliseconds[i] = INFINITY;
    program_load_tuned(tuner->device, tuner->source, &desc, &tuning, &variant->program,
                       &variant->rejection);
}

static void keep_least(double *least, double value)
{
    *least = value < *least ? value : *least;
}

/* `times` is room for each kernel's. */
static void run_once(struct tuner *tuner, struct variant *variant, double *times, bool counts)
{
    memset(times, 0, tuner->kernels.count * sizeof *times);
    gpurtc_trial trial = {&tuner->reference, &tuner->kernels, times, .error = NULL};
    gpurtc_error **error = &variant->rejection;
    double start = clock_milliseconds();
    gpurtc_status status = tuner->desc.run(tuner->desc.user, variant->program, &trial, error);
    if (status && !*error)
        error_set(error, status, "the callback failed with status %d", status);
    /* After a failure too, so that one variant's work is never timed as the next one's. */
    gpurtc_device_wait(tuner->device, *error ? NULL : error);
    double elapsed = clock_milliseconds() - start;
    trial_finish(&trial, *error ? NULL : error);
    if (*error || !counts)
        return;
    tuner->times_kernels |= trial.names_kernels;
    keep_least(&variant->milliseconds, trial.is_timed ? trial.milliseconds : elapsed);
    for (size_t i = 0; i < tuner->kernels.count; i++)
        keep_least(&variant->kernel_milliseconds[i], times[i]);
}

static void log_outcome(struct tuner *tuner, const struct variant *variant)
{
    struct tuning tuning = variant_tuning(tuner, variant);
    struct bytes text = {0};
    for (size_t i = 0; i < tuning.constant_count; i++)
        bytes_format(&text, " %s=%" PRId64, tuning.constants[i].name, tuning.constants[i].value);
    for (size_t i = 0; i < tuning.row_count; i++)
        bytes_format(&text, " %s(%u,%u)", tuning.rows[i].kernel, tuning.rows[i].max_threads,
                     tuning.rows[i].min_blocks);
    const char *settings = text.size ? bytes_text(&text) : " untuned";
    if (variant->rejection)
        log_info("tuning %s: rejected, as %s:%s", tuner->bundle.name,
                 gpurtc_error_cause(variant->rejection), settings);
    else
        log_info("tuning %s: %.4f ms:%s", tuner->bundle.name, variant->milliseconds, settings);
    bytes_free(&text);
}

static void conclude(struct tuner *tuner, struct variant *variant)
{
    tuner->rejected += variant->rejection != NULL;
    if (log_enabled(GPURTC_LOG_INFO))
        log_outcome(tuner, variant);
    if (!variant->rejection)
        return;
    variant->milliseconds = INFINITY;
    for (size_t i = 0; i < tuner->kernels.count; i++)
        variant->kernel_milliseconds[i] = INFINITY;
}

static void report_progress(struct tuner *tuner)
{
    if (tuner->desc.progress && ++tuner->done < tuner->planned)
        tuner->desc.progress(tuner->desc.user, tuner->done, tuner->planned);
}

gpurtc_status variants_compare(struct tuner *tuner, struct variant *variants, size_t count,
                               gpurtc_error **error)
{
    double *times = arena_array(&tuner->arena, tuner->kernels.count + 1, sizeof *times);
    if (!times)
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < count; i++)
        start_loading(tuner, &variants[i]);
    for (size_t i = 0; i < count; i++)
        if (variants[i].program)
            program_load_all(variants[i].program, &variants[i].rejection);

    /* Round 0 warms up. Taking turns gives every variant the same clocks and temperatures. */
    for (size_t round = 0; round <= tuner->desc.repeats && !variants->rejection; round++) {
        for (size_t i = 0; i < count && !variants->rejection; i++) {
            if (!variants[i].rejection)
                run_once(tuner, &variants[i], times, round > 0);
            report_progress(tuner);
        }
    }
    if (variants->rejection)
        return error_copy(error, variants->rejection);
    for (size_t i = 0; i < count; i++)
        conclude(tuner, &variants[i]);
    tuner->tried += count - 1;
    return tuner->arena.failed ? FAIL_MEMORY(error) : GPURTC_OK;
}

void variants_release(struct variant *variants, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        gpurtc_program_destroy(variants[i].program);
        gpurtc_error_destroy(variants[i].rejection);
        variants[i].program = NULL;
        variants[i].rejection = NULL;
    }
}
