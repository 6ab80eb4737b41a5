/* The count is the length of the file gpurtc.usage: a byte for each block. Appending needs no lock,
 * and the contents mean nothing, so they cannot be damaged. A count that is wrong, because an entry
 * was replaced or two hosts appended at once, only moves the next survey, which corrects it.
 */
#include "store/usage.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum {
    BLOCK_SIZE = 4096,
    EPOCHS_IN_LIMIT = 16,
    FLAGS = O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK
};

uint64_t usage_of(uint64_t file_size)
{
    return file_size ? (file_size + BLOCK_SIZE - 1) / BLOCK_SIZE * BLOCK_SIZE : BLOCK_SIZE;
}

uint64_t usage_after_eviction(const struct folder *folder)
{
    return folder->max_size - folder->max_size / 5;
}

static int count_path(const struct folder *folder, char path[PATH_MAX])
{
    return FOLDER_PATH(folder, path, "%s", "gpurtc.usage");
}

static uint64_t count_in(int descriptor)
{
    off_t length = lseek(descriptor, 0, SEEK_END);
    return length > 0 ? (uint64_t)length * BLOCK_SIZE : 0;
}

static bool set_count(int descriptor, uint64_t usage)
{
    return ftruncate(descriptor, (off_t)(usage / BLOCK_SIZE)) == 0;
}

static bool add_to_count(int descriptor, uint64_t usage)
{
    struct view marks = {calloc(usage / BLOCK_SIZE, 1), usage / BLOCK_SIZE};
    bool is_added = marks.data && file_write_descriptor(descriptor, marks) == 0;
    free((void *)marks.data);
    return is_added;
}

/* Where no count can be kept, chance stands in for it: as many surveys, at random moments. */
static bool is_survey_due_by_chance(const struct folder *folder, uint64_t usage)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    uint64_t slack = folder->max_size - usage_after_eviction(folder);
    return checksum_of((struct view){&now, sizeof now}) % (slack + 1) < usage;
}

bool usage_charge(struct folder *folder, uint64_t file_size)
{
    char path[PATH_MAX];
    if (count_path(folder, path))
        return false;
    int descriptor = open(path, O_WRONLY | O_APPEND | FLAGS);
    bool is_new = descriptor < 0 && errno == ENOENT;
    if (is_new)
        descriptor = folder_create(folder, path, O_WRONLY | O_APPEND);

    uint64_t usage = usage_of(file_size);
    bool is_due;
    if (descriptor >= 0 && add_to_count(descriptor, usage)) {
        uint64_t total = count_in(descriptor), step = folder->max_size / EPOCHS_IN_LIMIT + 1;
        if (total / step != (total - usage) / step)
            folder_start_epoch(folder);
        /* Lowering the count at once spares the other writers the same survey. */
        if (total > folder->max_size)
            set_count(descriptor, usage_after_eviction(folder));
        is_due = is_new || total > folder->max_size;
    } else {
        is_due = is_survey_due_by_chance(folder, usage);
    }
    if (descriptor >= 0)
        close(descriptor);
    return is_due;
}

uint64_t usage_read(const struct folder *folder)
{
    char path[PATH_MAX];
    int descriptor = count_path(folder, path) ? -1 : open(path, O_RDONLY | FLAGS);
    if (descriptor < 0)
        return 0;
    uint64_t usage = count_in(descriptor);
    close(descriptor);
    return usage;
}

void usage_correct(const struct folder *folder, uint64_t before, uint64_t surveyed)
{
    char path[PATH_MAX];
    int descriptor = count_path(folder, path) ? -1 : open(path, O_WRONLY | FLAGS);
    if (descriptor < 0)
        return;
    uint64_t now = count_in(descriptor);
    set_count(descriptor, surveyed + (now > before ? now - before : 0));
    close(descriptor);
}
