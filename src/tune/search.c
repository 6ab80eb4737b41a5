/* The search turns one knob at a time, so its cost is the sum of the knobs' candidates and not
 * their product. Where the callback times each kernel, all their bounds are turned at once. */
#include "tune/tuner.h"

static const double LEAST_GAIN = 1.02; /* less is taken for noise */

static bool is_faster(double challenger, double holder)
{
    return challenger * LEAST_GAIN < holder;
}

static size_t candidate_count(const struct tuner *tuner, size_t knob)
{
    return knob < tuner->desc.constant_count ? tuner->desc.constants[knob].count
                                             : tuner->bounds_count;
}

/* Variant 0 is the best so far, and variant n has the knob at its candidate n. */
static gpurtc_status turn_knob(struct tuner *tuner, struct variant *best, size_t knob,
                               gpurtc_error **error)
{
    size_t count = 1 + candidate_count(tuner, knob), fastest = 0;
    struct variant *variants = variants_create(tuner, count, best->settings);
    if (!variants)
        return FAIL_MEMORY(error);
    for (size_t i = 1; i < count; i++)
        variants[i].settings[knob] = i;
    gpurtc_status status = variants_compare(tuner, variants, count, error);
    for (size_t i = 1; i < count; i++)
        if (variants[i].milliseconds < variants[fastest].milliseconds)
            fastest = i;
    if (!status && is_faster(variants[fastest].milliseconds, variants->milliseconds))
        best->settings[knob] = fastest;
    variants_release(variants, count);
    return status;
}

/* A candidate that failed for all kernels together may suit all but one of them. This tries it on
 * each alone, and fills in the times of `together` for those that it suits. */
static gpurtc_status try_apart(struct tuner *tuner, const struct variant *best, size_t candidate,
                               struct variant *together, gpurtc_error **error)
{
    size_t count = 1;
    struct variant *variants = variants_create(tuner, 1 + tuner->kernels.count, best->settings);
    if (!variants)
        return FAIL_MEMORY(error);
    for (size_t kernel = 0; kernel < tuner->kernels.count; kernel++)
        if (best->kernel_milliseconds[kernel] > 0)
            variants[count++].settings[tuner->desc.constant_count + kernel] = candidate;
    gpurtc_status status = count > 2 ? variants_compare(tuner, variants, count, error) : GPURTC_OK;
    for (size_t kernel = 0, i = 1; kernel < tuner->kernels.count && count > 2; kernel++)
        if (best->kernel_milliseconds[kernel] > 0)
            together->kernel_milliseconds[kernel] = variants[i++].kernel_milliseconds[kernel];
    variants_release(variants, count);
    return status;
}

static void choose_bounds(const struct variant *variants, size_t count, size_t kernel,
                          size_t *setting)
{
    size_t fastest = 0;
    for (size_t i = 1; i < count; i++)
        if (variants[i].kernel_milliseconds[kernel] < variants[fastest].kernel_milliseconds[kernel])
            fastest = i;
    if (is_faster(variants[fastest].kernel_milliseconds[kernel],
                  variants->kernel_milliseconds[kernel]))
        *setting = fastest;
}

/* A kernel that took no time is never launched, and is left alone. */
static gpurtc_status turn_all_bounds(struct tuner *tuner, struct variant *best,
                                     gpurtc_error **error)
{
    size_t count = 1 + tuner->bounds_count, first = tuner->desc.constant_count;
    struct variant *variants = variants_create(tuner, count, best->settings);
    if (!variants)
        return FAIL_MEMORY(error);
    for (size_t i = 1; i < count; i++)
        for (size_t kernel = 0; kernel < tuner->kernels.count; kernel++)
            if (best->kernel_milliseconds[kernel] > 0)
                variants[i].settings[first + kernel] = i;
    gpurtc_status status = variants_compare(tuner, variants, count, error);
    for (size_t i = 1; i < count && !status; i++)
        if (variants[i].rejection)
            status = try_apart(tuner, best, i, &variants[i], error);
    for (size_t kernel = 0; kernel < tuner->kernels.count && !status; kernel++)
        if (best->kernel_milliseconds[kernel] > 0)
            choose_bounds(variants, count, kernel, &best->settings[first + kernel]);
    variants_release(variants, count);
    return status;
}

static size_t single_knobs(const struct tuner *tuner)
{
    return tuner->times_kernels ? tuner->desc.constant_count : knob_count(tuner);
}

static gpurtc_status sweep(struct tuner *tuner, struct variant *best, gpurtc_error **error)
{
    gpurtc_status status = GPURTC_OK;
    for (size_t knob = 0; knob < single_knobs(tuner) && !status; knob++)
        status = turn_knob(tuner, best, knob, error);
    return status || !tuner->times_kernels ? status : turn_all_bounds(tuner, best, error);
}

static size_t runs_in_a_sweep(const struct tuner *tuner)
{
    size_t variants = tuner->times_kernels ? 1 + tuner->bounds_count : 0;
    for (size_t knob = 0; knob < single_knobs(tuner); knob++)
        variants += 1 + candidate_count(tuner, knob);
    return variants * (1 + tuner->desc.repeats);
}

gpurtc_status search(struct tuner *tuner, struct variant *best, gpurtc_error **error)
{
    /* A constant's best value may depend on a knob that was turned after it. */
    size_t sweeps = tuner->desc.constant_count > 0 && knob_count(tuner) > 1 ? 2 : 1;
    tuner->planned = tuner->done + sweeps * runs_in_a_sweep(tuner) + 1;
    gpurtc_status status = GPURTC_OK;
    for (size_t i = 0; i < sweeps && !status; i++)
        status = sweep(tuner, best, error);
    return status;
}
