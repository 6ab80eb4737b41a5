#include "event_files.h"

#include "csv_input.h"
#include "lines.h"
#include "memory.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

/* ---- Names ---- */

int64_t event_id_of_path(const char *path)
{
    const char *word = strcasestr(basename(path), "event");
    if (!word)
        return NO_EVENT_ID;
    const char *digits = word + strlen("event");
    digits += strspn(digits, "_- ");
    size_t length = strspn(digits, "0123456789");
    return length > 0 && length <= 18 ? strtoll(digits, NULL, 10) : NO_EVENT_ID;
}

/* The table whose path is `path` up to `end`, and then `name`. */
static char *find_table(const char *path, const char *end, const char *name)
{
    static const char *const endings[] = {".csv", ".csv.gz"};
    for (size_t i = 0; i < LENGTH(endings); i++) {
        char *found = tool_format("%.*s%s%s", (int)(end - path), path, name, endings[i]);
        if (access(found, F_OK) == 0)
            return found;
        free(found);
    }
    return NULL;
}

char *file_beside(const char *path, const char *const *parts)
{
    const char *dash = strstr(basename(path), "-measurement-simhit-map");
    if (!dash)
        dash = strrchr(basename(path), '-');
    char *found = NULL;
    for (; dash && dash != path && *parts && !found; parts++)
        found = find_table(path, dash + 1, *parts);
    return found;
}

char *file_in_folder(const char *path, const char *name)
{
    return strcmp(path, "-") == 0 ? NULL : find_table(path, basename(path), name);
}

/* ---- Order ---- */

static struct row_key key_at(const void *rows, size_t index, size_t size)
{
    struct row_key key;
    memcpy(&key, (const char *)rows + index * size, sizeof key);
    return key;
}

static struct pair_key pair_of(const void *row)
{
    struct pair_key pair;
    memcpy(&pair, row, sizeof pair);
    return pair;
}

typedef int compare_function(const void *left, const void *right);

static int compare_hits_and_owners(const void *left, const void *right)
{
    struct pair_key a = pair_of(left), b = pair_of(right);
    return a.hit_id == b.hit_id ? compare_ids(&a.owner_id, &b.owner_id) : compare_ids(left, right);
}

/* For qsort_r. `compare` points to the function that goes first. */
static int compare_then_by_line(const void *left, const void *right, void *compare)
{
    int order = (*(compare_function **)compare)(left, right);
    if (order)
        return order;
    return key_at(left, 0, 0).line < key_at(right, 0, 0).line ? -1 : 1;
}

int compare_pairs(const void *left, const void *right)
{
    compare_function *compare = compare_hits_and_owners;
    return compare_then_by_line(left, right, &compare);
}

/* Most files are like that, and need no sort. */
static bool ids_rise(const void *rows, size_t count, size_t size)
{
    for (size_t i = 1; i < count; i++)
        if (key_at(rows, i - 1, size).id >= key_at(rows, i, size).id)
            return false;
    return true;
}

static gpurtc_status refuse_duplicate(struct row_key first, struct row_key second, const char *path,
                                      const char *column, gpurtc_error **error)
{
    return row_error(&(struct row){.file = input_name(path), .line = second.line}, error,
                     "if the file holds several events, tell them apart with a column event_id",
                     "%s %" PRId64 " is a duplicate of the one on line %u", column, first.id,
                     first.line);
}

/* Refuses two rows that `compare` finds equal. It must order by id first. */
static gpurtc_status sort_distinct(void *rows, size_t count, size_t size, compare_function *compare,
                                   const char *path, const char *column, gpurtc_error **error)
{
    if (ids_rise(rows, count, size))
        return GPURTC_OK;
    qsort_r(rows, count, size, compare_then_by_line, &compare);
    for (size_t i = 1; i < count; i++) {
        const char *row = (const char *)rows + i * size;
        if (compare(row - size, row) == 0)
            return refuse_duplicate(key_at(rows, i - 1, size), key_at(rows, i, size), path, column,
                                    error);
    }
    return GPURTC_OK;
}

gpurtc_status sort_rows(void *rows, size_t count, size_t size, const char *path, const char *column,
                        gpurtc_error **error)
{
    return sort_distinct(rows, count, size, compare_ids, path, column, error);
}

gpurtc_status sort_pairs(void *rows, size_t count, size_t size, const char *path,
                         gpurtc_error **error)
{
    return sort_distinct(rows, count, size, compare_hits_and_owners, path, "hit_id", error);
}
