/* The messages between gpurtc_cache_learn and `gpurtc-worker --learn`: one order and one outcome
 * for each kernel. */
#ifndef GPURTC_LEARN_ORDER_H
#define GPURTC_LEARN_ORDER_H

#include "learn/profile.h"

enum {
    MESSAGE_TRIAL = 1,
    /* Past an order's time, for a compile or a replay that has begun. */
    TRIAL_GRACE_SECONDS = 30
};

struct trial_order {
    const char *folder;
    double tolerance;
    double seconds;
    struct profile profile;
    struct learned_variant *known; /* the kernel's, from earlier runs; the fastest first */
    size_t known_count;
};

struct trial_outcome {
    const char *reason; /* why some launches got no variant, or "" */
    const char *log;    /* the worker's own messages */
    bool is_spent;      /* a kernel faulted, so the worker can do no more */
    bool is_blocked;    /* there is no such GPU or no compiler, as `reason` says */
    double gain;        /* over all the kernel's launches, with the known variants too */
    struct learned_variant *variants;
    size_t new_count, count; /* the new ones come first, then the known that serve */
};

/* The getters return false for anything malformed. Texts and code point into `payload`. */
void trial_order_put(struct bytes *out, const struct trial_order *order);
bool trial_order_get(struct view payload, struct arena *arena, struct trial_order *order);
void trial_outcome_put(struct bytes *out, const struct trial_outcome *outcome);
bool trial_outcome_get(struct view payload, struct arena *arena, struct trial_outcome *outcome);

#endif
