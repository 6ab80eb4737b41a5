/* What happens around a running job, through the public API on the stand-in driver: its toolkit
 * changes, it forks, its driver refuses code. A kernel's variable shows which code was loaded. */
#include "scenario.h"

#include <gpurtc/cache.h>

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    INVALID_IMAGE = 200
};

static const char SEVEN[] = "__device__ int value = 7;\n__global__ void k() { value++; }\n";

static gpurtc_bundle *bundle_of(const char *source)
{
    gpurtc_bundle *bundle = NULL;
    assert_ok(gpurtc_bundle_create(GPURTC_DESC(gpurtc_source_desc, .text = source), &bundle,
                                   &test_error));
    return bundle;
}

static gpurtc_program *load(const char *source, gpurtc_loading loading)
{
    gpurtc_device *device = open_best();
    gpurtc_bundle *bundle = bundle_of(source);
    gpurtc_program *program = NULL;
    assert_ok(gpurtc_program_load(device, bundle,
                                  GPURTC_DESC(gpurtc_program_desc, .loading = loading), &program,
                                  &test_error));
    gpurtc_bundle_destroy(bundle);
    gpurtc_device_destroy(device);
    return program;
}

static int read_at(gpurtc_program *program, const char *name, size_t index)
{
    int value = 0;
    assert_ok(gpurtc_variable_read(program, name, index * sizeof value, &value, sizeof value,
                                   &test_error));
    return value;
}

static void assert_gives(const char *source, int value, size_t compiled)
{
    gpurtc_program *program = load(source, GPURTC_LOAD_EAGER);
    gpurtc_program_info info = {.size = sizeof info};
    assert_ok(gpurtc_program_get_info(program, &info, &test_error));
    assert_int_equal(read_at(program, "value", 0), value);
    assert_int_equal(info.compiled, compiled);
    gpurtc_program_destroy(program);
}

static void need_nvrtc(const char *prefix, const char *file)
{
    char path[1024];
    snprintf(path, sizeof path, "%s/%s", prefix ? prefix : "", file);
    if (!prefix || !*prefix || access(path, R_OK) != 0)
        skip();
    setenv("GPURTC_NVRTC_LIBRARY", path, 1);
}

static void need_nvrtc13(void)
{
    const char *home = getenv("CUDA_HOME");
    need_nvrtc(home ? home : "/usr/local/cuda", "lib64/libnvrtc.so.13");
}

static void need_nvrtc12(void)
{
    need_nvrtc(getenv("TEST_NVRTC12"), "lib/libnvrtc.so.12");
}

static const char MAJOR[] = "__device__ int value = __CUDACC_VER_MAJOR__;\n"
                            "__global__ void k() { value++; }\n";

static void compile_with_13(void)
{
    assert_gives(MAJOR, 13, 1);
}

static void another_compiler_library_is_a_miss(void **state)
{
    (void)state;
    need_nvrtc12();
    need_nvrtc13();
    in_another_process(compile_with_13);
    need_nvrtc12();
    assert_gives(MAJOR, 12, 1);
    assert_gives(MAJOR, 12, 0);
}

/* This NVRTC has no headers beside it, so those of CUDA_HOME serve. */
static void a_changed_header_of_the_installed_cub_is_a_miss(void **state)
{
    (void)state;
    need_nvrtc12();
    const char *source = "#include <cub/util_arch.cuh>\n__device__ int value = CUB_VERSION;\n"
                         "__global__ void k() { value++; }\n";
    scratch_write("toolkit/include/cuda_fp16.h", "");
    scratch_write("toolkit/include/cub/util_arch.cuh", "#include <cub/version.cuh>\n");
    const char *header =
        scratch_write("toolkit/include/cub/version.cuh", "#define CUB_VERSION 1\n");
    setenv("CUDA_HOME", scratch_path("toolkit"), 1);
    struct stat before;
    assert_int_equal(stat(header, &before), 0);
    assert_gives(source, 1, 1);
    assert_gives(source, 1, 0);

    header = scratch_write("toolkit/include/cub/version.cuh", "#define CUB_VERSION 2\n");
    assert_int_equal(
        utimensat(AT_FDCWD, header, (struct timespec[]){before.st_atim, before.st_mtim}, 0), 0);
    assert_gives(source, 2, 1);
}

static void hit_and_compile(void)
{
    assert_gives(SEVEN, 7, 0);
    assert_gives(MAJOR, 13, 1);
}

static void warming_leaves_the_driver_alone_for_the_child_of_a_fork(void **state)
{
    (void)state;
    need_nvrtc13();
    gpurtc_bundle *bundle = bundle_of(SEVEN);
    assert_ok(gpurtc_cache_warm(GPURTC_DESC(gpurtc_warm_desc, .bundle = bundle, .targets = "sm_90"),
                                &test_error));
    gpurtc_bundle_destroy(bundle);
    assert_int_equal(standin()->calls, 0);
    in_another_process(hit_and_compile);
}

