/* <gpurtc/cache.h> from an application's side, on the best device that there is. */
#include "support/support.h"

#include <gpurtc/cache.h>
#include <stdlib.h>
#include <string.h>

static gpurtc_device *device;
static gpurtc_bundle *bundle;

static const char source[] = "#include <gpurtc/kernel.h>\n"
                             "GPURTC_CONSTANT(int, tile);\n"
                             "GPURTC_KERNEL void tiled(GPURTC_GLOBAL int *x) { *x = tile; }\n";

static void use_cache(const char *name)
{
    assert_ok(gpurtc_cache_configure(GPURTC_DESC(gpurtc_cache_desc, .folder = scratch_path(name)),
                                     &test_error));
}

static gpurtc_cache_counts counts_now(void)
{
    gpurtc_cache_counts counts = {.size = sizeof counts};
    assert_ok(gpurtc_cache_get_counts(&counts, &test_error));
    return counts;
}

static gpurtc_constant tile_constant(const int *tile)
{
    return (gpurtc_constant){"tile", GPURTC_TYPE_INT32, tile, sizeof *tile};
}

/* Returns how many units had to be compiled. */
static size_t load(int tile)
{
    gpurtc_constant constant = tile_constant(&tile);
    gpurtc_program *program = NULL;
    gpurtc_program_info info = {.size = sizeof info};
    assert_ok(gpurtc_program_load(
        device, bundle,
        GPURTC_DESC(gpurtc_program_desc, .constants = &constant, .constant_count = 1), &program,
        &test_error));
    assert_ok(gpurtc_program_get_info(program, &info, &test_error));
    gpurtc_program_destroy(program);
    return info.compiled;
}

static void count_outcome(void *user, const gpurtc_cache_result *result)
{
    ((size_t *)user)[result->outcome]++;
}

static void count_entry(void *user, const gpurtc_entry *entry)
{
    assert_int_equal(entry->state, GPURTC_ENTRY_SOUND);
    assert_string_equal(entry->kernels[0]->name, "tiled");
    ++*(size_t *)user;
}

static void a_device_hits_what_was_warmed_for_auto_and_the_hit_is_counted(void **state)
{
    (void)state;
    use_cache("warmed");
    int tile = 1;
    gpurtc_constant constant = tile_constant(&tile);
    size_t outcomes[GPURTC_OUTCOME_MISSING + 1] = {0};
    gpurtc_cache_counts before = counts_now();
    assert_ok(gpurtc_cache_warm(
        GPURTC_DESC(gpurtc_warm_desc, .bundle = bundle,
                    .program = GPURTC_DESC(gpurtc_program_desc, .constants = &constant,
                                           .constant_count = 1),
                    .on_result = count_outcome, .user = outcomes),
        &test_error));
    gpurtc_cache_counts warmed = counts_now();
    assert_true(outcomes[GPURTC_OUTCOME_COMPILED] >= 1);
    assert_int_equal(warmed.misses - before.misses, outcomes[GPURTC_OUTCOME_COMPILED]);
    assert_int_equal(warmed.stored - before.stored, outcomes[GPURTC_OUTCOME_COMPILED]);
    assert_int_equal(load(tile), 0);
    assert_int_equal(counts_now().hits, warmed.hits + 1);
}

static void an_archive_in_memory_serves_another_rank(void **state)
{
    (void)state;
    use_cache("rank 0");
    assert_int_equal(load(2), 1);
    void *archive = NULL;
    size_t size = 0;
    gpurtc_cache_report report = {.size = sizeof report};
    assert_ok(gpurtc_cache_export(NULL, NULL, &archive, &size, &report, &test_error));
    assert_int_equal(report.entries, 1);

    use_cache("rank 1");
    assert_fails(gpurtc_cache_import(archive, size - 1, NULL, &test_error), GPURTC_ERROR_FORMAT,
                 "archive");
    assert_ok(gpurtc_cache_import(archive, size, &report, &test_error));
    assert_int_equal(report.added, 1);
    assert_int_equal(load(2), 0);

    assert_ok(
        gpurtc_cache_configure(GPURTC_DESC(gpurtc_cache_desc, .disabled = true), &test_error));
    assert_ok(gpurtc_cache_attach(archive, size, &test_error));
    free(archive);
    assert_int_equal(load(2), 0);
    size_t count = 0;
    assert_ok(gpurtc_cache_list(count_entry, &count, &test_error));
    assert_int_equal(count, 1);
}

static void check_folder_setting(void *user, const gpurtc_setting *setting)
{
    if (strcmp(setting->name, "GPURTC_CACHE_DIR") != 0)
        return;
    assert_string_equal(setting->origin, "program");
    assert_string_equal(setting->value, scratch_path("chosen"));
    *(bool *)user = true;
}

static void a_programs_own_setting_is_reported_as_such(void **state)
{
    (void)state;
    use_cache("chosen");
    bool was_seen = false;
    gpurtc_list_settings(check_folder_setting, &was_seen);
    assert_true(was_seen);
}

static void bad_arguments_are_refused_by_name(void **state)
{
    (void)state;
    void *data = NULL;
    size_t size = 0;
    assert_fails(gpurtc_cache_warm(NULL, &test_error), GPURTC_ERROR_ARGUMENT, "bundle", "path");
    assert_fails(gpurtc_cache_list(NULL, NULL, &test_error), GPURTC_ERROR_ARGUMENT, "callback");
    assert_fails(gpurtc_cache_extract(NULL, 0, &data, &size, &test_error), GPURTC_ERROR_ARGUMENT,
                 "key");
    assert_fails(gpurtc_cache_find("../x", count_entry, &size, &test_error), GPURTC_ERROR_ARGUMENT,
                 "../x");
    assert_fails(gpurtc_cache_clear(false, &(gpurtc_cache_report){0}, &test_error),
                 GPURTC_ERROR_ARGUMENT, "gpurtc_cache_report");
}

int main(void)
{
    scratch_start();
    if (gpurtc_device_open(NULL, &device, NULL) != GPURTC_OK)
        return EXIT_SKIP;
    if (gpurtc_bundle_create(GPURTC_DESC(gpurtc_source_desc, .text = source), &bundle, NULL))
        return EXIT_FAILURE;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_device_hits_what_was_warmed_for_auto_and_the_hit_is_counted),
        cmocka_unit_test(an_archive_in_memory_serves_another_rank),
        cmocka_unit_test(a_programs_own_setting_is_reported_as_such),
        cmocka_unit_test(bad_arguments_are_refused_by_name),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    gpurtc_bundle_destroy(bundle);
    gpurtc_device_destroy(device);
    return failures;
}
