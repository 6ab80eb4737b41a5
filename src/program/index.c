#include "program/index.h"

#include "base/digest.h"

#include <string.h>

enum {
    FIRST_SLOTS = 16
};

struct index_entry {
    uint64_t hash;
    void *value;
    size_t size;
    char key[];
};

/* Never more than half full. An outgrown table stays in the arena, as readers may be in it. */
struct index_table {
    size_t mask;
    _Atomic(struct index_entry *) slots[];
};

void *index_find(struct index *index, struct view key)
{
    struct index_table *table = atomic_load_explicit(&index->table, memory_order_acquire);
    if (!table)
        return NULL;
    uint64_t hash = checksum_of(key);
    for (size_t slot = hash;; slot++) {
        const struct index_entry *entry =
            atomic_load_explicit(&table->slots[slot & table->mask], memory_order_acquire);
        if (!entry)
            return NULL;
        if (entry->hash == hash && entry->size == key.size &&
            memcmp(entry->key, key.data, key.size) == 0)
            return entry->value;
    }
}

static void place(struct index_table *table, struct index_entry *entry)
{
    size_t slot = entry->hash;
    while (atomic_load(&table->slots[slot & table->mask]))
        slot++;
    atomic_store(&table->slots[slot & table->mask], entry);
}

static struct index_table *table_with_room(struct index *index, struct arena *arena)
{
    struct index_table *old = atomic_load(&index->table);
    if (old && 2 * index->count < old->mask)
        return old;
    size_t slots = old ? 2 * (old->mask + 1) : FIRST_SLOTS;
    struct index_table *table = arena_array(arena, 1, sizeof *table + slots * sizeof *table->slots);
    if (!table)
        return NULL;
    table->mask = slots - 1;
    for (size_t i = 0; old && i <= old->mask; i++) {
        struct index_entry *entry = atomic_load(&old->slots[i]);
        if (entry)
            place(table, entry);
    }
    atomic_store(&index->table, table);
    return table;
}

bool index_add(struct index *index, struct arena *arena, struct view key, void *value)
{
    struct index_table *table = table_with_room(index, arena);
    struct index_entry *entry = arena_array(arena, 1, sizeof *entry + key.size);
    if (!table || !entry)
        return false;
    *entry = (struct index_entry){.hash = checksum_of(key), .value = value, .size = key.size};
    memcpy(entry->key, key.data, key.size);
    place(table, entry);
    index->count++;
    return true;
}
