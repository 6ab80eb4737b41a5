/* A lease is on the server when there is one, which covers this node too, and otherwise a file. */
#include "base/clock.h"
#include "store/lease_file.h"
#include "store/remote.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    BEATS_IN_TIMEOUT = 10
};

struct lease {
    struct store *store;
    struct key key;
    struct holder us;
    bool is_remote;
    double renewed;
};

static enum claim claim_remotely(struct lease *lease)
{
    struct store *store = lease->store;
    if (remote_grants_leases(store->remote) && holder_was_just_seen(store, &lease->key))
        return CLAIM_HELD;
    struct holder holder = {0};
    if (!remote_lease(store->remote, &lease->key, lease->us.token, &holder.token))
        return CLAIM_IMPOSSIBLE;
    lease->is_remote = true;
    if (holder.token == lease->us.token)
        return CLAIM_GRANTED;
    return holder_watch(store, &lease->key, &holder).is_hopeless ? CLAIM_IMPOSSIBLE : CLAIM_HELD;
}

bool store_lease(struct store *store, const struct key *key, struct lease **lease)
{
    *lease = NULL;
    struct lease *claimed = store->cache || store->remote ? malloc(sizeof *claimed) : NULL;
    if (!claimed)
        return true;
    *claimed = (struct lease){store, *key, holder_of_this_process(), false, clock_milliseconds()};
    enum claim claim = store->remote ? claim_remotely(claimed) : CLAIM_IMPOSSIBLE;
    if (claim == CLAIM_IMPOSSIBLE && !claimed->is_remote && store->cache)
        claim = lease_file_claim(store, key, &claimed->us);
    if (claim != CLAIM_HELD)
        holder_forget(store, key);
    if (claim == CLAIM_GRANTED)
        *lease = claimed;
    else
        free(claimed);
    return claim != CLAIM_HELD;
}

/* The child of a fork has a copy of its parent's leases, but no claim. */
static bool is_ours(const struct lease *lease)
{
    return lease->us.process == (uint64_t)getpid();
}

void lease_beat(struct lease *lease)
{
    if (!lease)
        return;
    double now = clock_milliseconds();
    struct store *store = lease->store;
    if (now - lease->renewed < store->options.lease_timeout / BEATS_IN_TIMEOUT || !is_ours(lease))
        return;
    lease->renewed = now;
    lease->us.beats++;
    if (lease->is_remote)
        remote_renew(store->remote, &lease->key, lease->us.token);
    else
        lease_file_renew(&store->cache->folder, &lease->key, &lease->us);
}

void lease_release(struct lease *lease)
{
    if (lease && is_ours(lease)) {
        if (lease->is_remote)
            remote_release(lease->store->remote, &lease->key, lease->us.token);
        else
            lease_file_release(&lease->store->cache->folder, &lease->key, &lease->us);
    }
    free(lease);
}
