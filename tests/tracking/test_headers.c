/* The kernel headers that are installed for users, and the tracker's teams of threads. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "headers.gpurtc.h"
#include "support/support.h"

static gpurtc_device *device;
static gpurtc_program *program;

static void run(const char *name, const gpurtc_launch *launch, void *data, size_t size)
{
    gpurtc_kernel *kernel = NULL;
    gpurtc_buffer *buffer = NULL;
    assert_ok(gpurtc_program_kernel(program, name, &kernel, &test_error));
    assert_ok(gpurtc_buffer_create(device, size, data, &buffer, &test_error));
    void *address = gpurtc_buffer_address(buffer);
    gpurtc_argument argument = GPURTC_ARGUMENT(address);
    assert_ok(gpurtc_kernel_launch(kernel, launch, &argument, 1, &test_error));
    assert_ok(gpurtc_buffer_read(buffer, 0, data, size, NULL, &test_error));
    gpurtc_buffer_destroy(buffer);
}

static void assert_near(double value, double expected, double tolerance)
{
    if (!(fabs(value - expected) <= tolerance))
        fail_msg("%.9g is not within %g of %.9g", value, tolerance, expected);
}

static void scan_and_reduce_work_for_any_block_size(void **state)
{
    (void)state;
    static const uint32_t sizes[] = {1, 37, 256};
    uint64_t seed = 1;
    for (size_t i = 0; i < sizeof sizes / sizeof sizes[0]; i++) {
        int32_t words[256][5] = {{0}}, before[256];
        int32_t sum = 0, least = INT32_MAX, most = INT32_MIN;
        for (uint32_t thread = 0; thread < sizes[i]; thread++) {
            int32_t value = words[thread][0] = (int32_t)(random_next(&seed) % 2001) - 1000;
            before[thread] = sum;
            sum += value;
            least = value < least ? value : least;
            most = value > most ? value : most;
        }
        run("across_block", GPURTC_DESC(gpurtc_launch, .grid = {1}, .block = {sizes[i]}), words,
            sizeof words);
        for (uint32_t thread = 0; thread < sizes[i]; thread++) {
            int32_t expected[] = {before[thread], sum, sum, least, most};
            assert_memory_equal(words[thread], expected, sizeof expected);
        }
    }
}

static void a_team_does_each_piece_of_work_once(void **state)
{
    (void)state;
    static const uint32_t sizes[] = {1, 5, 32, 37, 100, 256};
    uint64_t seed = 2;
    for (size_t i = 0; i < sizeof sizes / sizeof sizes[0]; i++) {
        uint32_t words[256][3] = {{0}}, expected = 0, sum = 0;
        for (uint32_t thread = 0; thread < sizes[i]; thread++) {
            uint32_t begin = words[thread][0] = (uint32_t)(random_next(&seed) % 100000);
            uint32_t most = thread % 11 == 0 ? 90 : 3;
            words[thread][1] = begin + (uint32_t)(random_next(&seed) % most);
            for (uint32_t number = begin; number < words[thread][1]; number++)
                expected += number * (begin | 1);
        }
        run("share_in_team", GPURTC_DESC(gpurtc_launch, .grid = {1}, .block = {sizes[i]}), words,
            sizeof words);
        for (uint32_t thread = 0; thread < sizes[i]; thread++)
            sum += words[thread][2];
        assert_int_equal(sum, expected);
    }
}

static void atomics_see_every_thread_of_a_two_dimensional_grid(void **state)
{
    (void)state;
    uint64_t results[] = {0, 0, UINT64_MAX, 0};
    run("atomics", GPURTC_DESC(gpurtc_launch, .grid = {5, 2}, .block = {4, 25}), results,
        sizeof results);
    uint64_t expected[] = {499500ull << 32, 999ull << 32, 5ull << 32, 0xfffff};
    assert_memory_equal(results, expected, sizeof expected);
}

static void portable_functions_are_as_accurate_as_they_say(void **state)
{
    (void)state;
    enum {
        COUNT = 4096
    };
    static float inputs[COUNT][4], outputs[COUNT][4];
    for (int i = 0; i < COUNT; i++) {
        float way = 2 * ((float)i + 0.5f) / COUNT - 1;
        float input[] = {7 * sinf(3.14f * way), 7 * cosf(3.14f * way), expf(20 * way), 3 * way};
        memcpy(inputs[i], input, sizeof input);
    }
    memcpy(outputs, inputs, sizeof inputs);
    run("functions", GPURTC_DESC(gpurtc_launch, .grid = {COUNT / 64}, .block = {64}), outputs,
        sizeof outputs);
    for (int i = 0; i < COUNT; i++) {
        double y = inputs[i][0], x = inputs[i][1], positive = inputs[i][2], angle = inputs[i][3];
        assert_near(outputs[i][0], atan2(y, x), 4e-7);
        assert_near(outputs[i][1], log(positive), 1e-5);
        assert_near(outputs[i][2], (1 - cos(angle)) / (angle * angle), 1e-6);
        assert_near(outputs[i][3], (angle - sin(angle)) / (angle * angle * angle), 1e-6);
    }
}

static void the_covariance_moves_as_neighbouring_helices_do(void **state)
{
    (void)state;
    float values[5][10] = {{0.5f}, {0.5f}, {0.002f}, {0.002f}, {0.01f}};
    run("carry_steps", GPURTC_DESC(gpurtc_launch, .grid = {1}, .block = {5}), values,
        sizeof values);
    for (int stepped = 0; stepped < 5; stepped++) {
        assert_true(values[stepped][stepped] > 0);
        double rounding = 2e-4 * sqrt((double)values[stepped][stepped]);
        for (int i = 0; i < 5; i++)
            assert_near(values[stepped][i], values[stepped][5 + i],
                        0.01 * fabsf(values[stepped][i]) + (i < 2 ? rounding : rounding / 400));
    }
}

static void material_scatters_and_slows_by_the_textbook(void **state)
{
    (void)state;
    /* A mass of 0.75 GeV at p = 1 GeV has an energy of 1.25 GeV and a beta of 0.8. */
    float values[] = {0.75f, 0};
    run("cross_material", GPURTC_DESC(gpurtc_launch, .grid = {1}, .block = {1}), values,
        sizeof values);
    assert_near(values[0], 0.0136 / 0.8 * 0.1 * (1 + 0.038 * log(0.01)), 1e-7);
    assert_near(values[1], sqrt(pow(1.25 - 0.001 / 0.64, 2) - 0.75 * 0.75), 1e-5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scan_and_reduce_work_for_any_block_size),
        cmocka_unit_test(a_team_does_each_piece_of_work_once),
        cmocka_unit_test(atomics_see_every_thread_of_a_two_dimensional_grid),
        cmocka_unit_test(portable_functions_are_as_accurate_as_they_say),
        cmocka_unit_test(the_covariance_moves_as_neighbouring_helices_do),
        cmocka_unit_test(material_scatters_and_slows_by_the_textbook),
    };
    scratch_start();
    gpurtc_error *error = NULL;
    gpurtc_status status = gpurtc_device_open(NULL, &device, &error);
    if (!status)
        status = gpurtc_program_load(device, &headers_bundle,
                                     GPURTC_DESC(gpurtc_program_desc, .mode = GPURTC_MODE_ONEFILE),
                                     &program, &error);
    int failed = status ? 1 : cmocka_run_group_tests(tests, NULL, NULL);
    if (status)
        fprintf(stderr, "%s\n%s\n", gpurtc_error_message(error), gpurtc_error_log(error));
    gpurtc_error_destroy(error);
    gpurtc_program_destroy(program);
    gpurtc_device_destroy(device);
    return status == GPURTC_ERROR_NO_DEVICE ? EXIT_SKIP : failed != 0;
}
