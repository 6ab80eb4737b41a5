/* The cache folder: damage, newer formats, and folders that cannot or must not be used. */
#include "fixture.h"

#include "base/file.h"
#include "base/settings.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
    STRANGER = 54321
};

static void a_value_comes_back_in_another_store(void **state)
{
    (void)state;
    struct store *writer = open_store((struct store_options){0});
    struct store *reader = open_store((struct store_options){0});
    assert_false(has_numbered(reader, 1));
    assert_int_equal(access(here("cache"), F_OK), -1);
    put_numbered(writer, 1);
    assert_true(has_numbered(reader, 1));
    assert_false(has_numbered(reader, 2));
    struct key key = numbered_key(1);
    store_remove(writer, &key);
    assert_false(has_numbered(reader, 1));
    assert_int_equal(warning_count(), 0);
    store_close(writer);
    store_close(reader);
}

static void assert_is_replaced(struct store *store, const char *path, struct view damaged)
{
    write_bytes(path, damaged);
    assert_false(has_numbered(store, 1));
    put_numbered(store, 1);
    assert_true(has_numbered(store, 1));
}

static void any_flipped_bit_or_cut_is_a_miss_and_is_replaced(void **state)
{
    (void)state;
    struct store *store = open_store((struct store_options){0});
    put_numbered(store, 1);
    put_numbered(store, 2);
    const char *path = path_of_numbered(store, 1);
    struct bytes sound = {0}, other = {0};
    assert_int_equal(file_read(path, SIZE_MAX, &sound), 0);
    assert_int_equal(file_read(path_of_numbered(store, 2), SIZE_MAX, &other), 0);
    for (size_t bit = 0; bit < 8 * sound.size; bit += bit < 8 * 40 ? 1 : 97) {
        sound.data[bit / 8] ^= (char)(1 << bit % 8);
        assert_is_replaced(store, path, bytes_view(&sound));
        sound.data[bit / 8] ^= (char)(1 << bit % 8);
    }
    for (size_t size = 0; size < sound.size; size += size < 90 ? 1 : 301)
        assert_is_replaced(store, path, (struct view){sound.data, size});
    assert_is_replaced(store, path, (struct view){sound.data, sound.size + 1});
    assert_is_replaced(store, path, bytes_view(&other));
    assert_int_equal(warning_count(), 1);
    assert_contains(last_warning(), "damaged");
    bytes_free(&sound);
    bytes_free(&other);
    store_close(store);
}

static void a_pipe_in_place_of_an_entry_does_not_hang(void **state)
{
    (void)state;
    struct store *store = open_store((struct store_options){0});
    put_numbered(store, 1);
    const char *path = path_of_numbered(store, 1);
    unlink(path);
    assert_int_equal(mkfifo(path, 0644), 0);
    assert_false(has_numbered(store, 1));
    put_numbered(store, 1);
    assert_true(has_numbered(store, 1));
    store_close(store);
}

static void a_newer_format_is_left_alone_and_reported(void **state)
{
    (void)state;
    struct store *store = open_store((struct store_options){0});
    put_numbered(store, 1);
    const char *path = path_of_numbered(store, 1);
    struct bytes newer = {0}, after = {0};
    assert_int_equal(file_read(path, SIZE_MAX, &newer), 0);
    newer.data[8] = newer.data[32] = 2;
    write_bytes(path, bytes_view(&newer));

    assert_false(has_numbered(store, 1));
    put_numbered(store, 1);
    assert_int_equal(warning_count(), 1);
    assert_contains(last_warning(), "newer");
    struct verify_report verified;
    assert_ok(store_verify(store, &(struct verify){.repairs = true}, &verified, &test_error));
    assert_true(verified.newer == 1 && verified.damaged == 0);
    struct prune_report cleared;
    assert_ok(store_clear(store, true, &cleared, &test_error));
    assert_true(cleared.newer == 1 && cleared.removed == 0);

    assert_int_equal(file_read(path, SIZE_MAX, &after), 0);
    assert_int_equal(after.size, newer.size);
    assert_memory_equal(after.data, newer.data, newer.size);
    bytes_free(&newer);
    bytes_free(&after);
    store_close(store);
}

static void verify_finds_damage_and_repair_removes_only_that(void **state)
{
    (void)state;
    struct store *store = open_store((struct store_options){0});
    for (unsigned i = 0; i < 5; i++)
        put_numbered(store, i);
    assert_int_equal(truncate(path_of_numbered(store, 3), 90), 0);
    struct verify_report report;
    assert_ok(store_verify(store, &(struct verify){0}, &report, &test_error));
    assert_true(report.sound == 4 && report.damaged == 1 && report.repaired == 0);
    assert_ok(store_verify(store, &(struct verify){.repairs = true}, &report, &test_error));
    assert_true(report.damaged == 1 && report.repaired == 1);
    assert_ok(store_verify(store, &(struct verify){0}, &report, &test_error));
    assert_true(report.sound == 4 && report.damaged == 0);
    store_close(store);
}

