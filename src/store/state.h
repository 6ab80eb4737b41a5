/* What a store is made of. For src/store alone. */
#ifndef GPURTC_STORE_STATE_H
#define GPURTC_STORE_STATE_H

#include "base/arena.h"
#include "store/tier.h"

/* What outlasts store_configure. */
struct lasting {
    _Atomic(struct tier *) attached;
    _Atomic uint64_t counters[COUNTER_COUNT];
};

/* Nothing that a hit reads changes after store_open, except atomically. */
struct store {
    struct store_options options;
    struct lasting *lasting;
    struct tier *tiers;     /* the cache folder, if any, then the read-only tiers */
    struct tier *cache;     /* NULL if there is none... */
    const char *no_cache;   /* ...and then why */
    struct remote *remote;  /* NULL if there is none */
    struct bytes watches;   /* see holder.c */
    struct store *replaced; /* kept, because other threads may still be using it */
    struct lasting own_lasting;
    struct arena arena;
};

/* The local tiers in the order of look-up: pass NULL for the first. NULL after the last. */
struct tier *store_next_tier(const struct store *store, const struct tier *tier);

static inline void store_count(struct store *store, enum store_counter counter, uint64_t amount)
{
    atomic_fetch_add_explicit(&store->lasting->counters[counter], amount, memory_order_relaxed);
}

/* For what needs the cache folder: fails if there is none or it is unusable. */
gpurtc_status cache_require(struct store *store, bool *exists, gpurtc_error **error);

/* One lock for the process, safe across fork. Hold it for no system call that can wait. */
void stores_lock(void);
void stores_unlock(void);

#endif
