/* Launches through the C API on the stand-in driver, with planted variants. Each is told from the
 * original, and from the others, by its launch bounds. */
#include "bundle/bundle.h"
#include "compiled.h"
#include "learn/variant.h"
#include "standin.h"

#include <gpurtc/cache.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
    ORIGINAL = 1024,
    BLOCK = 32,
    SMALL_STACK = 32 << 10
};

int cuDevicePrimaryCtxReset_v2(int device);

static const char source[] =
    "__device__ int bias;\n"
    "extern \"C\" __global__ void k(int *out, const int *in, int divisor)\n"
    "{ out[threadIdx.x] = in[threadIdx.x] / divisor + bias; }\n";
static struct fact by_seven = {FACT_VALUE, 2, 0, 4, 7};

static gpurtc_bundle *bundle;
static struct kernel_identity identity;
static gpurtc_device *device;
static gpurtc_program *program;
static gpurtc_kernel *kernel;
static gpurtc_buffer *buffers[2];
static struct standin_launch last;
static int warnings;

static void note_launch(const struct standin_launch *launch)
{
    last = *launch;
}

static void count_warning(void *user, gpurtc_log_level level, const char *message)
{
    (void)user;
    warnings += level == GPURTC_LOG_WARNING && strstr(message, "variant");
}

static struct learned_variant variant_with(int bounds, struct fact *items, size_t count)
{
    const char *text = arena_format(
        &test_arena,
        "__constant__ void *" VARIANT_TABLE "[1];\n"
        "extern \"C\" __global__ void __launch_bounds__(%d) k(void **out, int *, int)\n"
        "{ *out = " VARIANT_TABLE "[0]; }\n",
        bounds);
    static const char *variables[] = {"bias"};
    return (struct learned_variant){identity,
                                    {.block = {BLOCK, 1, 1}, .items = items, count},
                                    {variables, 1},
                                    CARVEOUT_DEFAULT,
                                    compile_code(text, "sm_90"),
                                    {0},
                                    "kernels",
                                    "k",
                                    "sm_90",
                                    "NVRTC",
                                    "",
                                    1.5,
                                    .is_exact = true};
}

static void plant(struct learned_variant variant)
{
    struct key key = variant_key(&variant);
    struct bytes encoded = {0};
    variant_encode(&variant, &encoded);
    store_put(store_shared(), &key, bytes_view(&encoded));
    bytes_free(&encoded);
}

static void load(void)
{
    assert_ok(gpurtc_device_open(NULL, &device, &test_error));
    assert_ok(gpurtc_program_load(device, bundle, NULL, &program, &test_error));
    assert_ok(gpurtc_program_kernel(program, "k", &kernel, &test_error));
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        assert_ok(gpurtc_buffer_create(device, 1024, NULL, &buffers[i], &test_error));
}

static void unload(void)
{
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        gpurtc_buffer_destroy(buffers[i]);
    gpurtc_program_destroy(program);
    gpurtc_device_destroy(device);
}

static int clean_up(void **state)
{
    (void)state;
    unload();
    warnings = 0;
    standin()->failing_call = NULL;
    return gpurtc_cache_forget(GPURTC_DESC(gpurtc_forget_desc, .path = NULL), NULL, NULL);
}

/* Returns the bounds of the kernel that ran, or 0 if none has yet. */
static int launch_with(const gpurtc_launch *launch, const void *in, int divisor)
{
    void *out = gpurtc_buffer_address(buffers[0]);
    const gpurtc_argument arguments[] = {
        {(void *)&out, sizeof out}, {(void *)&in, sizeof in}, {&divisor, sizeof divisor}};
    long before = standin()->launches;
    assert_ok(gpurtc_kernel_launch(kernel, launch, arguments, COUNT_OF(arguments), &test_error));
    if (standin()->launches == before)
        return 0;
    assert_int_equal(standin()->launches, before + 1);
    assert_memory_equal(last.parameters + 16, &divisor, sizeof divisor);
    return last.max_threads;
}

static int launch_by(int divisor)
{
    return launch_with(GPURTC_DESC(gpurtc_launch, .grid = {3}, .block = {BLOCK}),
                       gpurtc_buffer_address(buffers[1]), divisor);
}

