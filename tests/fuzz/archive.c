/* An archive, in memory and in a file: the two readers must agree. */
#include "fuzz.h"

#include "base/file.h"
#include "store/archive.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MEMBER_SIZE = 64,
    CHECKSUM_OFFSET = 48
};

static void put_checksums_right(char *data, size_t size)
{
    struct view index = reseal(data, size);
    if (index.size < sizeof(uint64_t))
        return;
    char *members = data + SEAL_HEADER_SIZE + sizeof(uint64_t);
    size_t body = SEAL_HEADER_SIZE + index.size;
    for (size_t i = 0; i < (index.size - sizeof(uint64_t)) / MEMBER_SIZE; i++) {
        struct member member = archive_member(&(struct archive){.index = members}, i);
        if (member.offset <= size - body && member.packed_size <= size - body - member.offset)
            store_u64(members + i * MEMBER_SIZE + CHECKSUM_OFFSET,
                      checksum_of((struct view){data + body + member.offset, member.packed_size}));
    }
    reseal(data, size);
}

static bool take(void *user, struct stored *stored)
{
    (void)user;
    touch(stored->value);
    bytes_free(&stored->storage);
    return true;
}

static gpurtc_status read_members(const struct archive *archive)
{
    for (size_t i = 0; i < archive->count; i++) {
        struct member member = archive_member(archive, i);
        struct stored stored;
        enum entry_state state = archive_read(archive, &member.key, &stored);
        require(state != ENTRY_ABSENT);
        if (state == ENTRY_SOUND)
            take(NULL, &stored);
        if (i == 0)
            archive_visit_request(archive->memory, &member.key.request, take, NULL);
    }
    return archive_check(archive, NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *copy = exact_copy(data, size), path[64];
    put_checksums_right(copy, size);
    int file = memfd_create("archive", 0);
    require(file >= 0 && file_write_descriptor(file, (struct view){copy, size}) == 0);
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);

    struct archive in_memory, in_file;
    gpurtc_status status = archive_open((struct view){copy, size}, &in_memory, NULL);
    require(status == archive_open_file(path, &in_file, NULL));
    if (!status)
        require(read_members(&in_memory) == read_members(&in_file));
    archive_close(&in_memory);
    archive_close(&in_file);
    close(file);
    free(copy);
    return 0;
}
