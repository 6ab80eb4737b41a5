/* What the three searches share while they grow a seed into a candidate. */
#ifndef TRACKING_SCENE_H
#define TRACKING_SCENE_H

#include "hit_errors.h"

#define LOG_TWO_PI 1.837877f
#define SEED_HITS 3u

/* What a walk reads. */
struct scene {
    setup_pointer setup;
    struct tracking_event event;
    GPURTC_GLOBAL const float *input;
    GPURTC_GLOBAL const struct tracking_field_node *field;
    GPURTC_GLOBAL const struct tracking_layer_index *indices;
    GPURTC_GLOBAL const struct tracking_hit *hits;
    GPURTC_GLOBAL const struct tracking_tally *tally;
};

struct progress {
    float score;
    uint32_t hit_count, layers, holes;
};

/* A candidate, but for its hits. */
struct grown {
    struct progress progress;
    float q_over_pt; /* at the outer end */
};

/* The log of Student's density in two dimensions over that of chance, which is `chance` hits in
 * 2 pi times the area of the errors. */
GPURTC_FUNCTION float student_score(float chi2, float chance)
{
    /* The logarithm of not-a-number would differ between devices. */
    if (!is_within(chance, 1e30f) || !is_within(chi2, 1e30f))
        return -GPURTC_NO_ARC;
    float tail = gpurtc_log(1.0f + fabsf(chi2) / TAIL_DEGREES);
    return -(0.5f * TAIL_DEGREES + 1.0f) * tail - gpurtc_log(chance);
}

#endif
