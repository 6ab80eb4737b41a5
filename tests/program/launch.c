/* What a launch checks, and the shape that it gets. */
#include "fixture.h"
#include "kernels/types.h"

#include "portable.gpurtc.h"

#include <stdio.h>

#define LAUNCH(...) GPURTC_DESC(gpurtc_launch, __VA_ARGS__)

static gpurtc_program *program;

struct census {
    uint32_t threads, grid[3], block[3];
};

static struct census census_of(gpurtc_program *of, const gpurtc_launch *launch)
{
    struct census census;
    run_shaped(of, "census", launch, &census, sizeof census);
    return census;
}

static void a_typed_launch_passes_a_struct_by_value(void **state)
{
    (void)state;
    assert_ok(portable_weigh(program, LAUNCH(.grid = {1}, .block = {1}), (struct pair){-3, 2.5}, 4,
                             gpurtc_buffer_address(output), &test_error));
    float result;
    assert_ok(gpurtc_buffer_read(output, 0, &result, sizeof result, NULL, &test_error));
    assert_true(result == 7);
}

static void wrong_arguments_are_refused_with_the_parameters_name(void **state)
{
    (void)state;
    gpurtc_kernel *kernel = kernel_of(program, "weigh");
    const gpurtc_launch *launch = LAUNCH(.items = {1});
    struct pair pair = {0};
    struct __attribute__((packed)) {
        int8_t tag;
        double value;
    } packed = {0};
    float weight = 1;
    double wide = 1;
    void *out = gpurtc_buffer_address(output);
    gpurtc_argument arguments[] = {GPURTC_ARGUMENT(pair), GPURTC_ARGUMENT(weight),
                                   GPURTC_ARGUMENT(out)};
    assert_fails(gpurtc_kernel_launch(kernel, launch, arguments, 2, &test_error),
                 GPURTC_ERROR_ARGUMENT, "weigh(pair, weight, out)", "nothing for out");
    arguments[1] = (gpurtc_argument)GPURTC_ARGUMENT(wide);
    assert_fails(gpurtc_kernel_launch(kernel, launch, arguments, 3, &test_error),
                 GPURTC_ERROR_ARGUMENT, "argument 2 (weight)", "8 bytes", "float");
    arguments[0] = (gpurtc_argument)GPURTC_ARGUMENT(packed);
    assert_fails(gpurtc_kernel_launch(kernel, launch, arguments, 3, &test_error),
                 GPURTC_ERROR_ARGUMENT, "argument 1 (pair)", "9 bytes", "takes 16");
}

static void a_source_with_no_signature_is_checked_against_its_code(void **state)
{
    (void)state;
    const char *text = "#include <gpurtc/kernel.h>\n"
                       "GPURTC_KERNEL void set(float x, GPURTC_GLOBAL float *out) { *out = x; }";
    gpurtc_bundle *bundle;
    assert_ok(
        gpurtc_bundle_create(GPURTC_DESC(gpurtc_source_desc, .text = text), &bundle, &test_error));
    gpurtc_program *loose = load(bundle, NULL);
    assert_string_equal(gpurtc_program_kernel_name(loose, 0), "set");
    assert_null(gpurtc_program_kernel_name(loose, 1));
    double wide = 1;
    void *out = gpurtc_buffer_address(output);
    gpurtc_argument arguments[] = {GPURTC_ARGUMENT(wide), GPURTC_ARGUMENT(out)};
    gpurtc_kernel *kernel = kernel_of(loose, "set");
    assert_fails(gpurtc_kernel_launch(kernel, LAUNCH(.items = {1}), arguments, 1, &test_error),
                 GPURTC_ERROR_ARGUMENT, "takes 2 arguments");
    assert_fails(gpurtc_kernel_launch(kernel, LAUNCH(.items = {1}), arguments, 2, &test_error),
                 GPURTC_ERROR_ARGUMENT, "argument 1", "takes 4");
    gpurtc_program_destroy(loose);
    gpurtc_bundle_destroy(bundle);
}

static void items_are_covered_in_three_dimensions(void **state)
{
    (void)state;
    struct census census = census_of(program, LAUNCH(.items = {9, 4, 3}, .block = {4, 2, 2}));
    assert_memory_equal(&census, (&(struct census){192, {3, 2, 2}, {4, 2, 2}}), sizeof census);
    census = census_of(program, LAUNCH(.grid = {5}, .block = {4, 2, 2}));
    assert_memory_equal(&census, (&(struct census){80, {5, 1, 1}, {4, 2, 2}}), sizeof census);
}

