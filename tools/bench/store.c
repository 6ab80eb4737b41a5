/* What a hit and a store cost in a small and in a large cache, beside plain reads of the same
 * files, and the memory that `stats` and `prune` take on the large one.
 *
 * Usage: bench-store NEW_FOLDER ENTRY_FILE GPURTC_CACHE_PROGRAM [ENTRIES]
 * Every entry is a copy of ENTRY_FILE's value, such as a path from `gpurtc-cache warm --json`. */
#include "base/clock.h"
#include "base/file.h"
#include "store/folder.h"
#include "store/usage.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SMALL = 100,
    BATCH = 100,
    ROUNDS = 41,
    EXIT_USAGE = 2
};

struct subject {
    char folder[PATH_MAX];
    unsigned entries;
    unsigned next; /* the first number that has not been stored */
    double reads[ROUNDS], hits[ROUNDS], stores[ROUNDS];
};

static struct view value;

static void require(bool condition, const char *what)
{
    if (!condition) {
        fprintf(stderr, "bench-store: cannot %s\n", what);
        exit(EXIT_FAILURE);
    }
}

static struct key key_of(unsigned number)
{
    return (struct key){digest_of((struct view){&number, sizeof number}), {{1}}};
}

static struct store *open_subject(const struct subject *subject, uint64_t max_size)
{
    struct store *store = store_open(&(struct store_options){
        .folder = subject->folder, .tiers = "", .remote = "", .max_size = max_size});
    require(store, "open a store");
    return store;
}

/* Microseconds for each. */
static double time_stores(struct subject *subject, unsigned count, uint64_t max_size)
{
    struct store *store = open_subject(subject, max_size);
    double start = clock_milliseconds();
    for (unsigned i = 0; i < count; i++) {
        struct key key = key_of(subject->next++);
        store_put(store, &key, value);
    }
    double elapsed = clock_milliseconds() - start;
    require(store_counter(store, COUNTER_STORED) == count, "store");
    store_close(store);
    return elapsed * 1000 / count;
}

static double time_reads(const struct subject *subject, const struct key keys[BATCH])
{
    static char paths[BATCH][PATH_MAX];
    for (unsigned i = 0; i < BATCH; i++)
        folder_entry_path(&(struct folder){.path = subject->folder}, &keys[i], paths[i]);
    double start = clock_milliseconds();
    for (unsigned i = 0; i < BATCH; i++) {
        struct bytes contents = {0};
        require(file_read(paths[i], SIZE_MAX, &contents) == 0, "read an entry");
        bytes_free(&contents);
    }
    return (clock_milliseconds() - start) * 1000 / BATCH;
}

/* With a new store, as in a new process. */
static double time_hits(const struct subject *subject, const struct key keys[BATCH])
{
    double start = clock_milliseconds();
    struct store *store = open_subject(subject, UINT64_MAX / 2);
    for (unsigned i = 0; i < BATCH; i++) {
        struct stored stored;
        require(store_get(store, &keys[i], &stored), "find an entry");
        bytes_free(&stored.storage);
    }
    store_close(store);
    return (clock_milliseconds() - start) * 1000 / BATCH;
}

/* A job's kernels, spread over the cache and in the page cache from its last run. */
static void run_round(struct subject *subject, unsigned round)
{
    struct key keys[BATCH];
    for (unsigned i = 0; i < BATCH; i++)
        keys[i] = key_of((i * (subject->entries / BATCH) + round) % subject->entries);
    time_hits(subject, keys);
    subject->reads[round] = time_reads(subject, keys);
    subject->hits[round] = time_hits(subject, keys);
    subject->stores[round] = time_stores(subject, BATCH, UINT64_MAX / 2);

    struct store *store = open_subject(subject, 0);
    while (subject->next > subject->entries) {
        struct key key = key_of(--subject->next);
        store_remove(store, &key);
    }
    store_close(store);
}

static int compare_times(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double times[ROUNDS])
{
    qsort(times, ROUNDS, sizeof *times, compare_times);
    return times[ROUNDS / 2];
}

static void print_row(const char *what, double small, double large)
{
    printf("%-34s %9.1f %9.1f %6.2f\n", what, small, large, large / small);
}

/* Long enough to take in whole evictions. */
static double time_stores_when_full(struct subject *subject, unsigned count)
{
    uint64_t limit = subject->entries * usage_of(ENTRY_HEADER_SIZE + value.size);
    time_stores(subject, 1, limit);
    return time_stores(subject, count, limit);
}

static void measure_command(const char *program, const char *folder, const char *command,
                            const char *option)
{
    const char *arguments[] = {program, command, "--cache-dir", folder, option, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    double start = clock_milliseconds();
    pid_t child;
    int status;
    struct rusage usage;
    require(posix_spawn(&child, program, &actions, NULL, (char **)arguments, environ) == 0 &&
                wait4(child, &status, 0, &usage) == child && status == 0,
            "run gpurtc-cache");
    posix_spawn_file_actions_destroy(&actions);
    printf("%s %s: %.2f s, at most %.1f MB\n", command, option,
           (clock_milliseconds() - start) / 1000, (double)usage.ru_maxrss / 1000);
}

int main(int count, char **arguments)
{
    static struct subject small = {.entries = SMALL}, large;
    large.entries = count == 5 ? (unsigned)strtoul(arguments[4], NULL, 10) : 100000;
    if (count < 4 || count > 5 || large.entries < SMALL) {
        fputs("Usage: bench-store NEW_FOLDER ENTRY_FILE GPURTC_CACHE_PROGRAM [ENTRIES]\n", stderr);
        return EXIT_USAGE;
    }
    struct bytes model = {0};
    require(!file_read(arguments[2], LARGEST_ENTRY, &model) && model.size > ENTRY_HEADER_SIZE,
            "read the entry file");
    value = (struct view){model.data + ENTRY_HEADER_SIZE, model.size - ENTRY_HEADER_SIZE};
    require(mkdir(arguments[1], 0755) == 0, "make the folder, which must be new");
    snprintf(small.folder, PATH_MAX, "%s/small", arguments[1]);
    snprintf(large.folder, PATH_MAX, "%s/large", arguments[1]);
    time_stores(&small, small.entries, UINT64_MAX / 2);
    time_stores(&large, large.entries, UINT64_MAX / 2);

    for (unsigned round = 0; round < ROUNDS; round++) {
        run_round(&small, round);
        run_round(&large, round);
    }
    printf("Microseconds each, for entries of %zu bytes\n", model.size);
    printf("%-34s %9u %9u %6s\n", "entries in the cache", small.entries, large.entries, "ratio");
    print_row("plain read of the file (median)", median(small.reads), median(large.reads));
    print_row("hit (median)", median(small.hits), median(large.hits));
    print_row("store (median)", median(small.stores), median(large.stores));
    measure_command(arguments[3], large.folder, "stats", "--json");
    unsigned turnover = large.entries / 5 + 1;
    double when_small = time_stores_when_full(&small, turnover);
    print_row("store and evict, when full (mean)", when_small,
              time_stores_when_full(&large, turnover));
    time_stores(&large, turnover, UINT64_MAX / 2);
    measure_command(arguments[3], large.folder, "prune", "--max-size=1M");
    bytes_free(&model);
    return EXIT_SUCCESS;
}
