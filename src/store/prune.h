#ifndef GPURTC_STORE_PRUNE_H
#define GPURTC_STORE_PRUNE_H

#include "store/state.h"

/* Makes room in the cache folder, sparing at least the newest `spared` bytes of usage. */
void evict(struct store *store, uint64_t spared);

#endif
