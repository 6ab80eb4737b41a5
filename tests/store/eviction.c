/* The size limit, `prune` and `clear`. */
#include "fixture.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
    MEGABYTE = 1 << 20,
    BLOCK = 4096,
    HOUR = 3600
};

static void set_age(const char *path, time_t seconds)
{
    struct timespec then = {time(NULL) - seconds, 0};
    assert_int_equal(utimensat(AT_FDCWD, path, (struct timespec[]){then, then}, 0), 0);
}

static const char *write_beside(const char *path, const char *ending)
{
    char *name = (char *)scratch_path("");
    snprintf(name, PATH_MAX / 4, "%s%s", path, ending);
    write_bytes(name, (struct view){"x", 1});
    return name;
}

static void a_thousand_variants_stay_under_the_limit_and_those_in_use_stay(void **state)
{
    (void)state;
    struct store *store = open_store((struct store_options){.max_size = MEGABYTE});
    put_numbered(store, 0);
    for (unsigned i = 1; i <= 1000; i++) {
        put_numbered(store, i);
        if (i % 25)
            continue;
        /* File times may be as coarse as the kernel's tick. */
        pause_for(11);
        struct store *another_run = open_store((struct store_options){.max_size = MEGABYTE});
        assert_true(has_numbered(another_run, 0));
        store_close(another_run);
        assert_in_range(count_files(here("cache/entries"), NULL), 1, MEGABYTE / BLOCK);
    }
    assert_false(has_numbered(store, 1));
    for (unsigned i = 900; i <= 1000; i++)
        assert_true(has_numbered(store, i));
    assert_in_range(store_counter(store, COUNTER_EVICTED), 700, 850);
    assert_int_equal(warning_count(), 0);
    store_close(store);
}

static void a_lowered_limit_or_a_lost_count_is_met_at_the_next_write(void **state)
{
    (void)state;
    for (int loses_count = 0; loses_count < 2; loses_count++) {
        struct store *store = open_store((struct store_options){0});
        for (unsigned i = 0; i < 50; i++)
            put_numbered(store, i);
        store_close(store);
        if (loses_count)
            assert_int_equal(unlink(here("cache/gpurtc.usage")), 0);
        store = open_store((struct store_options){.max_size = 10 * BLOCK});
        put_numbered(store, 50);
        assert_in_range(count_files(here("cache/entries"), NULL), 1, 10);
        store_close(store);
    }
}

static void the_limit_holds_where_no_count_can_be_kept(void **state)
{
    (void)state;
    assert_int_equal(mkdir(here("cache"), 0755), 0);
    assert_int_equal(mkdir(here("cache/gpurtc.usage"), 0755), 0);
    struct store *store = open_store((struct store_options){.max_size = 20 * BLOCK});
    for (unsigned i = 0; i < 300; i++)
        put_numbered(store, i);
    assert_in_range(count_files(here("cache/entries"), NULL), 1, 100);
    store_close(store);
}

static void an_entry_larger_than_the_limit_evicts_nothing(void **state)
{
    (void)state;
    static const char large[20 * BLOCK];
    struct store *store = open_store((struct store_options){.max_size = 10 * BLOCK});
    put_numbered(store, 1);
    struct key key = numbered_key(2);
    store_put(store, &key, (struct view){large, sizeof large});
    assert_contains(last_warning(), "GPURTC_CACHE_MAX_SIZE");
    assert_true(has_numbered(store, 1));

    pause_for(11);
    store_put(store, &key, (struct view){large, 9 * BLOCK});
    char path[PATH_MAX];
    assert_true(store_path(store, &key, path));
    store_close(store);
}

static void records_outlast_eviction_and_go_only_when_asked(void **state)
{
    (void)state;
    struct store *store = open_store((struct store_options){.max_size = 4 * BLOCK});
    struct digest name = {{7}};
    store_put_record(store, &name, (struct view){"old", 3});
    store_put_record(store, &name, (struct view){"tuned", 5});
    for (unsigned i = 0; i < 20; i++)
        put_numbered(store, i);
    struct prune_report report;
    assert_ok(store_clear(store, false, &report, &test_error));
    struct stored stored;
    assert_true(store_get_record(store, &name, &stored));
    assert_memory_equal(stored.value.data, "tuned", 5);
    bytes_free(&stored.storage);
    assert_ok(store_clear(store, true, &report, &test_error));
    assert_false(store_get_record(store, &name, &stored));
    store_close(store);
}

