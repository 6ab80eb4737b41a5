/* Leases as files of the cache folder. */
#ifndef GPURTC_STORE_LEASE_FILE_H
#define GPURTC_STORE_LEASE_FILE_H

#include "store/holder.h"

enum claim {
    CLAIM_GRANTED,
    CLAIM_HELD,
    CLAIM_IMPOSSIBLE
};

enum claim lease_file_claim(struct store *store, const struct key *key, const struct holder *us);
/* These do nothing if the lease has been taken from us. */
void lease_file_renew(const struct folder *folder, const struct key *key, const struct holder *us);
void lease_file_release(const struct folder *folder, const struct key *key,
                        const struct holder *us);

#endif
