/* A capture is one launch with a copy of all the device memory that it can reach, as that was just
 * before it. It is replayed in another process, so a trial can never harm the application. */
#ifndef GPURTC_LEARN_CAPTURE_H
#define GPURTC_LEARN_CAPTURE_H

#include "base/dictionary.h"
#include "learn/variant.h"

#define CHUNK_SIZE ((size_t)4 << 20)

enum region_kind {
    REGION_DEVICE,
    REGION_VARIABLE,
    REGION_HOST, /* pinned or managed; these two are not copied */
    REGION_PEER,
    REGION_KINDS
};

/* An allocation or a variable. */
struct region {
    enum region_kind kind;
    uint64_t address, size;
    const char *variable; /* its symbol, or "" */
    uint64_t *chunks;     /* where each is in the memory file */
};

struct capture {
    uint32_t *words; /* as in a profile */
    size_t word_count;
    int32_t carveout;
    uint64_t memory;        /* the name of that file */
    struct region *regions; /* by address */
    size_t region_count;
};

static inline bool region_is_copied(const struct region *region)
{
    return region->kind == REGION_DEVICE || region->kind == REGION_VARIABLE;
}

static inline size_t region_chunk_count(const struct region *region)
{
    return region_is_copied(region) ? (region->size + CHUNK_SIZE - 1) / CHUNK_SIZE : 0;
}

/* A quick test. The driver's addresses lie in two places, each far smaller than a terabyte: those
 * of cudaMallocAsync may be low, and the others are high. */
static inline bool capture_may_point(const struct capture *capture, uint64_t value)
{
    const uint64_t reach = UINT64_C(1) << 40;
    return (value - capture->regions[0].address + reach < 2 * reach ||
            value - capture->regions[capture->region_count - 1].address + reach < 2 * reach) &&
           value >> 32;
}

/* The region that has the address, or NULL. */
const struct region *capture_find(const struct capture *capture, uint64_t address);
/* The same, or else the one that ends there. */
const struct region *capture_find_or_end(const struct capture *capture, uint64_t address);
void capture_encode(const struct capture *capture, struct bytes *out);
gpurtc_status capture_load(const char *path, struct arena *arena, struct capture *capture,
                           gpurtc_error **error);

/* ---- snapshot.c ---- */

/* A process's memory file. A chunk that is there already is not written again. */
struct memory_file {
    uint64_t name, size;
    const char *path;
    struct arena arena;
    struct dictionary chunks;
};

/* With the current context. Whether the driver knows the address. */
bool snapshot_is_pointer(uint64_t address);
/* Fills in the regions of a capture that has its words, within about that time. Returns why it
 * could not, or NULL. `function` is the kernel's, and `variables` those of its module. */
const char *snapshot_take(struct capture *capture, struct arena *arena, void *function,
                          const struct strings *variables, struct memory_file *file,
                          double seconds);

#endif
