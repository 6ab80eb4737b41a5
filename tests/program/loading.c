/* When programs compile, and when they do not. */
#include "fixture.h"
#include "kernels/types.h"

#include "portable.gpurtc.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    KERNELS = 5,
    THREADS = 16,
    PATIENCE_SECONDS = 120
};

static const gpurtc_constant constants[] = {{"factor", GPURTC_TYPE_TEXT, "3", 1},
                                            {"shift", GPURTC_TYPE_TEXT, "4", 1}};

#define DESC(...) \
    GPURTC_DESC(gpurtc_program_desc, .constants = constants, .constant_count = 2, __VA_ARGS__)

static void count_progress(void *user, size_t done, size_t total)
{
    atomic_size_t *seen = user;
    if (total == KERNELS && done == *seen + 1)
        ++*seen;
}

static void a_lazy_program_builds_only_what_is_asked_for(void **state)
{
    (void)state;
    gpurtc_program *program = load(&portable_bundle, DESC(.loading = GPURTC_LOAD_LAZY));
    assert_string_equal(gpurtc_program_kernel_name(program, KERNELS - 1), "math_mode");
    assert_null(gpurtc_program_kernel_name(program, KERNELS));
    assert_int_equal(info_of(program).compiled, 0);
    assert_int_equal(run_integer(program, "shifted"), 104);
    gpurtc_program_info info = info_of(program);
    assert_true(info.units == KERNELS && info.compiled == 1 && info.cached == 0);
    gpurtc_program_destroy(program);
}

static void *ask_for_kernels(void *program)
{
    static atomic_size_t next;
    size_t first = next++;
    gpurtc_kernel *kernel = NULL;
    for (size_t i = 0; i < KERNELS; i++) {
        const char *name = gpurtc_program_kernel_name(program, (first + i) % KERNELS);
        if (gpurtc_program_kernel(program, name, &kernel, NULL))
            return NULL;
    }
    return gpurtc_program_kernel(program, "census", &kernel, NULL) ? NULL : kernel;
}

static void threads_share_one_asynchronous_load(void **state)
{
    (void)state;
    gpurtc_program *program = load(&portable_bundle, DESC(.loading = GPURTC_LOAD_ASYNC));
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, ask_for_kernels, program), 0);
    assert_ok(gpurtc_program_wait(program, &test_error));
    for (int i = 0; i < THREADS; i++) {
        void *kernel;
        pthread_join(threads[i], &kernel);
        assert_ptr_equal(kernel, kernel_of(program, "census"));
    }
    gpurtc_program_info info = info_of(program);
    assert_int_equal(info.compiled + info.cached, KERNELS);
    gpurtc_program_destroy(program);
}

static void progress_counts_the_whole_program_whoever_loads_a_unit(void **state)
{
    (void)state;
    atomic_size_t seen = 0;
    gpurtc_program *program =
        load(&portable_bundle,
             DESC(.loading = GPURTC_LOAD_LAZY, .progress = count_progress, .progress_user = &seen));
    kernel_of(program, "census");
    assert_int_equal(seen, 1);
    assert_ok(gpurtc_program_wait(program, &test_error));
    assert_int_equal(seen, KERNELS);
    gpurtc_program_destroy(program);
}

static void *ask_for_scaled(void *program)
{
    gpurtc_kernel *kernel = NULL;
    gpurtc_program_kernel(program, "scaled", &kernel, NULL);
    return kernel;
}

/* The worker never answers, and only `shifted` needs it. */
static void check_hits_pass_a_stuck_compile(void)
{
    alarm(PATIENCE_SECONDS);
    const gpurtc_constant others[] = {constants[0], {"shift", GPURTC_TYPE_TEXT, "6", 1}};
    gpurtc_program *stuck =
        load(&portable_bundle, GPURTC_DESC(gpurtc_program_desc, .constants = others,
                                           .constant_count = 2, .loading = GPURTC_LOAD_ASYNC));
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, ask_for_scaled, stuck), 0);
    for (int i = 0; i < THREADS; i++) {
        void *kernel;
        pthread_join(threads[i], &kernel);
        assert_non_null(kernel);
    }
    gpurtc_program_destroy(load(&portable_bundle, DESC(.loading = GPURTC_LOAD_EAGER)));
    assert_true(run_float(stuck, "scaled") == 6);
    assert_int_equal(info_of(stuck).compiled, 0);
    gpurtc_program_destroy(stuck);
}

