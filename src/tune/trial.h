/* What the caller's callback reports of one run of one variant: its times and its outputs. */
#ifndef GPURTC_TUNE_TRIAL_H
#define GPURTC_TUNE_TRIAL_H

#include "base/arena.h"
#include "base/bytes.h"

struct output {
    gpurtc_type type;
    struct view contents;
};

/* The first run's outputs, which every later run must repeat. Starts as {0} but for `tolerance`. */
struct reference {
    struct arena arena;
    struct output *outputs;
    size_t count;
    bool is_complete;
    double tolerance;
};

/* Set the first three, with `kernel_milliseconds` all zero, and zero the rest. */
struct gpurtc_trial {
    struct reference *reference;
    const struct strings *kernels;
    double *kernel_milliseconds; /* for each of those */
    double milliseconds;
    bool is_timed, names_kernels;
    size_t output_count;
    gpurtc_error *error;
};

void trial_add_time(gpurtc_trial *trial, const char *kernel, double milliseconds);
void trial_add_output(gpurtc_trial *trial, struct output output);
/* Hands over the trial's error, if it has one. The first trial completes the reference. */
gpurtc_status trial_finish(gpurtc_trial *trial, gpurtc_error **error);

#endif
