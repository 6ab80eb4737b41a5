#include "tune/trial.h"

#include <math.h>
#include <string.h>

void trial_add_time(gpurtc_trial *trial, const char *kernel, double milliseconds)
{
    if (!(milliseconds >= 0 && milliseconds < INFINITY) && !trial->error)
        error_set(&trial->error, GPURTC_ERROR_ARGUMENT, "%g ms is not a time", milliseconds);
    trial->milliseconds += milliseconds;
    trial->is_timed = true;
    trial->names_kernels |= kernel != NULL;
    /* A template's instances share its launch bounds. */
    size_t length = kernel ? strcspn(kernel, "<") : 0;
    for (size_t i = 0; kernel && i < trial->kernels->count; i++) {
        const char *name = trial->kernels->items[i];
        if (strcmp(name, kernel) == 0 || (strncmp(name, kernel, length) == 0 && !name[length]))
            trial->kernel_milliseconds[i] += milliseconds;
    }
}

/* 0 for a type that is compared exactly. */
static size_t real_size(gpurtc_type type)
{
    return type == GPURTC_TYPE_FLOAT    ? sizeof(float)
           : type == GPURTC_TYPE_DOUBLE ? sizeof(double)
                                        : 0;
}

static double real_at(const struct output *output, size_t index)
{
    size_t size = real_size(output->type);
    union {
        float single;
        double wide;
    } value = {.wide = 0};
    memcpy(&value, (const char *)output->contents.data + index * size, size);
    return size == sizeof(float) ? value.single : value.wide;
}

/* A sum that nearly cancels is judged against the array's typical value, not its own tiny one. */
static gpurtc_status compare_reals(const struct output *first, const struct output *output,
                                   double tolerance, gpurtc_error **error)
{
    size_t count = first->contents.size / real_size(first->type);
    double typical = 0;
    for (size_t i = 0; i < count; i++)
        if (isfinite(real_at(first, i)))
            typical += fabs(real_at(first, i)) / (double)count;
    for (size_t i = 0; i < count; i++) {
        double expected = real_at(first, i), value = real_at(output, i);
        double scale = fabs(expected) > typical ? fabs(expected) : typical;
        if (value != expected && !(isnan(value) && isnan(expected)) &&
            !(isfinite(expected) && fabs(value - expected) <= tolerance * scale))
            return FAIL(error, GPURTC_ERROR_ARGUMENT, "element %zu is %.9g and was first %.9g", i,
                        value, expected);
    }
    return GPURTC_OK;
}

static gpurtc_status compare(const struct output *first, const struct output *output,
                             double tolerance, gpurtc_error **error)
{
    if (output->type != first->type || output->contents.size != first->contents.size)
        return FAIL(error, GPURTC_ERROR_ARGUMENT, "its size or type is not what it was first");
    if (real_size(first->type))
        return compare_reals(first, output, tolerance, error);
    const char *expected = first->contents.data, *bytes = output->contents.data;
    for (size_t i = 0; i < first->contents.size; i++)
        if (bytes[i] != expected[i])
            return FAIL(error, GPURTC_ERROR_ARGUMENT, "byte %zu is not what it was first", i);
    return GPURTC_OK;
}

static gpurtc_status remember(struct reference *reference, struct output output,
                              gpurtc_error **error)
{
    struct output *outputs =
        arena_grow(&reference->arena, reference->outputs, reference->count, sizeof *outputs);
    output.contents.data =
        arena_copy(&reference->arena, output.contents.data, output.contents.size);
    if (!outputs || !output.contents.data)
        return FAIL_MEMORY(error);
    reference->outputs = outputs;
    outputs[reference->count++] = output;
    return GPURTC_OK;
}

void trial_add_output(gpurtc_trial *trial, struct output output)
{
    struct reference *reference = trial->reference;
    size_t index = trial->output_count++, size = real_size(output.type);
    if (trial->error)
        return;
    if ((!output.contents.data && output.contents.size) || (size && output.contents.size % size))
        error_set(&trial->error, GPURTC_ERROR_ARGUMENT, "it is NULL, or not whole elements");
    else if (!reference->is_complete)
        remember(reference, output, &trial->error);
    else if (index < reference->count)
        compare(&reference->outputs[index], &output, reference->tolerance, &trial->error);
    if (trial->error)
        error_context(&trial->error, "output %zu", index + 1);
}

gpurtc_status trial_finish(gpurtc_trial *trial, gpurtc_error **error)
{
    struct reference *reference = trial->reference;
    reference->is_complete = true;
    if (trial->error)
        return error_pass(error, trial->error);
    if (trial->output_count != reference->count)
        return FAIL(error, GPURTC_ERROR_ARGUMENT, "there are %zu outputs, and there were first %zu",
                    trial->output_count, reference->count);
    if (trial->output_count > 0)
        return GPURTC_OK;
    error_set(error, GPURTC_ERROR_ARGUMENT, "there is no output, so variants cannot be checked");
    error_remedy(error, "call gpurtc_trial_output from the callback");
    return GPURTC_ERROR_ARGUMENT;
}
