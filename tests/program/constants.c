/* Run-time constants and specialisation. */
#include "fixture.h"
#include "kernels/types.h"

#include "exact.gpurtc.h"
#include "portable.gpurtc.h"

#include <locale.h>
#include <math.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define CONSTANT(name, value)                               \
    {                                                       \
        name, GPURTC_TYPE_DECLARED, &(value), sizeof(value) \
    }
#define TEXT(name, text)                           \
    {                                              \
        name, GPURTC_TYPE_TEXT, text, strlen(text) \
    }

/* Few machines have such a locale installed, so this makes one that has nothing else. */
static void use_a_decimal_comma(void)
{
    const char *definition = scratch_write(
        "comma.def", "LC_NUMERIC\ndecimal_point \"<U002C>\"\nthousands_sep \"\"\ngrouping -1\n"
                     "END LC_NUMERIC\n");
    const char *characters = scratch_write(
        "comma.map", "<escape_char> /\nCHARMAP\n<U0000>..<U007F> /x00\nEND CHARMAP\n");
    const char *arguments[] = {"localedef", "--quiet", "-c",       "-i",
                               definition,  "-f",      characters, scratch_path("comma"),
                               NULL};
    pid_t child;
    assert_int_equal(posix_spawnp(&child, "localedef", NULL, NULL, (char **)arguments, environ), 0);
    waitpid(child, NULL, 0);
    setenv("LOCPATH", scratch_path(""), 1);
    assert_non_null(setlocale(LC_NUMERIC, "comma"));
    unsetenv("LOCPATH");
    assert_string_equal(localeconv()->decimal_point, ",");
}

static void assert_echoes(gpurtc_program *program, const float *floats, size_t size,
                          const struct geometry *geometry)
{
    /* NVIDIA's OpenCL takes offsets in steps of 512. */
    gpurtc_buffer *echoes;
    assert_ok(gpurtc_buffer_create(device, 2048, NULL, &echoes, &test_error));
    char *base = gpurtc_buffer_address(echoes);
    assert_ok(exact_echo(program, GPURTC_DESC(gpurtc_launch, .grid = {1}, .block = {1}),
                         (void *)base, (void *)(base + 512), (void *)(base + 1024), &test_error));
    struct {
        uint32_t bits[128];
        int64_t least[64];
        struct geometry geometry;
    } seen;
    assert_ok(gpurtc_buffer_read(echoes, 0, &seen, sizeof seen, NULL, &test_error));
    gpurtc_buffer_destroy(echoes);
    assert_memory_equal(seen.bits, floats, size);
    assert_true(seen.least[0] == INT64_MIN);
    assert_int_equal(seen.geometry.shade, geometry->shade);
    assert_int_equal(seen.geometry.pairs[1].tag, geometry->pairs[1].tag);
    assert_true(seen.geometry.pairs[1].value == geometry->pairs[1].value);
    assert_memory_equal(seen.geometry.grid, geometry->grid, sizeof geometry->grid);
}

static void kernels_see_the_same_bits_under_a_decimal_comma(void **state)
{
    (void)state;
    use_a_decimal_comma();
    const float floats[] = {0.5210953f, 5.3333333e-06f, -0.0f, INFINITY, -INFINITY, 1e-45f, NAN};
    const int64_t least = INT64_MIN;
    const struct geometry geometry = {SHADE_LIGHT, {{1, 0.5}, {-128, 0.1}}, {{1, 2, 3}, {4, 5, 6}}};
    const gpurtc_constant bytes[] = {CONSTANT("floats", floats), CONSTANT("least", least),
                                     CONSTANT("geometry", geometry)};
    gpurtc_program *program = load(
        &exact_bundle, GPURTC_DESC(gpurtc_program_desc, .constants = bytes, .constant_count = 3));
    assert_echoes(program, floats, sizeof floats, &geometry);

    const gpurtc_constant texts[] = {
        TEXT("floats", "0.5210953f, 5.3333333e-06, -0.0, inf, -inf, 1e-45, nan"),
        TEXT("least", "-9223372036854775808"),
        TEXT("geometry", "{5, {{1, 0.5}, {-128, 0.1}}, {{1, 2, 3}, {4, 5, 6}}}")};
    gpurtc_program *same = NULL;
    assert_ok(gpurtc_program_specialize(program, texts, 3, &same, &test_error));
    assert_ptr_equal(same, program);
    gpurtc_program_destroy(program);
    setlocale(LC_NUMERIC, "C");
}