static bool count_visit(void *user, struct stored *stored)
{
    ++*(unsigned *)user;
    bytes_free(&stored->storage);
    return true;
}

static void keys_are_found_by_their_start_and_by_their_request(void **state)
{
    (void)state;
    struct store *store = open_store((struct store_options){0});
    struct key first = {{{0xab, 0xcd}}, {{1}}}, second = {{{0xab, 0xcd}}, {{2}}};
    struct key third = {{{0xab, 0xee}}, {{1}}};
    store_put(store, &first, (struct view){"one", 3});
    store_put(store, &second, (struct view){"two", 3});
    store_put(store, &third, (struct view){"three", 5});
    store_put_record(store, &first.request, (struct view){"record", 6});
    struct stored stored;
    assert_ok(store_find(store, "ABE", &stored, &test_error));
    assert_int_equal(stored.value.size, 5);
    bytes_free(&stored.storage);
    assert_fails(store_find(store, "a", &stored, &test_error), GPURTC_ERROR_ARGUMENT, "ambiguous");
    assert_fails(store_find(store, "../", &stored, &test_error), GPURTC_ERROR_ARGUMENT,
                 "not a key");
    assert_fails(store_find(store, "ac", &stored, &test_error), GPURTC_ERROR_NOT_FOUND, "ac");
    unsigned of_request = 0, of_all = 0;
    store_visit_request(store, &first.request, count_visit, &of_request);
    store_visit_all(store, count_visit, &of_all);
    assert_true(of_request == 2 && of_all == 3);
    store_close(store);
}

/* Goes through all that a build does, twice. */
static void assert_useless_with_one_warning(struct store *store, const char *cause)
{
    struct tally *tally = tally_create();
    unsigned before = warning_count();
    obtain_units(store, 2, 0, tally);
    obtain_units(store, 2, 0, tally);
    assert_int_equal(tally->compiles[1], 2);
    assert_int_equal(warning_count() - before, 1);
    assert_contains(last_warning(), cause);
    struct tier_status status;
    assert_true(store_tier(store, 0, false, &status));
    assert_false(status.is_usable);
    assert_contains(status.problem, cause);
    store_close(store);
}

static void a_plain_file_or_no_home_costs_one_warning(void **state)
{
    (void)state;
    write_bytes(here("cache"), (struct view){"x", 1});
    assert_useless_with_one_warning(open_store((struct store_options){0}), "Not a directory");
    unsetenv("HOME");
    unsetenv("XDG_CACHE_HOME");
    unsetenv("GPURTC_CACHE_DIR");
    settings_reload();
    assert_useless_with_one_warning(store_open(NULL), "HOME is not set");
}

static void assert_folder_is(const char *given, const char *expected)
{
    settings_reload();
    struct store *store = store_open(&(struct store_options){.folder = given});
    const char *folder = store_options_of(store)->folder;
    assert_string_equal(folder ? folder : "none", expected);
    store_close(store);
}

static void the_program_outranks_the_environment(void **state)
{
    (void)state;
    unsetenv("GPURTC_CACHE_DIR");
    setenv("HOME", "/home/a", 1);
    setenv("XDG_CACHE_HOME", "relative", 1);
    assert_folder_is(NULL, "/home/a/.cache/gpurtc");
    setenv("XDG_CACHE_HOME", "/xdg", 1);
    assert_folder_is(NULL, "/xdg/gpurtc");
    setenv("GPURTC_CACHE_DIR", " ~/kernels/ ", 1);
    assert_folder_is(NULL, "/home/a/kernels");
    setenv("GPURTC_CACHE_DISABLE", "Yes", 1);
    assert_folder_is(NULL, "none");
    assert_folder_is("/chosen", "/chosen");
    unsetenv("GPURTC_CACHE_DISABLE");
    setenv("GPURTC_CACHE_DIR", here("cache"), 1);
    settings_reload();
}

static void a_folder_deleted_during_the_run_is_made_again(void **state)
{
    (void)state;
    struct store *store = open_store((struct store_options){0});
    put_numbered(store, 1);
    assert_int_equal(rename(here("cache"), here("gone")), 0);
    assert_false(has_numbered(store, 1));
    obtain_units(store, 3, 0, tally_create());
    assert_true(has_numbered(store, 1));
    assert_int_equal(warning_count(), 1);
    assert_contains(last_warning(), "deleted during the run");
    store_close(store);
}

