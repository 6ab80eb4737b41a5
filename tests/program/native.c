/* Templates, device variables and large shared memory, on a real CUDA or HIP device. */
#include "fixture.h"

#include "native.gpurtc.h"

#include <pthread.h>

static void write_integer(gpurtc_program *program, const char *name, size_t index, int32_t value)
{
    assert_ok(gpurtc_variable_write(program, name, index * sizeof value, &value, sizeof value,
                                    &test_error));
}

static void a_write_reaches_every_module_and_later_ones(void **state)
{
    (void)state;
    gpurtc_program *program = load_lazily(&native_bundle);
    assert_int_equal(run_integer(program, "physics::first"), 1);
    write_integer(program, "physics::table", 0, 50);
    write_integer(program, "physics::table", 3, 80);
    assert_int_equal(run_integer(program, "physics::first"), 50);
    assert_int_equal(run_integer(program, "physics::last"), 80);
    assert_int_equal(run_integer(program, "pick<char, 3>"), 80);
    assert_int_equal(run_integer(program, "pick<char, 1>"), 2);
    write_integer(program, "physics::table", 3, 81);
    assert_int_equal(run_integer(program, "physics::last"), 81);
    assert_int_equal(run_integer(program, "pick<char, 3>"), 81);
    int32_t five[5] = {0};
    assert_fails(
        gpurtc_variable_write(program, "physics::table", 0, five, sizeof five, &test_error),
        GPURTC_ERROR_ARGUMENT, "physics::table", "has 16");
    assert_fails(gpurtc_variable_read(program, "tabel", 0, five, 4, &test_error),
                 GPURTC_ERROR_NOT_FOUND, "tabel");
    gpurtc_program_destroy(program);
}

static void kernels_that_share_a_mutable_variable_are_never_split(void **state)
{
    (void)state;
    const char *instance = "physics::withdraw<3>";
    gpurtc_program *program =
        load(&native_bundle,
             GPURTC_DESC(gpurtc_program_desc, .instances = &instance, .instance_count = 1));
    write_integer(program, "physics::total", 0, 100);
    assert_int_equal(run_integer(program, "physics::deposit"), 110);
    assert_int_equal(run_integer(program, "physics::withdraw< 3 >"), 107);
    assert_int_equal(run_integer(program, "physics::balance"), 107);
    int32_t total = 0;
    assert_ok(
        gpurtc_variable_read(program, "physics::total", 0, &total, sizeof total, &test_error));
    assert_int_equal(total, 107);
    gpurtc_kernel *kernel;
    assert_fails(gpurtc_program_kernel(program, "physics::withdraw<4>", &kernel, &test_error),
                 GPURTC_ERROR_UNSUPPORTED, "physics::total", "instances");
    gpurtc_program_destroy(program);
}

static void check_instance(size_t compiled)
{
    gpurtc_program *program = load_lazily(&native_bundle);
    assert_int_equal(run_integer(program, "pick<float, 2>"), 12);
    assert_int_equal(info_of(program).compiled, compiled);
    gpurtc_kernel_info info = {.size = sizeof info};
    assert_ok(gpurtc_kernel_get_info(kernel_of(program, "pick<float,2>"), &info, &test_error));
    assert_string_equal(info.symbol, "_Z4pickIfLi2EEvPi");
    assert_true(info.registers > 0);
    gpurtc_program_destroy(program);
}

static void a_second_process_finds_an_instance_with_its_symbol(void **state)
{
    (void)state;
    check_instance(1);
    assert_passes_in_new_process("again", "GPURTC_NO_COMPILE=1");
}

static void a_source_given_at_run_time_has_templates_and_variables(void **state)
{
    (void)state;
    const char *text = "namespace n { __constant__ int base; }\n"
                       "template <int k> __global__ void add(int *out) { *out = n::base + k; }\n"
                       "__global__ void plain(int *out) { *out = n::base; }\n";
    gpurtc_bundle *bundle;
    assert_ok(
        gpurtc_bundle_create(GPURTC_DESC(gpurtc_source_desc, .text = text), &bundle, &test_error));
    gpurtc_program *program = load(bundle, NULL);
    write_integer(program, "n::base", 0, 40);
    assert_int_equal(run_integer(program, "plain"), 40);
    assert_int_equal(run_integer(program, "add<2>"), 42);
    gpurtc_program_destroy(program);
    gpurtc_bundle_destroy(bundle);
}

struct asker {
    gpurtc_program *program;
    uint32_t bytes;
    int wrong;
};

static void *ask_for_shared_memory(void *user)
{
    struct asker *asker = user;
    gpurtc_buffer *result = NULL;
    asker->wrong = gpurtc_buffer_create(device, sizeof(uint32_t), NULL, &result, NULL);
    const gpurtc_launch *launch =
        GPURTC_DESC(gpurtc_launch, .grid = {1}, .block = {64}, .shared_bytes = asker->bytes);
    for (int i = 0; i < 200 && !asker->wrong; i++) {
        uint32_t sum = 0;
        asker->wrong = native_roomy(asker->program, launch, asker->bytes / 4,
                                    gpurtc_buffer_address(result), NULL) ||
                       gpurtc_buffer_read(result, 0, &sum, sizeof sum, NULL, NULL) ||
                       sum != 256 + asker->bytes / 4;
    }
    gpurtc_buffer_destroy(result);
    return NULL;
}

static void the_shared_memory_limit_is_raised_as_needed_and_never_lowered(void **state)
{
    (void)state;
    gpurtc_program *program = load_lazily(&native_bundle);
    struct asker askers[] = {{program, 48 << 10, 0}, {program, 64 << 10, 0}, {program, 4, 0}};
    if (gpurtc_device_get_info(device)->max_shared_bytes < 65 << 10)
        askers[1].bytes = 63 << 10;
    ask_for_shared_memory(&askers[0]);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, ask_for_shared_memory, &askers[1]), 0);
    ask_for_shared_memory(&askers[2]);
    pthread_join(thread, NULL);
    for (int i = 0; i < 3; i++)
        assert_int_equal(askers[i].wrong, 0);
    gpurtc_program_destroy(program);
}

int main(int argc, char **argv)
{
    fixture_start(argc, argv);
    if (argc > 2)
        check_instance(0);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_write_reaches_every_module_and_later_ones),
        cmocka_unit_test(kernels_that_share_a_mutable_variable_are_never_split),
        cmocka_unit_test(a_second_process_finds_an_instance_with_its_symbol),
        cmocka_unit_test(a_source_given_at_run_time_has_templates_and_variables),
        cmocka_unit_test(the_shared_memory_limit_is_raised_as_needed_and_never_lowered),
    };
    return fixture_end(argc > 2 ? 0 : cmocka_run_group_tests(tests, NULL, NULL));
}