static void accept_code_again(void *user, gpurtc_log_level level, const char *message)
{
    (void)user, (void)level;
    assert_contains(message, "refused cached code");
    standin()->failing_call = NULL;
}

static void cached_code_that_the_driver_refuses_is_compiled_again(void **state)
{
    (void)state;
    need_nvrtc13();
    assert_gives(SEVEN, 7, 1);
    standin()->failing_call = "cuModuleLoadDataEx";
    standin()->failure = INVALID_IMAGE;
    gpurtc_log_set_callback(accept_code_again, NULL);
    assert_gives(SEVEN, 7, 1);
}

static void an_entry_past_the_limit_on_file_size_is_only_a_warning(void **state)
{
    (void)state;
    need_nvrtc13();
    struct rlimit before;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &before), 0);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1024, before.rlim_max}), 0);
    gpurtc_program *program = load(SEVEN, GPURTC_LOAD_EAGER);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &before), 0);
    assert_int_equal(read_at(program, "value", 0), 7);
    assert_contains(warnings(), "File too large");
    gpurtc_program_destroy(program);
}

static gpurtc_program *with_length(gpurtc_program *program, int length)
{
    gpurtc_constant constant = {"length", GPURTC_TYPE_INT32, &length, sizeof length};
    gpurtc_program *specialized = NULL;
    assert_ok(gpurtc_program_specialize(program, &constant, 1, &specialized, &test_error));
    return specialized;
}

static void a_variable_may_differ_in_size_between_specialisations(void **state)
{
    (void)state;
    need_nvrtc13();
    gpurtc_program *program =
        load("GPURTC_CONSTANT(int, length);\n__constant__ int table[length];\n"
             "__global__ void k(int *at) { *at = table[*at]; }\n",
             GPURTC_LOAD_LAZY);
    const int values[] = {5, 6, 7, 8};
    gpurtc_program *two = with_length(program, 2), *four = with_length(program, 4);
    assert_fails(gpurtc_variable_write(two, "table", 0, values, sizeof values, &test_error),
                 GPURTC_ERROR_ARGUMENT, "which has 8");
    assert_int_equal(read_at(two, "table", 0), 0);
    assert_ok(gpurtc_variable_write(four, "table", 0, values, sizeof values, &test_error));
    assert_int_equal(read_at(four, "table", 3), 8);
    assert_int_equal(read_at(two, "table", 1), 6);
    assert_int_equal(read_at(with_length(program, 3), "table", 2), 7);
    gpurtc_program_destroy(program);
}

static void find_instance(void)
{
    gpurtc_program *program =
        load("template <class T, int n> __global__ void k(T *at) { *at = n; }\n", GPURTC_LOAD_LAZY);
    gpurtc_kernel *kernel = NULL;
    gpurtc_kernel_info info = {.size = sizeof info};
    assert_ok(gpurtc_program_kernel(program, "k<float, 2>", &kernel, &test_error));
    assert_ok(gpurtc_kernel_get_info(kernel, &info, &test_error));
    assert_string_equal(info.symbol, "_Z1kIfLi2EEvPT_");
    gpurtc_program_destroy(program);
}

static void a_second_process_finds_an_instance_with_its_symbol(void **state)
{
    (void)state;
    need_nvrtc13();
    in_another_process(find_instance);
    setenv("GPURTC_NO_COMPILE", "1", 1);
    find_instance();
}

static void the_shared_memory_limit_only_rises(void **state)
{
    (void)state;
    need_nvrtc13();
    gpurtc_program *program =
        load("__device__ int at;\n__global__ void k() {\n"
             "__shared__ volatile int fixed[256]; fixed[at] = 1; at = fixed[threadIdx.x]; }\n",
             GPURTC_LOAD_EAGER);
    gpurtc_kernel *kernel = NULL;
    assert_ok(gpurtc_program_kernel(program, "k", &kernel, &test_error));
    const size_t sizes[] = {48 << 10, 64 << 10, 4, 64 << 10};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
        assert_ok(gpurtc_kernel_launch(
            kernel, GPURTC_DESC(gpurtc_launch, .grid = {1}, .shared_bytes = sizes[i]), NULL, 0,
            &test_error));
    assert_int_equal(standin()->shared_limit_changes, 2);
    gpurtc_program_destroy(program);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(another_compiler_library_is_a_miss),
        cmocka_unit_test(a_changed_header_of_the_installed_cub_is_a_miss),
        cmocka_unit_test(warming_leaves_the_driver_alone_for_the_child_of_a_fork),
        cmocka_unit_test(cached_code_that_the_driver_refuses_is_compiled_again),
        cmocka_unit_test(an_entry_past_the_limit_on_file_size_is_only_a_warning),
        cmocka_unit_test(a_variable_may_differ_in_size_between_specialisations),
        cmocka_unit_test(a_second_process_finds_an_instance_with_its_symbol),
        cmocka_unit_test(the_shared_memory_limit_only_rises),
    };
    return scenarios_run(tests, sizeof tests / sizeof *tests);
}
