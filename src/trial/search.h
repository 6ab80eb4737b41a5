/* Finding the best variant for a goal. The tools do all that needs a compiler or a GPU. */
#ifndef GPURTC_TRIAL_SEARCH_H
#define GPURTC_TRIAL_SEARCH_H

#include "transform/ptx_regroup.h"
#include "trial/goal.h"

/* How what a candidate writes compares with the original's. */
enum likeness {
    LIKENESS_UNKNOWN, /* it did not compile or load */
    LIKENESS_DIFFERENT,
    LIKENESS_CLOSE, /* within the tolerance */
    LIKENESS_EQUAL
};

struct candidate {
    struct variant_recipe recipe;
    const char *option; /* for ptxas, or NULL */
    int32_t carveout;

    /* From `build`. */
    struct view code;
    const char *compiler;
    /* From `measure`. */
    enum likeness likeness;
    double gain;
    uint32_t registers, shared_bytes;
    uint32_t blocks, most_blocks; /* on a multiprocessor: now, and with few enough registers */
};

struct search_tools {
    /* All at once. One that fails gets no code. */
    void (*build)(void *user, struct candidate *candidates, size_t count);
    void (*measure)(void *user, struct candidate *candidate, bool is_careful);
    bool (*has_time)(void *user);
    void *user;
};

struct search {
    const struct goal *goal;
    struct constant_words constants; /* those that may be folded */
    int32_t carveout;                /* the original's */
    bool has_tolerance;
    struct search_tools tools;
    uint32_t merge_limit;
    enum repacking repack_limit;
    unsigned sums; /* the kinds that the kernel has */
};

/* Returns why no candidate is kept, or else NULL and the winner. */
const char *search_run(const struct search *search, struct candidate *winner);
/* "3 values, block 256, grid, alignment, 4 blocks a multiprocessor" */
const char *candidate_summary(struct arena *arena, const struct candidate *candidate);

#endif
