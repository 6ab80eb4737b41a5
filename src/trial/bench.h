/* Judging candidates beside the original, on a goal's captures. */
#ifndef GPURTC_TRIAL_BENCH_H
#define GPURTC_TRIAL_BENCH_H

#include "trial/replay.h"

struct bench {
    struct rig *rig;
    const struct goals *goals;
    const char *folder;
    driver_module module; /* the original's */
    struct runner original;
    struct tolerance tolerance;

    struct replay replays[GOAL_CAPTURE_LIMIT];
    size_t replay_count;
    enum likeness own_likeness; /* of the original's runs to each other */
    double original_seconds;
};

/* Set the fields before `replays` first. Returns why the goal cannot be judged, or NULL. Close it
 * either way. */
const char *bench_open(struct bench *bench, const struct goal *goal);
void bench_close(struct bench *bench);
/* Those that the kernel loads, that are few enough, and that all the captures agree on. */
struct constant_words bench_read_constants(struct bench *bench);
/* For search_tools. */
void bench_measure(struct bench *bench, struct candidate *candidate, bool is_careful);
/* Checks a candidate on one capture, with the bench closed. LIKENESS_UNKNOWN if that cannot be
 * replayed. */
enum likeness bench_confirm(struct bench *bench, const struct candidate *candidate,
                            const struct capture *capture);

#endif
