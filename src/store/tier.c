#include "store/tier.h"

#include "base/clock.h"
#include "base/log.h"
#include "store/trust.h"
#include "store/walk.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    RETRY_MILLISECONDS = 5000
};

enum tier_kind tier_kind(const struct tier *tier)
{
    if (tier->is_in_memory)
        return TIER_MEMORY;
    if (tier->folder.is_cache)
        return TIER_CACHE;
    return tier->archive ? TIER_ARCHIVE : TIER_FOLDER;
}

static gpurtc_status open_archive(struct tier *tier, gpurtc_error **error)
{
    struct stat file;
    if (stat(tier->folder.path, &file) != 0 || !S_ISREG(file.st_mode))
        return FAIL(error, GPURTC_ERROR_IO, "it is neither a folder nor an archive");
    const char *objection = trust_objection(&file, (struct trust){true, tier->folder.is_shared});
    if (objection)
        return FAIL(error, GPURTC_ERROR_IO, "%s", objection);
    struct archive *archive = malloc(sizeof *archive), *none = NULL;
    if (!archive)
        return FAIL_MEMORY(error);
    gpurtc_status status = archive_open_file(tier->folder.path, archive, error);
    /* Threads may race to here. Letting all but one discard their work keeps locks off a hit. */
    if (status || !atomic_compare_exchange_strong(&tier->archive, &none, archive)) {
        archive_close(archive);
        free(archive);
    }
    return status;
}

gpurtc_status tier_open(struct tier *tier, gpurtc_error **error)
{
    struct folder *folder = &tier->folder;
    const char *reason = "";
    int failure = tier->archive ? 0 : folder_check(folder, &reason);
    if (!failure)
        return GPURTC_OK;
    gpurtc_status status = failure == ENOENT ? GPURTC_ERROR_NOT_FOUND : GPURTC_ERROR_IO;
    if (failure == ENOTDIR && !folder->is_cache)
        status = open_archive(tier, error);
    else
        error_set(error, status, "%s", reason);
    if (status)
        error_context(error, "cannot use the %s %s",
                      folder->is_cache ? "cache folder" : "read-only tier", folder->path);
    if (status && folder->is_cache && failure != EPERM)
        error_remedy(error, "point GPURTC_CACHE_DIR at a folder that you can write");
    return status;
}

bool tier_is_ready(struct tier *tier)
{
    if (tier->ignored_until && (int64_t)clock_milliseconds() < tier->ignored_until)
        return false;
    gpurtc_error *error = NULL;
    gpurtc_status status = tier_open(tier, &error);
    if (status && !(tier->folder.is_cache && status == GPURTC_ERROR_NOT_FOUND))
        log_warning(tier->folder.path, "%s", gpurtc_error_message(error));
    if (status && !tier->folder.is_cache)
        tier->ignored_until = (int64_t)clock_milliseconds() + RETRY_MILLISECONDS;
    gpurtc_error_destroy(error);
    return status == GPURTC_OK;
}

void tier_close(struct tier *tier)
{
    if (tier->archive)
        archive_close(tier->archive);
    free(tier->archive);
}

enum entry_state tier_read(const struct tier *tier, const struct key *key, bool is_use,
                           struct stored *stored)
{
    return tier->archive ? archive_read(tier->archive, key, stored)
                         : folder_read(&tier->folder, key, is_use, stored);
}

struct listing {
    struct listed listed;
    listed_visitor *visit;
    void *user;
};

static bool list_one(struct listing *listing, const struct key *key, uint64_t size)
{
    listing->listed.key = *key;
    listing->listed.is_record = key_is_record(key);
    listing->listed.size = size;
    return listing->visit(listing->user, &listing->listed);
}

static bool list_file(void *user, const struct own_file *file)
{
    struct listing *listing = user;
    listing->listed.path = file->path;
    listing->listed.last_used = file->status.st_mtime;
    return !file->is_entry || list_one(listing, &file->key, (uint64_t)file->status.st_size);
}

int tier_list(const struct tier *tier, const char *prefix, listed_visitor *visit, void *user)
{
    const struct archive *archive = tier->archive;
    struct listing listing = {
        {.tier = tier_kind(tier), .path = tier->folder.path, .archive = archive}, visit, user};
    if (!archive) {
        listing.listed.folder = &tier->folder;
        return walk_entries(&tier->folder, prefix, list_file, &listing);
    }
    for (size_t i = archive_seek(archive, prefix); i < archive->count; i++) {
        struct member member = archive_member(archive, i);
        char text[KEY_TEXT_SIZE];
        if (strncmp(key_text(&member.key, text), prefix, strlen(prefix)) != 0 ||
            !list_one(&listing, &member.key, member.packed_size))
            break;
    }
    return 0;
}

enum entry_state listed_read(const struct listed *listed, struct stored *stored)
{
    return listed->archive ? archive_read(listed->archive, &listed->key, stored)
                           : folder_read(listed->folder, &listed->key, false, stored);
}
