/* Runs of bytes: borrowed (`view`) and growing (`bytes`). */
#ifndef GPURTC_BASE_BYTES_H
#define GPURTC_BASE_BYTES_H

#include "base/error.h"

struct view {
    const void *data;
    size_t size;
};

/* Starts as {0}. Once an allocation fails, `failed` stays set and appends do nothing, so a writer
 * checks once, at the end. A NUL follows the last byte, so text needs no copy. */
struct bytes {
    char *data;
    size_t size;
    size_t capacity;
    bool failed;
};

/* Makes room for `size` more bytes, counts them, and returns where they go; NULL on failure. */
void *bytes_extend(struct bytes *bytes, size_t size);
void bytes_append(struct bytes *bytes, const void *data, size_t size);
void bytes_append_text(struct bytes *bytes, const char *text);
void bytes_format(struct bytes *bytes, const char *format, ...) PRINTF_LIKE(2, 3);
/* Keeps the first `size` bytes. */
void bytes_truncate(struct bytes *bytes, size_t size);
/* Leaves `bytes` empty and ready for use. */
void bytes_free(struct bytes *bytes);

static inline struct view bytes_view(const struct bytes *bytes)
{
    return (struct view){bytes->data, bytes->size};
}

static inline const char *bytes_text(const struct bytes *bytes)
{
    return bytes->data ? bytes->data : "";
}

#endif