static void the_fastest_variant_whose_facts_hold_runs_and_is_loaded_once(void **state)
{
    (void)state;
    struct learned_variant special = variant_with(64, &by_seven, 1);
    special.gain = 2;
    plant(variant_with(96, NULL, 0));
    plant(special);
    long objects = standin()->live_objects;
    load();
    long loads = standin()->module_loads;
    for (int i = 0; i < 3; i++) {
        assert_int_equal(launch_by(7), 64);
        assert_int_equal(launch_by(8), 96);
    }
    assert_int_equal(last.grid[0], 3);
    assert_int_equal(standin()->module_loads, loads + 2);
    assert_int_equal(launch_with(GPURTC_DESC(gpurtc_launch, .grid = {3}, .block = {64}), NULL, 7),
                     ORIGINAL);
    assert_int_equal(
        launch_with(GPURTC_DESC(gpurtc_launch, .grid = {3}, .block = {BLOCK}, .cooperative = true),
                    NULL, 7),
        ORIGINAL);
    unload();
    assert_int_equal(standin()->live_objects, objects);
    load();
}

static void merged_blocks_run_on_a_smaller_grid_and_only_for_their_own(void **state)
{
    (void)state;
    struct learned_variant merged = variant_with(64, NULL, 0);
    merged.facts.grid[1] = 9;
    merged.regrouping = (struct regrouping){1, .merged = 4};
    plant(merged);
    load();
    assert_int_equal(
        launch_with(GPURTC_DESC(gpurtc_launch, .grid = {5, 9}, .block = {BLOCK}), NULL, 7), 64);
    assert_memory_equal(last.grid, ((unsigned[]){5, 3, 1}), sizeof last.grid);
    assert_int_equal(
        launch_with(GPURTC_DESC(gpurtc_launch, .grid = {5, 10}, .block = {BLOCK}), NULL, 7),
        ORIGINAL);
    assert_int_equal(last.grid[1], 10);
}

static void repacked_threads_fill_blocks_of_another_size(void **state)
{
    (void)state;
    struct learned_variant repacked = variant_with(64, NULL, 0);
    repacked.facts.grid[0] = 5;
    repacked.regrouping.threads = BLOCK - 1;
    plant(repacked);
    load();
    assert_int_equal(
        launch_with(GPURTC_DESC(gpurtc_launch, .grid = {5, 9}, .block = {BLOCK}), NULL, 7), 64);
    assert_memory_equal(last.grid, ((unsigned[]){6, 9, 1}), sizeof last.grid);
    assert_memory_equal(last.block, ((unsigned[]){BLOCK - 1, 1, 1}), sizeof last.block);
}

static void the_driver_says_which_pointers_are_apart(void **state)
{
    (void)state;
    struct fact items[] = {{FACT_WRITTEN, 0, 0, 8, 0}, {FACT_APART, 1, 0, 8, 0}};
    plant(variant_with(64, items, COUNT_OF(items)));
    load();
    assert_int_equal(launch_by(7), 64);
    const char *inside = (char *)gpurtc_buffer_address(buffers[0]) + 1020;
    assert_int_equal(
        launch_with(GPURTC_DESC(gpurtc_launch, .grid = {3}, .block = {BLOCK}), inside, 7),
        ORIGINAL);
}

static void another_image_model_or_kernel_ignores_it(void **state)
{
    (void)state;
    struct learned_variant others[3];
    others[0] = others[1] = others[2] = variant_with(64, NULL, 0);
    others[0].kernel.image++;
    others[1].kernel.model = "Stand-in GPU 1";
    others[2].kernel.symbol = "kk";
    for (size_t i = 0; i < COUNT_OF(others); i++)
        plant(others[i]);
    load();
    assert_int_equal(launch_by(7), ORIGINAL);
    assert_int_equal(warnings, 0);
}

static void one_that_the_driver_refuses_costs_a_warning(void **state)
{
    (void)state;
    plant(variant_with(64, &by_seven, 1));
    load();
    standin()->failing_call = "cuModuleLoadDataEx";
    standin()->failure = 2;
    assert_int_equal(launch_by(7), ORIGINAL);
    assert_int_equal(launch_by(7), ORIGINAL);
    assert_int_equal(warnings, 1);
}

static void a_graph_gets_the_original_and_loading_a_variant_does_not_spoil_it(void **state)
{
    (void)state;
    plant(variant_with(64, &by_seven, 1));
    load();
    gpurtc_stream *captured, *other;
    gpurtc_graph *graph;
    assert_ok(gpurtc_stream_create(device, &captured, &test_error));
    assert_ok(gpurtc_stream_create(device, &other, &test_error));
    assert_ok(gpurtc_graph_begin(captured, &test_error));
    assert_int_equal(
        launch_with(GPURTC_DESC(gpurtc_launch, .grid = {3}, .block = {BLOCK}, .stream = captured),
                    NULL, 7),
        0);
    assert_int_equal(
        launch_with(GPURTC_DESC(gpurtc_launch, .grid = {3}, .block = {BLOCK}, .stream = other),
                    NULL, 7),
        64);
    assert_ok(gpurtc_graph_end(captured, &graph, &test_error));
    assert_ok(gpurtc_graph_launch(graph, captured, &test_error));
    assert_int_equal(last.max_threads, ORIGINAL);
    gpurtc_graph_destroy(graph);
    gpurtc_stream_destroy(captured);
    gpurtc_stream_destroy(other);
}

