#include "fixture.h"

#include "base/file.h"

#include <ftw.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static unsigned test_number, warnings;
static char warning[1024];
static size_t counted_files;
static uint64_t counted_size;

static void note_warning(void *user, gpurtc_log_level level, const char *message)
{
    (void)user;
    if (level != GPURTC_LOG_WARNING)
        return;
    warnings++;
    snprintf(warning, sizeof warning, "%s", message);
}

void fixture_start(void)
{
    scratch_start();
    umask(022);
    /* Whatever the developer's shell has set, a test uses only its own folders and servers. */
    static const char *const names[] = {
        "GPURTC_CACHE_PATH",       "GPURTC_CACHE_MAX_SIZE", "GPURTC_CACHE_DISABLE",
        "GPURTC_CACHE_SHARED",     "GPURTC_REMOTE",         "GPURTC_REMOTE_KEY_FILE",
        "GPURTC_REMOTE_READ_ONLY", "GPURTC_REMOTE_EXPIRY",  "GPURTC_LOG"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        unsetenv(names[i]);
    gpurtc_log_set_callback(note_warning, NULL);
}

int fixture_reset(void **state)
{
    (void)state;
    test_number++;
    warnings = 0;
    warning[0] = '\0';
    return mkdir(here(""), 0755);
}

const char *here(const char *name)
{
    char relative[256];
    snprintf(relative, sizeof relative, "%u/%s", test_number, name);
    return scratch_path(relative);
}

struct store *open_store(struct store_options options)
{
    if (!options.folder)
        options.folder = here("cache");
    struct store *store = store_open(&options);
    if (!store)
        abort();
    return store;
}

void write_bytes(const char *path, struct view contents)
{
    assert_int_equal(file_replace(path, contents, 0644), 0);
}

static int count_file(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)path, (void)walk;
    if (kind == FTW_F) {
        counted_files++;
        counted_size += (uint64_t)status->st_size;
    }
    return 0;
}

size_t count_files(const char *path, uint64_t *size)
{
    counted_files = counted_size = 0;
    nftw(path, count_file, 16, FTW_PHYS);
    if (size)
        *size = counted_size;
    return counted_files;
}

unsigned warning_count(void)
{
    return warnings;
}

const char *last_warning(void)
{
    return warning;
}

struct key numbered_key(unsigned number)
{
    return (struct key){digest_of((struct view){&number, sizeof number}), {{1}}};
}

struct bytes numbered_value(unsigned number)
{
    uint64_t seed = number;
    struct bytes value = {0};
    size_t size = 100 + random_next(&seed) % 3000;
    char *place = bytes_extend(&value, size);
    for (size_t i = 0; place && i < size; i++)
        place[i] = (char)('a' + random_next(&seed) % 16);
    return value;
}

bool is_value_of(struct view value, unsigned number)
{
    struct bytes right = numbered_value(number);
    bool is_right = value.size == right.size && memcmp(value.data, right.data, right.size) == 0;
    bytes_free(&right);
    return is_right;
}

void put_numbered(struct store *store, unsigned number)
{
    struct key key = numbered_key(number);
    struct bytes value = numbered_value(number);
    store_put(store, &key, bytes_view(&value));
    bytes_free(&value);
}

static bool finds(bool (*look)(struct store *, const struct key *, struct stored *),
                  struct store *store, unsigned number)
{
    struct key key = numbered_key(number);
    struct stored stored;
    if (!look(store, &key, &stored))
        return false;
    if (!is_value_of(stored.value, number) || (uintptr_t)stored.value.data % 16) {
        fprintf(stderr, "the store gave a wrong value for key %u\n", number);
        abort();
    }
    bytes_free(&stored.storage);
    return true;
}

bool has_numbered(struct store *store, unsigned number)
{
    return finds(store_get, store, number);
}

bool fetches_numbered(struct store *store, unsigned number)
{
    return finds(store_fetch, store, number);
}

const char *path_of_numbered(struct store *store, unsigned number)
{
    struct key key = numbered_key(number);
    char path[PATH_MAX];
    assert_true(store_path(store, &key, path));
    return scratch_path(path + strlen(scratch_path("")));
}

struct tally *tally_create(void)
{
    struct tally *tally =
        mmap(NULL, sizeof *tally, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    assert_ptr_not_equal(tally, MAP_FAILED);
    return tally;
}

void pause_for(unsigned milliseconds)
{
    poll(NULL, 0, (int)milliseconds);
}

void start_together(struct tally *tally, unsigned count)
{
    for (tally->ready++; tally->ready < count;)
        pause_for(1);
}

/* False if another client holds the key. */
static bool obtain_unit(struct store *store, unsigned number, unsigned milliseconds,
                        bool *has_compiled)
{
    *has_compiled = false;
    if (has_numbered(store, number) || fetches_numbered(store, number))
        return true;
    struct key key = numbered_key(number);
    struct lease *lease;
    if (!store_lease(store, &key, &lease))
        return false;
    *has_compiled = !has_numbered(store, number) && !fetches_numbered(store, number);
    for (unsigned waited = 0; *has_compiled && waited < milliseconds; waited += 10) {
        pause_for(10);
        lease_beat(lease);
    }
    if (*has_compiled)
        put_numbered(store, number);
    lease_release(lease);
    return true;
}

void obtain_units(struct store *store, unsigned count, unsigned milliseconds, struct tally *tally)
{
    bool is_done[MOST_UNITS] = {false}, is_compiler = false;
    for (unsigned open = count; open; pause_for(open ? 10 : 0)) {
        for (unsigned number = 0; number < count; number++) {
            bool has_compiled;
            if (is_done[number] || !obtain_unit(store, number, milliseconds, &has_compiled))
                continue;
            is_done[number] = true;
            open--;
            tally->compiles[number] += has_compiled;
            is_compiler |= has_compiled;
        }
    }
    tally->compilers += is_compiler;
}

pid_t fork_client(void)
{
    pid_t client = fork();
    if (client < 0)
        abort();
    if (client == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        signal(SIGSEGV, SIG_DFL);
        signal(SIGBUS, SIG_DFL);
    }
    return client;
}

void assert_client_succeeds(pid_t client)
{
    int status;
    assert_int_equal(waitpid(client, &status, 0), client);
    assert_int_equal(status, 0);
}

void kill_client(pid_t client)
{
    kill(client, SIGKILL);
    waitpid(client, NULL, 0);
}