static gpurtc_program *with_factor(gpurtc_program *program, float factor)
{
    gpurtc_program *specialized = NULL;
    gpurtc_constant constant = CONSTANT("factor", factor);
    assert_ok(gpurtc_program_specialize(program, &constant, 1, &specialized, &test_error));
    return specialized;
}

static void a_changed_constant_gets_new_code_only_where_it_is_seen(void **state)
{
    (void)state;
    float factor = 1.5f;
    int32_t shift = -7;
    const gpurtc_constant constants[] = {CONSTANT("factor", factor), CONSTANT("shift", shift)};
    gpurtc_program *program =
        load(&portable_bundle, GPURTC_DESC(gpurtc_program_desc, .constants = constants,
                                           .constant_count = 2, .loading = GPURTC_LOAD_LAZY));
    factor = 99;
    gpurtc_program *changed = with_factor(program, 4);
    assert_true(run_float(program, "scaled") == 3);
    assert_true(run_float(changed, "scaled") == 8);
    assert_true(run_float(program, "scaled") == 3);
    assert_int_equal(run_integer(changed, "shifted"), 93);
    assert_ptr_equal(kernel_of(changed, "shifted"), kernel_of(program, "shifted"));
    assert_ptr_equal(with_factor(program, 4), changed);
    assert_ptr_equal(with_factor(changed, 1.5f), program);
    assert_ptr_not_equal(with_factor(program, 0.0f), with_factor(program, -0.0f));
    gpurtc_program_destroy(changed);
    assert_true(run_float(changed, "scaled") == 8);
    gpurtc_program_destroy(program);
}

static void many_specialisations_are_each_found_again(void **state)
{
    (void)state;
    gpurtc_program *program = load_lazily(&portable_bundle);
    gpurtc_program *made[500];
    for (int i = 0; i < 500; i++) {
        made[i] = with_factor(program, (float)i);
        assert_true(!i || made[i] != made[i - 1]);
    }
    for (int i = 0; i < 500; i++)
        assert_ptr_equal(with_factor(program, (float)i), made[i]);
    assert_true(run_float(made[4], "scaled") == 8);
    gpurtc_program_destroy(program);
}