/* The stand-in crashes on a handle from before the reset. */
static void it_is_loaded_again_after_a_reset(void **state)
{
    (void)state;
    plant(variant_with(64, &by_seven, 1));
    load();
    assert_int_equal(launch_by(7), 64);
    assert_int_equal(cuDevicePrimaryCtxReset_v2(0), 0);
    gpurtc_device *fresh;
    assert_ok(gpurtc_device_open(NULL, &fresh, &test_error));
    unload();
    load();
    assert_int_equal(launch_by(7), 64);
    gpurtc_device_destroy(fresh);
}

/* As a driver may. */
static void use_much_stack(const void *image)
{
    volatile char room[8 * SMALL_STACK];
    for (size_t i = sizeof room; i > 0; i -= 256)
        room[i - 1] = *(const char *)image;
}

static void *launch_in_thread(void *bounds)
{
    *(int *)bounds = launch_by(7);
    return NULL;
}

static void it_is_loaded_from_a_small_stack(void **state)
{
    (void)state;
    plant(variant_with(64, &by_seven, 1));
    load();
    standin()->inspect = use_much_stack;
    pthread_attr_t attributes;
    pthread_t thread;
    int bounds = 0;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 4 * (size_t)SMALL_STACK);
    assert_int_equal(pthread_create(&thread, &attributes, launch_in_thread, &bounds), 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
    standin()->inspect = NULL;
    assert_int_equal(bounds, 64);
}

static void launch_when_told(void *bounds, gpurtc_log_level level, const char *message)
{
    (void)level;
    if (strstr(message, "runs a learned variant"))
        *(int *)bounds = launch_by(8);
}

/* It must not call the library, but in a program from gpurtc-cc any launch does. */
static void the_log_callback_may_launch(void **state)
{
    (void)state;
    struct learned_variant special = variant_with(64, &by_seven, 1);
    special.gain = 2;
    plant(special);
    plant(variant_with(96, NULL, 0));
    load();
    int bounds = 0, divisor = 7;
    void *none = NULL;
    const gpurtc_argument arguments[] = {
        {(void *)&none, sizeof none}, {(void *)&none, sizeof none}, {&divisor, sizeof divisor}};
    gpurtc_log_set_callback(launch_when_told, &bounds);
    assert_ok(gpurtc_kernel_launch(kernel,
                                   GPURTC_DESC(gpurtc_launch, .grid = {3}, .block = {BLOCK}),
                                   arguments, COUNT_OF(arguments), &test_error));
    gpurtc_log_set_callback(count_warning, NULL);
    assert_int_equal(bounds, 96);
    assert_int_equal(last.max_threads, 64);
}

int main(void)
{
    setenv("GPURTC_BACKEND", "cuda", 1);
    setenv("GPURTC_LOG", "info", 1);
    gpurtc_log_set_callback(count_warning, NULL);
    compiled_start();
    standin()->run = note_launch;
    struct bundle parsed;
    assert_ok(
        gpurtc_bundle_create(GPURTC_DESC(gpurtc_source_desc, .path = "kernels.cu", .text = source),
                             &bundle, &test_error));
    assert_ok(bundle_parse((struct view){bundle->data, bundle->size}, &parsed, &test_error));
    identity =
        (struct kernel_identity){variant_subject(&parsed.digest),
                                 checksum_of(compile_code(source, "sm_90")), "k", "Stand-in GPU 0"};
    bundle_free(&parsed);
#define TEST(name) cmocka_unit_test_teardown(name, clean_up)
    const struct CMUnitTest tests[] = {
        TEST(the_fastest_variant_whose_facts_hold_runs_and_is_loaded_once),
        TEST(merged_blocks_run_on_a_smaller_grid_and_only_for_their_own),
        TEST(repacked_threads_fill_blocks_of_another_size),
        TEST(the_driver_says_which_pointers_are_apart),
        TEST(another_image_model_or_kernel_ignores_it),
        TEST(one_that_the_driver_refuses_costs_a_warning),
        TEST(a_graph_gets_the_original_and_loading_a_variant_does_not_spoil_it),
        TEST(it_is_loaded_from_a_small_stack),
        TEST(the_log_callback_may_launch),
        TEST(it_is_loaded_again_after_a_reset),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    gpurtc_bundle_destroy(bundle);
    return failures;
}