static void a_hit_never_waits_behind_a_miss(void **state)
{
    (void)state;
    gpurtc_program_destroy(load(&portable_bundle, DESC(.loading = GPURTC_LOAD_EAGER)));
    const char *worker = scratch_write("silent-worker", "#!/bin/sh\nexec cat <&3 >/dev/null\n");
    assert_int_equal(chmod(worker, 0700), 0);
    char variable[1024];
    snprintf(variable, sizeof variable, "GPURTC_WORKER=%s", worker);
    assert_passes_in_new_process("stuck", variable);
}

static void a_second_load_compiles_nothing_and_reports_each_unit(void **state)
{
    (void)state;
    gpurtc_program_destroy(load(&portable_bundle, DESC(.loading = GPURTC_LOAD_EAGER)));
    atomic_size_t seen = 0;
    gpurtc_program *program =
        load(&portable_bundle, DESC(.progress = count_progress, .progress_user = &seen));
    assert_int_equal(seen, KERNELS);
    assert_int_equal(info_of(program).cached, KERNELS);
    gpurtc_kernel *kernel;
    assert_fails(gpurtc_program_kernel(program, "scale", &kernel, &test_error),
                 GPURTC_ERROR_NOT_FOUND, "no kernel named scale", "it has scaled, shifted");
    gpurtc_program_destroy(program);
}

static void a_program_can_be_destroyed_while_it_is_still_compiling(void **state)
{
    (void)state;
    const char *option = "-DNEVER_FINISHED";
    const gpurtc_program_desc *desc =
        DESC(.loading = GPURTC_LOAD_ASYNC, .options = &option, .option_count = 1);
    gpurtc_program_destroy(load(&portable_bundle, desc));
    gpurtc_program *program = load(&portable_bundle, DESC(.mode = GPURTC_MODE_ONEFILE));
    assert_int_equal(info_of(program).units, 1);
    assert_true(run_float(program, "scaled") == 6);
    gpurtc_program_destroy(program);
}

static int32_t math_seen(gpurtc_math of_program, gpurtc_math of_kernel)
{
    const gpurtc_kernel_setting setting = {.kernel = " ::math_mode", .math = of_kernel};
    gpurtc_program *program =
        load(&portable_bundle, DESC(.loading = GPURTC_LOAD_LAZY, .math = of_program,
                                    .kernels = &setting, .kernel_count = 1));
    int32_t seen = run_integer(program, "math_mode");
    gpurtc_program_destroy(program);
    return seen;
}

static void math_is_the_kernels_then_the_programs_unless_the_operator_forbids(void **state)
{
    (void)state;
    assert_int_equal(math_seen(GPURTC_MATH_UNSET, GPURTC_MATH_UNSET), GPURTC_MATH_DEFAULT);
    assert_int_equal(math_seen(GPURTC_MATH_FAST, GPURTC_MATH_UNSET), GPURTC_MATH_FAST);
    assert_int_equal(math_seen(GPURTC_MATH_FAST, GPURTC_MATH_STRICT), GPURTC_MATH_STRICT);
    assert_passes_in_new_process("strict", "GPURTC_NO_FAST_MATH=1");
}

static void check_nothing_compiles(void)
{
    assert_int_equal(math_seen(GPURTC_MATH_FAST, GPURTC_MATH_UNSET), GPURTC_MATH_FAST);
    const gpurtc_constant other = {"shift", GPURTC_TYPE_TEXT, "5", 1};
    gpurtc_program *program = load(&portable_bundle, DESC(.loading = GPURTC_LOAD_EAGER));
    gpurtc_program *changed;
    assert_fails(gpurtc_program_specialize(program, &other, 1, &changed, &test_error),
                 GPURTC_ERROR_NO_COMPILER, "GPURTC_NO_COMPILE", "shifted", "constant shift");
    gpurtc_program_destroy(program);
}

