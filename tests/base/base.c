#include "base/codec.h"
#include "base/descriptor.h"
#include "base/file.h"
#include "base/log.h"
#include "base/settings.h"
#include "support/support.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static struct bytes heard;

static void listen_to(void *user, gpurtc_log_level level, const char *message)
{
    (void)user;
    bytes_format(&heard, "%d:%s\n", level, message);
}

static const struct settings *settings_with(const char *name, const char *value)
{
    setenv(name, value, 1);
    settings_reload();
    unsetenv(name);
    return settings_get();
}

static void settings_are_trimmed_and_take_any_letter_case(void **state)
{
    (void)state;
    assert_true(settings_with("GPURTC_NO_FAST_MATH", " Yes\r\n")->no_fast_math);
    assert_false(settings_with("GPURTC_NO_FAST_MATH", "OFF")->no_fast_math);
    assert_int_equal(settings_with("GPURTC_BACKEND", "OpenCL ")->backend, GPURTC_BACKEND_OPENCL);
    assert_string_equal(settings_with("GPURTC_ARCH", "\tsm_90 ")->arch, "sm_90");
    assert_null(settings_with("GPURTC_ARCH", "  ")->arch);
    assert_int_equal(settings_with("GPURTC_CACHE_MAX_SIZE", "1.5 giB")->cache_max_size, 3 << 29);
    assert_int_equal(settings_with("GPURTC_COMPILE_TIMEOUT", "2M")->compile_timeout, 120);
    assert_ok(settings_check(&test_error));
}

