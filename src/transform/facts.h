/* Facts are what a variant of a kernel takes for granted about each launch. */
#ifndef GPURTC_TRANSFORM_FACTS_H
#define GPURTC_TRANSFORM_FACTS_H

#include "base/error.h"

/* A variant's variable that holds the addresses of the original's. */
#define VARIANT_TABLE "gpurtc_variables"

enum fact_kind {
    FACT_VALUE,     /* the field has this value */
    FACT_ALIGNMENT, /* the field is a multiple of this value */
    FACT_WRITTEN,   /* the kernel writes through this pointer */
    FACT_APART,     /* this pointer is in no allocation that a written one is in */
    FACT_KINDS
};

/* About a field: 1, 2, 4 or 8 bytes of a parameter, which the kernel reads as one value. */
struct fact {
    enum fact_kind kind;
    uint32_t parameter, offset, size;
    uint64_t value;
};

struct facts {
    uint32_t grid[3]; /* 0 where it may be anything */
    uint32_t block[3];
    uint32_t shared_bytes;
    struct fact *items;
    size_t count;
};

/* How a variant's blocks differ from the original's. At most one of the counts is not 0. */
struct regrouping {
    uint32_t axis;
    uint32_t merged;  /* neighbours on that axis of the grid, whose size is a fact, run as one */
    uint32_t threads; /* in each flat block that a row is repacked into; the grid's x is a fact */
};

struct sizes {
    uint32_t grid[3], block[3];
};

/* Those that the variant is launched with. */
static inline struct sizes regrouped(struct regrouping how, const uint32_t grid[3],
                                     const uint32_t block[3])
{
    struct sizes sizes = {{grid[0], grid[1], grid[2]}, {block[0], block[1], block[2]}};
    if (how.merged && grid[how.axis])
        sizes.grid[how.axis] = (grid[how.axis] - 1) / how.merged + 1;
    if (how.threads) {
        sizes.grid[0] = (grid[0] * block[0] * block[1] * block[2] - 1) / how.threads + 1;
        sizes.block[0] = how.threads;
        sizes.block[1] = sizes.block[2] = 1;
    }
    return sizes;
}

#endif
