/* What the libFuzzer targets share. */
#ifndef GPURTC_TESTS_FUZZ_H
#define GPURTC_TESTS_FUZZ_H

#include "base/codec.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void require(bool condition)
{
    if (!condition)
        abort();
}

/* With no room to spare, so that the sanitizer sees any read past the end. */
static inline char *exact_copy(const void *data, size_t size)
{
    char *copy = malloc(size ? size : 1);
    require(copy);
    return size ? memcpy(copy, data, size) : copy;
}

/* Reads every byte, for the sanitizer: a library that it has not compiled would do so unseen. */
static inline void touch(struct view view)
{
    for (size_t i = 0; i < view.size; i++)
        (void)((const volatile char *)view.data)[i];
}

static inline void touch_text(const char *text)
{
    touch((struct view){text, strlen(text) + 1});
}

static inline void store_u64(char *place, uint64_t value)
{
    value = htole64(value);
    memcpy(place, &value, sizeof value);
}

/* Puts right the checksum of the seal that `data` starts with, or no mutation would get past it.
 * Returns the payload, which is empty if the seal's size is wrong. */
static inline struct view reseal(char *data, size_t size)
{
    struct reader in = reader_of((struct view){data, size});
    get_u64(&in); /* the magic */
    get_u64(&in); /* the version */
    uint64_t length = get_u64(&in);
    get_u64(&in); /* the checksum */
    if (in.failed || length > in.left)
        return (struct view){data, 0};
    struct view payload = {in.next, length};
    store_u64(data + SEAL_HEADER_SIZE - sizeof(uint64_t), checksum_of(payload));
    return payload;
}

#endif