static void where_compiling_is_forbidden_a_miss_says_what_differs(void **state)
{
    (void)state;
    gpurtc_program_destroy(load(&portable_bundle, DESC(.loading = GPURTC_LOAD_EAGER)));
    math_seen(GPURTC_MATH_FAST, GPURTC_MATH_UNSET);
    assert_passes_in_new_process("forbidden", "GPURTC_NO_COMPILE=yes");
}

static void assert_file_gives(const char *path, const char *option, int32_t value, size_t compiled)
{
    gpurtc_bundle *bundle;
    assert_ok(gpurtc_bundle_create(
        GPURTC_DESC(gpurtc_source_desc, .path = path, .options = &option, .option_count = 1),
        &bundle, &test_error));
    gpurtc_program *program = load(bundle, NULL);
    assert_int_equal(run_integer(program, "value"), value);
    assert_int_equal(info_of(program).compiled, compiled);
    gpurtc_program_destroy(program);
    gpurtc_bundle_destroy(bundle);
}

static void a_nested_header_or_an_option_that_changes_is_a_miss(void **state)
{
    (void)state;
    const char *path =
        scratch_write("source/main.cu", "#include <gpurtc/kernel.h>\n#include \"outer.h\"\n"
                                        "GPURTC_KERNEL void value(GPURTC_GLOBAL int *out)\n"
                                        "{ *out = INNER + OPTION; }\n");
    scratch_write("source/outer.h", "#include \"deep/inner.h\"\n");
    const char *inner = scratch_write("source/deep/inner.h", "#define INNER 10\n");
    struct stat before;
    assert_int_equal(stat(inner, &before), 0);
    assert_file_gives(path, "-DOPTION=1", 11, 1);
    assert_file_gives(path, "-DOPTION=1", 11, 0);
    assert_file_gives(path, "-DOPTION=2", 12, 1);
    scratch_write("source/deep/inner.h", "#define INNER 20\n");
    assert_int_equal(
        utimensat(AT_FDCWD, inner, (struct timespec[]){before.st_atim, before.st_mtim}, 0), 0);
    assert_file_gives(path, "-DOPTION=1", 21, 1);
}

static void an_error_in_the_background_reaches_whoever_waits(void **state)
{
    (void)state;
    gpurtc_bundle *bundle;
    assert_ok(gpurtc_bundle_create(GPURTC_DESC(gpurtc_source_desc, .path = "broken.cu",
                                               .text = "#include <gpurtc/kernel.h>\n"
                                                       "GPURTC_KERNEL void k() { nonsense; }"),
                                   &bundle, &test_error));
    gpurtc_program *program =
        load(bundle, GPURTC_DESC(gpurtc_program_desc, .loading = GPURTC_LOAD_ASYNC));
    assert_fails(gpurtc_program_wait(program, &test_error), GPURTC_ERROR_COMPILE, "broken.cu",
                 "nonsense");
    gpurtc_program_destroy(program);
    gpurtc_bundle_destroy(bundle);
}

int main(int argc, char **argv)
{
    fixture_start(argc, argv);
    if (argc > 2 && strcmp(argv[2], "strict") == 0)
        assert_int_equal(math_seen(GPURTC_MATH_FAST, GPURTC_MATH_FAST), GPURTC_MATH_STRICT);
    else if (argc > 2 && strcmp(argv[2], "stuck") == 0)
        check_hits_pass_a_stuck_compile();
    else if (argc > 2)
        check_nothing_compiles();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_lazy_program_builds_only_what_is_asked_for),
        cmocka_unit_test(threads_share_one_asynchronous_load),
        cmocka_unit_test(progress_counts_the_whole_program_whoever_loads_a_unit),
        cmocka_unit_test(a_hit_never_waits_behind_a_miss),
        cmocka_unit_test(a_second_load_compiles_nothing_and_reports_each_unit),
        cmocka_unit_test(a_program_can_be_destroyed_while_it_is_still_compiling),
        cmocka_unit_test(math_is_the_kernels_then_the_programs_unless_the_operator_forbids),
        cmocka_unit_test(where_compiling_is_forbidden_a_miss_says_what_differs),
        cmocka_unit_test(a_nested_header_or_an_option_that_changes_is_a_miss),
        cmocka_unit_test(an_error_in_the_background_reaches_whoever_waits),
    };
    return fixture_end(argc > 2 ? 0 : cmocka_run_group_tests(tests, NULL, NULL));
}
