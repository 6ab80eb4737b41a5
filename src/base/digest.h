/* Digests name things (BLAKE2b, 160 bits); checksums only find damage (XXH3, much faster). */
#ifndef GPURTC_BASE_DIGEST_H
#define GPURTC_BASE_DIGEST_H

#include "base/bytes.h"

enum {
    DIGEST_SIZE = 20,
    DIGEST_TEXT_SIZE = 2 * DIGEST_SIZE + 1
};

struct digest {
    uint8_t bytes[DIGEST_SIZE];
};

struct digest digest_of(struct view view);
bool digest_equal(const struct digest *a, const struct digest *b);
/* Lower-case hexadecimal. Returns `text`. */
char *digest_text(const struct digest *digest, char text[DIGEST_TEXT_SIZE]);
/* Reads the 2 * DIGEST_SIZE digits that `text` starts with. */
bool digest_parse(const char *text, struct digest *digest);

uint64_t checksum_of(struct view view);

#endif
