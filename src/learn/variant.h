/* A variant is a kernel compiled again for some facts, found to write the same bytes and to be
 * faster. Each is an entry of the store that holds its own code, so what runs is what was tried. */
#ifndef GPURTC_LEARN_VARIANT_H
#define GPURTC_LEARN_VARIANT_H

#include "base/codec.h"
#include "store/store.h"
#include "transform/facts.h"

/* One kernel of one build, on one model of device. */
struct kernel_identity {
    struct digest subject; /* names all the variants of its bundle */
    uint64_t image;        /* the checksum of the code that has it */
    const char *symbol;
    const char *model;
};

enum {
    CARVEOUT_DEFAULT = -1
};

/* Owns nothing. */
struct learned_variant {
    struct kernel_identity kernel;
    struct facts facts;
    struct strings variables; /* whose addresses go in its table */
    int32_t carveout;         /* percent of the L1 cache for shared memory */
    struct view code;
    struct regrouping regrouping;

    /* These only describe it. */
    const char *bundle, *name, *target, *compiler;
    const char *summary; /* of what was folded */
    double gain;         /* the original's time over its own */
    double tolerance;    /* that the learning run was given */
    bool is_exact;       /* else it needed the tolerance */
    uint32_t registers;
    uint64_t created;
};

struct digest variant_subject(const struct digest *bundle);
struct key variant_key(const struct learned_variant *variant);
void variant_encode(const struct learned_variant *variant, struct bytes *out);
/* Texts and code point into `bytes`. */
gpurtc_status variant_decode(struct view bytes, struct arena *arena,
                             struct learned_variant *variant, gpurtc_error **error);

void identity_put(struct bytes *out, const struct kernel_identity *identity);
struct kernel_identity identity_get(struct reader *in);
bool identity_equal(const struct kernel_identity *a, const struct kernel_identity *b);
void put_real(struct bytes *out, double value);
double get_real(struct reader *in);

/* A bundle's variants, from all local tiers, the greatest gain first. */
struct learned_variants {
    struct arena arena;
    struct learned_variant *items;
    size_t count;
};

enum server_use {
    SERVER_UNUSED,
    SERVER_IF_NONE, /* is asked if there is no variant here */
    SERVER_ASKED
};

/* One that is damaged costs a warning. Free the arena. */
struct learned_variants variants_find(const struct digest *subject, enum server_use server);

/* ---- facts.c ---- */

/* A launch's grid, block and bytes of dynamic shared memory, as they are passed to the driver. */
enum {
    SHAPE_BLOCK = 3,
    SHAPE_SHARED = 6,
    SHAPE_WORDS = 7
};

/* Sets the bounds of the allocation that has the address. False if there is none. */
typedef bool allocation_finder(uint64_t address, uint64_t *start, size_t *size);

/* The guard. `arguments` has the address of each. `find` is called only for FACT_WRITTEN. */
bool facts_hold(const struct facts *facts, const uint32_t shape[SHAPE_WORDS],
                void *const *arguments, allocation_finder *find);
void facts_put(struct bytes *out, const struct facts *facts);
struct facts facts_get(struct reader *in, struct arena *arena);
/* "argument 2, bytes 8 to 11" and "= 100", for a person. */
const char *fact_place(struct arena *arena, const struct fact *fact);
const char *fact_claim(struct arena *arena, const struct fact *fact);

#endif