static void a_wrong_constant_is_refused_by_name(void **state)
{
    (void)state;
    gpurtc_program *program = load_lazily(&portable_bundle);
    gpurtc_program *other;
    double wide = 1;
    int32_t whole = 1;
    const struct {
        gpurtc_constant constant;
        gpurtc_status status;
        const char *cause;
    } cases[] = {
        {CONSTANT("factor", wide), GPURTC_ERROR_ARGUMENT, "takes 4 bytes, but 8"},
        {{"factor", GPURTC_TYPE_INT32, &whole, 4}, GPURTC_ERROR_ARGUMENT, "given as int32_t"},
        {TEXT("factor", "1,5"), GPURTC_ERROR_ARGUMENT, "more than"},
        {TEXT("shift", "1; }"), GPURTC_OK, NULL},
        {TEXT("shift", "exit(0)"), GPURTC_ERROR_ARGUMENT, "not a value of type int32_t"},
        {CONSTANT("faktor", whole), GPURTC_ERROR_NOT_FOUND, "it has factor, shift"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        gpurtc_status status =
            gpurtc_program_specialize(program, &cases[i].constant, 1, &other, &test_error);
        if (cases[i].cause)
            assert_fails(status, cases[i].status, cases[i].constant.name, cases[i].cause);
        else
            assert_ok(status);
    }
    gpurtc_kernel *kernel;
    assert_fails(gpurtc_program_kernel(program, "scaled", &kernel, &test_error),
                 GPURTC_ERROR_ARGUMENT, "factor", "no value");
    gpurtc_program_destroy(program);
}

static void a_mistyped_kernel_is_reported_before_a_missing_constant(void **state)
{
    (void)state;
    const gpurtc_mode modes[] = {GPURTC_MODE_PERKERNEL, GPURTC_MODE_ONEFILE};
    for (size_t i = 0; i < sizeof modes / sizeof *modes; i++) {
        gpurtc_program *program =
            load(&portable_bundle,
                 GPURTC_DESC(gpurtc_program_desc, .mode = modes[i], .loading = GPURTC_LOAD_LAZY));
        gpurtc_kernel *kernel;
        assert_fails(gpurtc_program_kernel(program, "scale", &kernel, &test_error),
                     GPURTC_ERROR_NOT_FOUND, "no kernel named scale", "it has scaled, shifted");
        assert_fails(gpurtc_program_kernel(program, "scale<float>", &kernel, &test_error),
                     GPURTC_ERROR_NOT_FOUND, "no kernel named scale<float>");
        /* Only the compiled code could tell that a symbol is wrong. */
        assert_fails(gpurtc_program_kernel(program, "_Z6scaledPf", &kernel, &test_error),
                     GPURTC_ERROR_ARGUMENT, "factor", "no value");
        gpurtc_program_destroy(program);
    }
}

static void a_source_given_at_run_time_takes_constants_too(void **state)
{
    (void)state;
    const char *text = "#include <gpurtc/kernel.h>\n"
                       "typedef int count;\n"
                       "GPURTC_CONSTANT(count, repeats);\n"
                       "GPURTC_CONSTANT(float, weights[2]);\n"
                       "GPURTC_KERNEL void sized(GPURTC_GLOBAL float *out)\n"
                       "{ *out = repeats * weights[1]; }\n";
    gpurtc_bundle *bundle;
    assert_ok(
        gpurtc_bundle_create(GPURTC_DESC(gpurtc_source_desc, .text = text), &bundle, &test_error));
    gpurtc_program *program = load_lazily(bundle);
    gpurtc_bundle_destroy(bundle);
    int repeats = 3;
    float weights[] = {1, 2.5f};
    gpurtc_constant constants[] = {CONSTANT("repeats", repeats), CONSTANT("weights", weights)};
    gpurtc_program *sized;
    assert_fails(gpurtc_program_specialize(program, constants, 2, &sized, &test_error),
                 GPURTC_ERROR_ARGUMENT, "repeats", "set the constant's `type`");
    constants[0].type = GPURTC_TYPE_INT32;
    assert_ok(gpurtc_program_specialize(program, constants, 2, &sized, &test_error));
    assert_true(run_float(sized, "sized") == 7.5f);
    /* A lone number is converted as by an assignment. */
    constants[0] = (gpurtc_constant){"repeats", GPURTC_TYPE_FLOAT, &weights[1], sizeof(float)};
    assert_ok(gpurtc_program_specialize(program, constants, 2, &sized, &test_error));
    assert_true(run_float(sized, "sized") == 5);
    gpurtc_program_destroy(program);
}

int main(int argc, char **argv)
{
    fixture_start(argc, argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kernels_see_the_same_bits_under_a_decimal_comma),
        cmocka_unit_test(a_changed_constant_gets_new_code_only_where_it_is_seen),
        cmocka_unit_test(many_specialisations_are_each_found_again),
        cmocka_unit_test(a_wrong_constant_is_refused_by_name),
        cmocka_unit_test(a_mistyped_kernel_is_reported_before_a_missing_constant),
        cmocka_unit_test(a_source_given_at_run_time_takes_constants_too),
    };
    return fixture_end(cmocka_run_group_tests(tests, NULL, NULL));
}
