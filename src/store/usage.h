/* How full the cache folder is, kept without looking at its entries. */
#ifndef GPURTC_STORE_USAGE_H
#define GPURTC_STORE_USAGE_H

#include "store/folder.h"

/* What a file counts for: whole blocks, so that the limit bounds the number of files too. */
uint64_t usage_of(uint64_t file_size);
/* What eviction leaves: well under the limit, so that it is seldom needed. */
uint64_t usage_after_eviction(const struct folder *folder);

/* Counts a file that is about to be written. True if the caller must then call evict(). */
bool usage_charge(struct folder *folder, uint64_t file_size);

/* A survey of the folder corrects the count. Pass what usage_read gave before the survey, so that
 * what others have written since is not forgotten. */
uint64_t usage_read(const struct folder *folder);
void usage_correct(const struct folder *folder, uint64_t before, uint64_t surveyed);

#endif
