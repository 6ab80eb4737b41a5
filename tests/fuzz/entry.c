/* A cache entry, and the binary in it. */
#include "fuzz.h"

#include "binary/binary.h"
#include "store/entry.h"

/* What is read must be written and read again as the same bytes. */
static void read_binary(struct view bytes)
{
    struct arena arena = {0};
    struct binary binary, again;
    if (binary_decode(bytes, &arena, &binary, NULL) == GPURTC_OK) {
        char label[100];
        touch(binary.code);
        touch_text(binary_format_name(binary.format));
        touch_text(request_describe(&binary.request, label, sizeof label));
        struct bytes first = {0}, second = {0};
        binary_encode(&binary, &first);
        require(binary_decode(bytes_view(&first), &arena, &again, NULL) == GPURTC_OK);
        binary_encode(&again, &second);
        require(first.size == second.size && memcmp(first.data, second.data, first.size) == 0);
        bytes_free(&first);
        bytes_free(&second);
    }
    arena_free(&arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct stored stored = {.storage = {exact_copy(data, size), size, size}};
    struct key key = {{{0}}, {{0}}};
    if (size >= ENTRY_HEADER_SIZE)
        memcpy(&key, data + ENTRY_HEADER_SIZE - sizeof key, sizeof key);
    reseal(stored.storage.data, size);
    if (entry_open(&key, &stored) == ENTRY_SOUND)
        require(stored.value.size == size - ENTRY_HEADER_SIZE);
    bytes_free(&stored.storage);
    if (size >= ENTRY_HEADER_SIZE)
        read_binary((struct view){data + ENTRY_HEADER_SIZE, size - ENTRY_HEADER_SIZE});
    return 0;
}
