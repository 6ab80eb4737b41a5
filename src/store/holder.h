/* What a lease says, in a file or on the server, and what a waiter makes of it over time. */
#ifndef GPURTC_STORE_HOLDER_H
#define GPURTC_STORE_HOLDER_H

#include "store/state.h"

/* Compared, never interpreted, by other hosts: so it needs no version and no byte order. */
struct holder {
    uint64_t token; /* random: process ids and host names repeat across containers */
    uint64_t beats;
    uint64_t realm; /* the boot and the namespace in which `process` means something, or 0 */
    uint64_t process;
};

struct holder holder_of_this_process(void);
/* True only if it is certain. */
bool holder_is_dead(const struct holder *holder);

struct sighting {
    double silence;   /* milliseconds, on our own clock, since we saw the lease change */
    bool is_hopeless; /* holders come and go and store nothing, so waiting only forms a queue */
};

/* Notes that `holder` has the key's lease. */
struct sighting holder_watch(struct store *store, const struct key *key,
                             const struct holder *holder);
/* True if the key was held so recently that it is not yet worth asking the server about it. */
bool holder_was_just_seen(struct store *store, const struct key *key);
void holder_forget(struct store *store, const struct key *key);

#endif
