/* Many small allocations that are freed together, and lists of texts kept in them. */
#ifndef GPURTC_BASE_ARENA_H
#define GPURTC_BASE_ARENA_H

#include "base/error.h"

/* Starts as {0}. An allocation that fails returns NULL and leaves `failed` set. Not thread-safe. */
struct arena {
    struct arena_block *blocks;
    bool failed;
};

/* Zeroed, and aligned for any type. */
void *arena_array(struct arena *arena, size_t count, size_t size);
/* A copy with a NUL after it. */
void *arena_copy(struct arena *arena, const void *data, size_t size);
/* These two return "" on failure, so that a caller can check `failed` once, at the end. */
const char *arena_text(struct arena *arena, const char *text);
const char *arena_format(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
/* Returns `items` with room for one element after its `count`, moved if need be, or NULL. The array
 * must have been made by this function alone, starting from NULL. */
void *arena_grow(struct arena *arena, void *items, size_t count, size_t size);
void arena_free(struct arena *arena);

/* Starts as {0}. */
struct strings {
    const char **items;
    size_t count;
};

/* Appends the pointer, not a copy, to a list that this function alone has built. */
void strings_add(struct arena *arena, struct strings *strings, const char *text);
bool strings_contain(const struct strings *strings, const char *text);

#endif