static void an_empty_grid_launches_nothing_and_succeeds(void **state)
{
    (void)state;
    assert_int_equal(census_of(program, LAUNCH(.items = {0})).threads, 0);
    assert_int_equal(census_of(program, LAUNCH(.grid = {0, 7}, .block = {32})).threads, 0);
    assert_int_equal(census_of(program, LAUNCH(.items = {7, 0, 7})).threads, 0);
}

static void a_shape_past_the_limits_is_refused_with_the_limit(void **state)
{
    (void)state;
    gpurtc_kernel_info info = {.size = sizeof info};
    assert_ok(gpurtc_kernel_get_info(kernel_of(program, "census"), &info, &test_error));
    char limit[32];
    snprintf(limit, sizeof limit, "at most %u", info.max_threads);
    void *out = gpurtc_buffer_address(output);
    assert_fails(portable_census(program, LAUNCH(.grid = {1}, .block = {info.max_threads + 1}), out,
                                 &test_error),
                 GPURTC_ERROR_LIMIT, "census", limit);
    assert_fails(portable_census(program, LAUNCH(.items = {SIZE_MAX}), out, &test_error),
                 GPURTC_ERROR_LIMIT, "blocks in x");
    assert_fails(portable_census(program, LAUNCH(.items = {1}, .shared_bytes = (size_t)1 << 32),
                                 out, &test_error),
                 GPURTC_ERROR_LIMIT, "shared memory");
    assert_fails(portable_census(program, LAUNCH(.items = {1}, .grid = {1}), out, &test_error),
                 GPURTC_ERROR_ARGUMENT, "both");
}

static void with_no_bounds_the_block_comes_from_occupancy(void **state)
{
    (void)state;
    gpurtc_kernel *kernel = kernel_of(program, "weigh");
    gpurtc_kernel_info info = {.size = sizeof info};
    uint32_t blocks = 0;
    assert_ok(gpurtc_kernel_get_info(kernel, &info, &test_error));
    assert_int_equal(info.parameters, 3);
    assert_in_range(info.block_threads, 32, info.max_threads);
    assert_ok(gpurtc_kernel_occupancy(kernel, info.block_threads, 0, &blocks, &test_error));
    assert_true(blocks >= 1);
    assert_non_null(gpurtc_kernel_native(kernel));
}

static void bounds_come_from_the_program_then_the_file_then_the_bundle(void **state)
{
    (void)state;
    struct census census = census_of(program, LAUNCH(.items = {33}));
    assert_true(census.block[0] == 32 && census.grid[0] == 2);
    char variable[256];
    snprintf(variable, sizeof variable, "GPURTC_LAUNCH_BOUNDS=%s",
             scratch_write("override.bounds", "census * 64\n"));
    assert_passes_in_new_process("overridden", variable);
}

static void check_overridden_bounds(void)
{
    assert_int_equal(census_of(program, LAUNCH(.items = {1})).block[0], 64);
    const gpurtc_kernel_setting setting = {.kernel = "census", .max_threads = 96};
    gpurtc_program *own =
        load(&portable_bundle, GPURTC_DESC(gpurtc_program_desc, .loading = GPURTC_LOAD_LAZY,
                                           .kernels = &setting, .kernel_count = 1));
    assert_int_equal(census_of(own, LAUNCH(.items = {1})).block[0], 96);
    gpurtc_program_destroy(own);
}

int main(int argc, char **argv)
{
    fixture_start(argc, argv);
    program = load_lazily(&portable_bundle);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_typed_launch_passes_a_struct_by_value),
        cmocka_unit_test(wrong_arguments_are_refused_with_the_parameters_name),
        cmocka_unit_test(a_source_with_no_signature_is_checked_against_its_code),
        cmocka_unit_test(items_are_covered_in_three_dimensions),
        cmocka_unit_test(an_empty_grid_launches_nothing_and_succeeds),
        cmocka_unit_test(a_shape_past_the_limits_is_refused_with_the_limit),
        cmocka_unit_test(with_no_bounds_the_block_comes_from_occupancy),
        cmocka_unit_test(bounds_come_from_the_program_then_the_file_then_the_bundle),
    };
    int failures = 0;
    if (argc > 2)
        check_overridden_bounds();
    else
        failures = cmocka_run_group_tests(tests, NULL, NULL);
    gpurtc_program_destroy(program);
    return fixture_end(failures);
}
