/* A map from bytes to pointers that only grows. Finding takes no lock and allocates nothing. */
#ifndef GPURTC_PROGRAM_INDEX_H
#define GPURTC_PROGRAM_INDEX_H

#include "base/arena.h"
#include "base/bytes.h"

#include <stdatomic.h>

/* Starts as {0}, and lives in the arena that index_add is given. */
struct index {
    _Atomic(struct index_table *) table;
    size_t count;
};

void *index_find(struct index *index, struct view key);
/* One thread at a time. Copies the key. False if memory ran out. */
bool index_add(struct index *index, struct arena *arena, struct view key, void *value);

#endif