static const char *filled_folder(const char *name, mode_t mode, uid_t owner)
{
    struct store *store = open_store((struct store_options){.folder = here(name)});
    put_numbered(store, 1);
    store_close(store);
    assert_int_equal(chown(here(name), owner, owner == STRANGER ? STRANGER : (gid_t)-1), 0);
    assert_int_equal(chmod(here(name), mode), 0);
    return here(name);
}

static void a_folder_that_everyone_can_write_is_never_used(void **state)
{
    (void)state;
    const char *folder = filled_folder("open", 01777, geteuid());
    assert_useless_with_one_warning(
        open_store((struct store_options){.folder = folder, .is_shared = true}), "every user");
    struct store *store = open_store((struct store_options){.tiers = folder});
    assert_false(has_numbered(store, 1));
    store_close(store);
}

static void a_strangers_folder_or_entry_needs_the_opt_in(void **state)
{
    (void)state;
    if (geteuid() != 0)
        skip();
    const char *theirs = filled_folder("theirs", 0755, STRANGER);
    assert_useless_with_one_warning(open_store((struct store_options){.folder = theirs}),
                                    "GPURTC_CACHE_SHARED");
    const char *group = filled_folder("group", 0775, 0);
    assert_useless_with_one_warning(open_store((struct store_options){.folder = group}),
                                    "GPURTC_CACHE_SHARED");
    struct store *store = open_store((struct store_options){.folder = group, .is_shared = true});
    assert_true(has_numbered(store, 1));
    store_close(store);

    store = open_store((struct store_options){0});
    put_numbered(store, 1);
    assert_int_equal(chown(path_of_numbered(store, 1), STRANGER, STRANGER), 0);
    assert_false(has_numbered(store, 1));
    store_close(store);
}

static void a_shared_folder_stays_writable_by_its_group_under_any_umask(void **state)
{
    (void)state;
    umask(077);
    struct store *store = open_store((struct store_options){.is_shared = true});
    obtain_units(store, 1, 0, tally_create());
    umask(022);
    const char *paths[] = {here("cache"), here("cache/entries"), here("cache/leases"),
                           here("cache/gpurtc.usage"), path_of_numbered(store, 0)};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        struct stat status;
        assert_int_equal(stat(paths[i], &status), 0);
        assert_int_equal(status.st_mode & 062, 060);
    }
    store_close(store);
}

static time_t use_after_a_hit(struct store *store, const char *path, time_t before)
{
    struct timespec times[] = {{before, 0}, {before, 0}};
    assert_int_equal(utimensat(AT_FDCWD, path, times, 0), 0);
    assert_true(has_numbered(store, 1));
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    return status.st_mtime;
}

static void a_hit_writes_only_when_the_last_use_is_stale(void **state)
{
    (void)state;
    time_t now = time(NULL);
    filled_folder("cache", 0755, geteuid());
    struct timespec long_ago[] = {{now - 9000, 0}, {now - 9000, 0}};
    assert_int_equal(utimensat(AT_FDCWD, here("cache"), long_ago, 0), 0);
    struct store *store = open_store((struct store_options){0});
    const char *path = path_of_numbered(store, 1);
    assert_int_equal(use_after_a_hit(store, path, now - 600), now - 600);
    assert_in_range(use_after_a_hit(store, path, now - 7200), now - 1, now + 600);
    assert_in_range(use_after_a_hit(store, path, now + 7200), now - 1, now + 600);
    store_close(store);

    store = open_store((struct store_options){.folder = here("other"), .tiers = here("cache")});
    assert_int_equal(use_after_a_hit(store, path, now - 7200), now - 7200);
    store_close(store);
}

int main(void)
{
    fixture_start();
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_value_comes_back_in_another_store),
        FIXTURE_TEST(any_flipped_bit_or_cut_is_a_miss_and_is_replaced),
        FIXTURE_TEST(a_pipe_in_place_of_an_entry_does_not_hang),
        FIXTURE_TEST(a_newer_format_is_left_alone_and_reported),
        FIXTURE_TEST(verify_finds_damage_and_repair_removes_only_that),
        FIXTURE_TEST(keys_are_found_by_their_start_and_by_their_request),
        FIXTURE_TEST(a_plain_file_or_no_home_costs_one_warning),
        FIXTURE_TEST(the_program_outranks_the_environment),
        FIXTURE_TEST(a_folder_deleted_during_the_run_is_made_again),
        FIXTURE_TEST(a_folder_that_everyone_can_write_is_never_used),
        FIXTURE_TEST(a_strangers_folder_or_entry_needs_the_opt_in),
        FIXTURE_TEST(a_shared_folder_stays_writable_by_its_group_under_any_umask),
        FIXTURE_TEST(a_hit_writes_only_when_the_last_use_is_stale),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
