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

/* Each of a variant's blocks stands for `count` neighbours on one axis, whose size is a fact. */
struct merging {
    uint32_t axis;
    uint32_t count; /* 0 if each stands for itself */
};

/* The size of the grid that the variant is launched with. */
static inline uint32_t merged_size(struct merging merging, const uint32_t grid[3], uint32_t axis)
{
    bool is_merged = merging.count && axis == merging.axis && grid[axis];
    return is_merged ? (grid[axis] - 1) / merging.count + 1 : grid[axis];
}

#endif
