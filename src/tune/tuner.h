/* Searches a program's launch bounds and constants for the fastest variant with the same output.
 *
 * A knob is one thing that is varied: first the constants, then each kernel's bounds. A variant has
 * a setting for every knob: 0 leaves it untuned, and n is its candidate number n. */
#ifndef GPURTC_TUNE_TUNER_H
#define GPURTC_TUNE_TUNER_H

#include "program/program.h"
#include "tune/trial.h"

enum {
    CANDIDATE_LIMIT = 256 /* for one knob */
};

struct variant {
    size_t *settings;
    gpurtc_program *program;
    gpurtc_error *rejection;
    /* The least of its runs: whatever disturbs a run only ever adds time. */
    double milliseconds;
    double *kernel_milliseconds;
};

struct tuner {
    struct arena arena;
    gpurtc_device *device;
    const gpurtc_bundle *source;
    struct bundle bundle;
    gpurtc_program_desc program; /* both have been through descriptor_read */
    gpurtc_tune_desc desc;
    struct strings kernels;
    gpurtc_bounds bounds[CANDIDATE_LIMIT];
    size_t bounds_count;
    struct tuning earlier; /* what is stored for knobs that are not varied now */
    struct reference reference;
    bool times_kernels; /* the callback says how long each kernel took */
    size_t tried, rejected;
    size_t done, planned; /* for the progress callback */
};

/* tuner.c: fill the first two fields after the arena and the descriptors, and zero the rest. */
gpurtc_status tuner_run(struct tuner *tuner, gpurtc_tuning **result, gpurtc_error **error);
void tuner_free(struct tuner *tuner);
void tuner_free_result(gpurtc_tuning *tuning);

/* search.c: changes `best` from the untuned settings to the fastest found. */
gpurtc_status search(struct tuner *tuner, struct variant *best, gpurtc_error **error);

/* variants.c */
size_t knob_count(const struct tuner *tuner);
/* Variants in the tuner's arena, each with a copy of `settings` (NULL for untuned). */
struct variant *variants_create(struct tuner *tuner, size_t count, const size_t *settings);
struct tuning variant_tuning(struct tuner *tuner, const struct variant *variant);
/* Compiles the variants together, then runs them in turn several times. One that fails or differs
 * gets a `rejection` and an infinite time; only the first one's failure is an error. */
gpurtc_status variants_compare(struct tuner *tuner, struct variant *variants, size_t count,
                               gpurtc_error **error);
/* Frees their programs and rejections. */
void variants_release(struct variant *variants, size_t count);

#endif