static void prune_goes_by_age_and_size_and_a_dry_run_changes_nothing(void **state)
{
    (void)state;
    struct store *store = open_store((struct store_options){0});
    for (unsigned i = 0; i < 10; i++) {
        put_numbered(store, i);
        set_age(path_of_numbered(store, i), i * HOUR);
    }
    struct prune_report report;
    struct prune by_age = {.older_than = 7 * HOUR - 60, .is_dry_run = true};
    assert_ok(store_prune(store, &by_age, &report, &test_error));
    assert_true(report.removed == 3 && report.kept == 7);
    assert_int_equal(count_files(here("cache/entries"), NULL), 10);
    by_age.is_dry_run = false;
    assert_ok(store_prune(store, &by_age, &report, &test_error));
    assert_int_equal(count_files(here("cache/entries"), NULL), 7);

    struct prune by_size = {.has_max_size = true, .max_size = 2 * BLOCK};
    assert_ok(store_prune(store, &by_size, &report, &test_error));
    uint64_t size;
    assert_int_equal(count_files(here("cache/entries"), &size), 2);
    assert_int_equal(report.kept_size, size);
    char emptied[32];
    snprintf(emptied, sizeof emptied, "cache/entries/%02x", numbered_key(9).request.bytes[0]);
    assert_int_equal(access(here(emptied), F_OK), -1);
    assert_true(has_numbered(store, 0) && has_numbered(store, 1));
    store_close(store);
}

static void old_leftovers_go_and_a_write_in_progress_stays(void **state)
{
    (void)state;
    struct store *store = open_store((struct store_options){0});
    put_numbered(store, 1);
    const char *old = write_beside(path_of_numbered(store, 1), ".tmp-0123456789abcdef");
    const char *young = write_beside(path_of_numbered(store, 1), ".tmp-fedcba9876543210");
    set_age(old, 3 * HOUR);
    struct prune_report report;
    assert_ok(store_prune(store, &(struct prune){0}, &report, &test_error));
    assert_true(report.leftovers == 1 && report.removed == 0);
    assert_true(access(old, F_OK) != 0 && access(young, F_OK) == 0);
    store_close(store);
}

static void clear_takes_only_the_caches_own_files_and_follows_no_link(void **state)
{
    (void)state;
    struct store *outside = open_store((struct store_options){.folder = here("outside")});
    struct store *store = open_store((struct store_options){0});
    struct key far = {{{0xff}}, {{1}}}, linked = {{{0xee}}, {{1}}};
    store_put(outside, &far, (struct view){"far", 3});
    store_put(store, &linked, (struct view){"near", 4});
    put_numbered(store, 1);
    char far_path[PATH_MAX], linked_path[PATH_MAX];
    assert_true(store_path(outside, &far, far_path) && store_path(store, &linked, linked_path));
    assert_int_equal(unlink(linked_path), 0);
    assert_int_equal(symlink(far_path, linked_path), 0);
    assert_int_equal(symlink(here("outside/entries/ff"), here("cache/entries/ff")), 0);
    assert_int_equal(symlink(here("outside"), here("cache/leases")), 0);
    const char *entry = path_of_numbered(store, 1);
    const char *others[] = {far_path,
                            linked_path,
                            write_beside(entry, ".bak"),
                            write_beside(entry, ".tmp-notes"),
                            write_beside(here("cache/"), "thesis.tex"),
                            write_beside(here("cache/entries/"), "thesis.entry")};
    struct prune_report report;
    assert_ok(store_clear(store, true, &report, &test_error));
    assert_int_equal(report.removed, 1);
    assert_int_equal(access(entry, F_OK), -1);
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_int_equal(access(others[i], F_OK), 0);
    store_close(store);
    store_close(outside);
}

static void pruning_a_folder_that_is_no_cache_leaves_it_as_it_was(void **state)
{
    (void)state;
    const char *precious = write_beside(here(""), "precious");
    assert_int_equal(symlink(precious, here("gpurtc.usage")), 0);
    struct store *store = open_store((struct store_options){.folder = here("")});
    struct prune_report report;
    assert_ok(store_prune(store, &(struct prune){.has_max_size = true}, &report, &test_error));
    uint64_t size;
    assert_int_equal(count_files(here(""), &size), 1);
    assert_int_equal(size, 1);
    store_close(store);
}

int main(void)
{
    fixture_start();
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_thousand_variants_stay_under_the_limit_and_those_in_use_stay),
        FIXTURE_TEST(a_lowered_limit_or_a_lost_count_is_met_at_the_next_write),
        FIXTURE_TEST(the_limit_holds_where_no_count_can_be_kept),
        FIXTURE_TEST(an_entry_larger_than_the_limit_evicts_nothing),
        FIXTURE_TEST(records_outlast_eviction_and_go_only_when_asked),
        FIXTURE_TEST(prune_goes_by_age_and_size_and_a_dry_run_changes_nothing),
        FIXTURE_TEST(old_leftovers_go_and_a_write_in_progress_stays),
        FIXTURE_TEST(clear_takes_only_the_caches_own_files_and_follows_no_link),
        FIXTURE_TEST(pruning_a_folder_that_is_no_cache_leaves_it_as_it_was),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
