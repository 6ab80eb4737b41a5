/* Making a variant of a kernel from its PTX.
 *
 * Folding edits the PTX: known fields and sizes become numbers. ptxas alone gains little from that,
 * as it neither simplifies a division nor unrolls a whole loop. So the folded PTX can be lifted:
 * its integer arithmetic and its branches become C++ again, which NVRTC optimises. All that touches
 * memory stays as it was, in its order.
 *
 * A variant is a module of its own. It finds the original's variables in a table of addresses. */
#ifndef GPURTC_TRANSFORM_PTX_VARIANT_H
#define GPURTC_TRANSFORM_PTX_VARIANT_H

#include "transform/facts.h"
#include "transform/ptx_kernel.h"

/* Four bytes of a __constant__ variable. */
struct constant_word {
    uint32_t variable, offset;
    uint32_t value;
};

/* The variant compares them as it starts, and runs unfolded code if any has changed. */
struct constant_words {
    struct constant_word *items;
    size_t count;
};

enum lifting {
    LIFT_NOTHING,
    LIFT_INTEGERS,
    LIFT_FLOATS,     /* too; this can change which products are fused with sums */
    LIFT_RECIPROCALS /* and divide by multiplying, which changes the last bit */
};

/* Kinds of atomic sum. Joining those of floats changes how they round. */
enum {
    SUMS_OF_INTEGERS = 1,
    SUMS_OF_FLOATS = 2
};

struct variant_recipe {
    struct facts facts;
    struct constant_words constants;
    enum lifting lifting;
    uint32_t min_blocks; /* on a multiprocessor; 0 leaves the registers to ptxas */
    bool hides_block;    /* from ptxas, which then chooses them as if it might be any */
    bool approximates;
    unsigned joined_sums; /* their kinds */
    struct regrouping regrouping;
    bool transposes; /* repacked threads are counted along y first */
};

static inline struct sizes recipe_sizes(const struct variant_recipe *recipe)
{
    return regrouped(recipe->regrouping, recipe->facts.grid, recipe->facts.block);
}

/* ptx_fold.c */

/* The register through which a variant reaches the original's variables. */
#define VARIABLE_ADDRESS "%gpurtc_address"

/* Those that the kernel loads from fixed places, with no values yet. */
struct constant_words ptx_list_constants(const struct ptx_kernel *kernel);
struct ptx_body ptx_fold(const struct ptx_kernel *kernel, const struct variant_recipe *recipe);
/* A called function's body, with the original's variables. */
struct ptx_body ptx_bind_variables(const struct ptx_kernel *kernel, const struct ptx_body *body);

/* ptx_approximate.c */

/* The registers that go into a value which is cut to a whole number, where a last bit can become
 * another index. Free it with dictionary_free. */
struct dictionary ptx_list_truncated(struct arena *arena, const struct ptx_body *body);
/* `name` is that of the body's function. */
struct ptx_body ptx_approximate(struct arena *arena, const char *name, const struct ptx_body *body);

/* ptx_atomics.c */

/* The names in all operands but the results of atomics. Free it with dictionary_free. */
struct dictionary ptx_list_used(struct arena *arena, const struct ptx_body *body);
/* The kinds that could be joined. */
unsigned ptx_find_sums(struct arena *arena, const struct ptx_body *body);
struct ptx_body ptx_join_sums(struct arena *arena, const struct ptx_body *body, unsigned kinds);

/* ptx_variant.c. Appends a source for NVRTC, whose kernel has the original's symbol. False if the
 * kernel cannot be lifted. */
bool ptx_write_variant(const struct ptx_kernel *kernel, const struct variant_recipe *recipe,
                       struct bytes *source);

#endif