static void a_bad_setting_names_the_variable_and_what_it_takes(void **state)
{
    (void)state;
    static const char *const cases[][3] = {{"GPURTC_NO_FAST_MATH", "maybe", "yes or no"},
                                           {"GPURTC_BACKEND", "metal", "cuda, hip or opencl"},
                                           {"GPURTC_JOBS", "0", "from 1"},
                                           {"GPURTC_DEVICE", "-1", "from 0"},
                                           {"GPURTC_LOG", "loud", "info or debug"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        settings_with(cases[i][0], cases[i][1]);
        assert_fails(settings_check(&test_error), GPURTC_ERROR_ARGUMENT, cases[i][0], cases[i][1],
                     cases[i][2]);
    }
}

static void a_bad_size_limit_warns_once_and_evicts_nothing(void **state)
{
    (void)state;
    gpurtc_log_set_callback(listen_to, NULL);
    assert_true(settings_with("GPURTC_CACHE_MAX_SIZE", "1,5G")->cache_max_size > 1ULL << 49);
    assert_ok(settings_check(&test_error));
    size_t first = heard.size;
    assert_ok(settings_check(&test_error));
    log_info("this is below the default level");
    gpurtc_log_set_callback(NULL, NULL);
    assert_contains(bytes_text(&heard), "2:GPURTC_CACHE_MAX_SIZE is \"1,5G\"");
    assert_int_equal(heard.size, first);
    bytes_free(&heard);
}

static void any_cut_or_flipped_bit_breaks_a_seal(void **state)
{
    (void)state;
    const struct seal_format format = {"sample", "GRTCTEST", 1};
    struct bytes sealed = {0};
    size_t start = seal_begin(&sealed, &format);
    put_text(&sealed, "payload");
    seal_end(&sealed, start);
    struct view payload;
    assert_int_equal(seal_check(bytes_view(&sealed), &format, &payload), SEAL_SOUND);
    struct reader in = reader_of(payload);
    assert_string_equal(get_text(&in), "payload");
    for (size_t size = 0; size < sealed.size; size++)
        assert_int_equal(seal_check((struct view){sealed.data, size}, &format, &payload),
                         SEAL_CUT_OFF);
    for (size_t bit = 0; bit < 8 * sealed.size; bit++) {
        sealed.data[bit / 8] ^= (char)(1 << bit % 8);
        assert_int_not_equal(seal_check(bytes_view(&sealed), &format, &payload), SEAL_SOUND);
        sealed.data[bit / 8] ^= (char)(1 << bit % 8);
    }
    sealed.data[SEAL_MAGIC_SIZE] = 2;
    assert_fails(seal_open(bytes_view(&sealed), &format, &payload, &test_error),
                 GPURTC_ERROR_FORMAT, "newer", "upgrade");
    bytes_free(&sealed);
}

static void a_count_that_the_input_cannot_hold_allocates_nothing(void **state)
{
    (void)state;
    struct arena arena = {0};
    struct reader in = reader_of((struct view){"\xff\xff\xff\x7f....", 8});
    assert_int_equal(get_strings(&in, &arena).count, 0);
    assert_true(in.failed);
    assert_null(arena.blocks);
}

static void descriptors_of_other_releases_are_understood(void **state)
{
    (void)state;
    size_t newer[] = {4 * sizeof(size_t), 7, 8, 0};
    size_t older[] = {2 * sizeof(size_t), 7, 99};
    size_t ours[3];
    assert_ok(descriptor_read(older, ours, sizeof ours, "sample", &test_error));
    assert_true(ours[1] == 7 && ours[2] == 0);
    assert_ok(descriptor_read(newer, ours, sizeof ours, "sample", &test_error));
    assert_int_equal(ours[2], 8);
    assert_ok(descriptor_write(older, ours, sizeof ours, "sample", &test_error));
    assert_true(older[0] == 2 * sizeof(size_t) && older[2] == 99);
    newer[3] = 1;
    assert_fails(descriptor_read(newer, ours, sizeof ours, "sample", &test_error),
                 GPURTC_ERROR_UNSUPPORTED, "upgrade");
    newer[0] = 0;
    assert_fails(descriptor_read(newer, ours, sizeof ours, "sample", &test_error),
                 GPURTC_ERROR_ARGUMENT, "sizeof(sample)");
}

static void files_are_replaced_whole_and_read_within_a_limit(void **state)
{
    (void)state;
    assert_int_equal(file_make_folders(scratch_path("a/b/c"), 0700), 0);
    const char *path = scratch_write("a/b/c/file", "old and longer");
    assert_int_equal(file_replace(path, (struct view){"new", 3}, 0600), 0);
    assert_int_equal(file_make_folders(path, 0700), ENOTDIR);
    struct bytes read = {0};
    assert_int_equal(file_read(path, 2, &read), EFBIG);
    assert_int_equal(file_read(path, 3, &read), 0);
    assert_string_equal(bytes_text(&read), "new");
    assert_int_equal(file_read("/dev/zero", 100000, &read), EFBIG);
    bytes_free(&read);
}

static void an_error_gives_cause_remedy_and_log(void **state)
{
    (void)state;
    gpurtc_error *error = NULL;
    gpurtc_error_set(&error, GPURTC_ERROR_IO, "try %s", "cannot read %d files", 2);
    error_context(&error, "loading");
    error_log(&error, "the log");
    assert_string_equal(gpurtc_error_message(error), "loading: cannot read 2 files; try %s");
    assert_string_equal(gpurtc_error_cause(error), "loading: cannot read 2 files");
    assert_fails(error_copy(&test_error, error), GPURTC_ERROR_IO, "try %s", "the log");
    gpurtc_error_destroy(error);
}

int main(void)
{
    scratch_start();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(settings_are_trimmed_and_take_any_letter_case),
        cmocka_unit_test(a_bad_setting_names_the_variable_and_what_it_takes),
        cmocka_unit_test(a_bad_size_limit_warns_once_and_evicts_nothing),
        cmocka_unit_test(any_cut_or_flipped_bit_breaks_a_seal),
        cmocka_unit_test(a_count_that_the_input_cannot_hold_allocates_nothing),
        cmocka_unit_test(descriptors_of_other_releases_are_understood),
        cmocka_unit_test(files_are_replaced_whole_and_read_within_a_limit),
        cmocka_unit_test(an_error_gives_cause_remedy_and_log),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
