/* Choosing what to fold. A goal is a set of facts that held for a good part of a kernel's time,
 * with the captures to try them on. Nothing here needs a GPU. */
#ifndef GPURTC_TRIAL_GOAL_H
#define GPURTC_TRIAL_GOAL_H

#include "learn/capture.h"
#include "learn/profile.h"
#include "transform/ptx_variant.h"

enum {
    GOAL_CAPTURE_LIMIT = 3
};

struct goal {
    struct facts sizes; /* only the block, and the alignment of pointers */
    struct facts facts; /* also the grid and the values */
    struct facts apart; /* also which pointers are apart; no `items` if that cannot be shown */
    const struct capture *captures[GOAL_CAPTURE_LIMIT]; /* the one to time comes first */
    size_t capture_count;
};

struct goals {
    const struct profile *profile;
    const struct ptx_kernel *kernel;
    /* Those of each pattern; NULL where it has none. */
    const struct capture *captures[PATTERN_LIMIT][PATTERN_CAPTURES];
    bool is_settled[PATTERN_LIMIT];
};

/* Whether a variant with these facts would run in that launch's place. */
bool goals_serve(const struct goals *goals, const struct facts *facts,
                 const struct capture *capture);
/* Settles the patterns for all of whose launches the facts hold. Returns their share of the
 * kernel's time. */
double goals_settle(struct goals *goals, const struct facts *facts);
/* The next that is worth trying. False if there is none. */
bool goals_next(struct goals *goals, struct goal *goal);

/* A field's value in a launch's words. */
uint64_t goal_field_value(const struct profile *profile, const struct ptx_field *field,
                          const uint32_t *words);

#endif
