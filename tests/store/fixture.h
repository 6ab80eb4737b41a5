/* What the store's tests share: numbered keys and values, warnings, and clients as processes. */
#ifndef GPURTC_TESTS_STORE_FIXTURE_H
#define GPURTC_TESTS_STORE_FIXTURE_H

#include "store/manage.h"
#include "support/support.h"

#include <stdatomic.h>
#include <sys/types.h>

/* Call first in main, in place of scratch_start. */
void fixture_start(void);
/* cmocka's set-up: gives the test a folder of its own and forgets the warnings so far. */
int fixture_reset(void **state);
#define FIXTURE_TEST(test) cmocka_unit_test_setup(test, fixture_reset)

/* A path in the test's folder, as scratch_path. */
const char *here(const char *name);
/* The cache folder is here("cache") unless the options name one. */
struct store *open_store(struct store_options options);
void write_bytes(const char *path, struct view contents);
/* The regular files under `path`, and optionally their total size. */
size_t count_files(const char *path, uint64_t *size);

unsigned warning_count(void);
const char *last_warning(void);

/* Key number n has one right value, of between 100 and 3,100 bytes. */
struct key numbered_key(unsigned number);
struct bytes numbered_value(unsigned number);
bool is_value_of(struct view value, unsigned number);
void put_numbered(struct store *store, unsigned number);
/* These two abort on a wrong value, so that they serve in any process or thread. */
bool has_numbered(struct store *store, unsigned number);
bool fetches_numbered(struct store *store, unsigned number);
/* Lasts as scratch_path's result does. The entry must exist. */
const char *path_of_numbered(struct store *store, unsigned number);

enum {
    MOST_UNITS = 64
};

/* Shared with the processes that are forked after it is made. */
struct tally {
    _Atomic unsigned compiles[MOST_UNITS];
    _Atomic unsigned compilers; /* clients that compiled anything */
    _Atomic unsigned ready;
};
struct tally *tally_create(void);

/* Does what a build does for keys 0 to count - 1, with a pause in place of the compiler. */
void obtain_units(struct store *store, unsigned count, unsigned milliseconds, struct tally *tally);
/* Returns once `count` clients have called it. */
void start_together(struct tally *tally, unsigned count);
void pause_for(unsigned milliseconds);

/* fork, where the child dies with the test and of its own crashes, and must end with _exit. */
pid_t fork_client(void);
void assert_client_succeeds(pid_t client);
void kill_client(pid_t client);

#endif
