/* Running a kernel's threads in other blocks than it was launched with. */
#ifndef GPURTC_TRANSFORM_PTX_REGROUP_H
#define GPURTC_TRANSFORM_PTX_REGROUP_H

#include "transform/ptx_variant.h"

/* ptx_regroup.c */

/* What passes over the place before a statement. */
struct ptx_place {
    bool is_looped, is_skipped, holds_carry;
    bool has_near_carry; /* set since the last label */
    bool starts_tail;
    size_t target;       /* of the statement, if it is a branch or a return; else 0 */
    size_t first_branch; /* to the statement, counted from 1; 0 if there is none */
};

/* One for each statement, and one for the end. No branch leads to the first, a declaration. */
struct ptx_place *ptx_map_places(struct arena *arena, const struct ptx_body *body);
/* Whether it waits for other threads. */
bool ptx_is_collective(const char *opcode);

/* How many of its blocks may become one; 1 if they could then wait for each other. */
uint32_t ptx_merge_limit(const struct ptx_kernel *kernel);

/* What may be dealt into other blocks, as it has nothing to do with the others of its kind. */
enum repacking {
    REPACK_NOTHING,
    REPACK_WARPS,
    REPACK_THREADS
};

enum repacking ptx_repack_limit(const struct ptx_kernel *kernel);

/* ptx_merge.c */
struct ptx_body ptx_merge(struct arena *arena, const struct ptx_body *body,
                          const struct variant_recipe *recipe);
/* ptx_repack.c */
struct ptx_body ptx_repack(struct arena *arena, const struct ptx_body *body,
                           const struct variant_recipe *recipe);

#endif
