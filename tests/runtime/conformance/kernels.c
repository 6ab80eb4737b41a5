/* Portable kernels give the same results on every back end. */
#include "conformance.h"

#include <string.h>

static const char SOURCE[] =
    "#include <gpurtc/block.h>\n"
    "typedef GPURTC_GLOBAL uint32_t *words;\n"
    "GPURTC_KERNEL void coordinates(words out, uint32_t width, uint32_t height, uint32_t depth)\n"
    "{\n"
    "    uint32_t x = gpurtc_global_index_in(0), y = gpurtc_global_index_in(1);\n"
    "    uint32_t z = gpurtc_global_index_in(2);\n"
    "    if (x < width && y < height && z < depth)\n"
    "        out[(z * height + y) * width + x] += 1000000;\n"
    "}\n"
    "struct mixed { uint8_t small; uint64_t large; float real[3]; };\n"
    "GPURTC_KERNEL void echo(GPURTC_GLOBAL uint64_t *out, int8_t a, struct mixed b, uint16_t c,\n"
    "                        words absent, float d)\n"
    "{\n"
    "    out[0] = a, out[1] = b.small, out[2] = b.large, out[3] = b.real[2];\n"
    "    out[4] = c, out[5] = absent == 0, out[6] = gpurtc_float_to_bits(d);\n"
    "}\n"
    "GPURTC_KERNEL void collect(words values, words results)\n"
    "{\n"
    "    GPURTC_SHARED uint32_t scratch[GPURTC_MAX_BLOCK_SIZE];\n"
    "    uint32_t value = values[gpurtc_thread_index()], total;\n"
    "    values[gpurtc_thread_index()] = gpurtc_block_scan_u32(value, scratch, &total);\n"
    "    uint32_t sum = gpurtc_block_sum_u32(value, scratch);\n"
    "    uint32_t least = gpurtc_block_min_u32(value, scratch);\n"
    "    uint32_t most = gpurtc_block_max_u32(value, scratch);\n"
    "    if (gpurtc_thread_index() == gpurtc_block_size() - 1)\n"
    "        results[0] = total, results[1] = sum, results[2] = least, results[3] = most;\n"
    "}\n"
    "GPURTC_KERNEL void contend(words narrow, GPURTC_GLOBAL uint64_t *wide)\n"
    "{\n"
    "    uint32_t index = gpurtc_global_index();\n"
    "    gpurtc_atomic_add(&narrow[0], 1u);\n"
    "    gpurtc_atomic_max(&narrow[1], index);\n"
    "    gpurtc_atomic_min(&narrow[2], index + 7);\n"
    "    gpurtc_atomic_or(&narrow[3], 1u << index % 31);\n"
    "    if (gpurtc_atomic_compare_exchange(&narrow[4], 0u, 1u) == 0)\n"
    "        gpurtc_atomic_add(&narrow[5], 1u);\n"
    "    gpurtc_atomic_add64(&wide[0], (uint64_t)1 << 33);\n"
    "    gpurtc_atomic_max64(&wide[1], (uint64_t)index << 32);\n"
    "}\n"
    "#ifdef GPURTC_OPENCL\n"
    "GPURTC_KERNEL void reverse(__local uint32_t *room, words values, uint32_t count) {\n"
    "#else\n"
    "GPURTC_KERNEL void reverse(words values, uint32_t count) {\n"
    "    extern __shared__ uint32_t room[];\n"
    "#endif\n"
    "    for (uint32_t i = gpurtc_thread_index(); i < count; i += gpurtc_block_size())\n"
    "        room[i] = values[i];\n"
    "    gpurtc_barrier();\n"
    "    for (uint32_t i = gpurtc_thread_index(); i < count; i += gpurtc_block_size())\n"
    "        values[i] = room[count - 1 - i] + 2 * i;\n"
    "}\n";

static gpurtc_program *program;

#define LAUNCH(name, launch, ...)                                    \
    assert_ok(gpurtc_kernel_launch(kernel_of(program, name), launch, \
                                   (gpurtc_argument[]){__VA_ARGS__}, \
                                   COUNT_OF(((gpurtc_argument[]){__VA_ARGS__})), &test_error))

static int load(void **state)
{
    (void)state;
    program = load_source(device, SOURCE);
    return 0;
}

static int unload(void **state)
{
    (void)state;
    gpurtc_program_destroy(program);
    return 0;
}

static gpurtc_buffer *buffer_with(const void *contents, size_t size)
{
    gpurtc_buffer *buffer = NULL;
    assert_ok(gpurtc_buffer_create(device, size, contents, &buffer, &test_error));
    return buffer;
}

/* Also destroys the buffer. */
static void assert_holds(gpurtc_buffer *buffer, const void *expected)
{
    size_t size = gpurtc_buffer_size(buffer);
    void *seen = test_malloc(size);
    assert_ok(gpurtc_buffer_read(buffer, 0, seen, size, NULL, &test_error));
    assert_memory_equal(seen, expected, size);
    test_free(seen);
    gpurtc_buffer_destroy(buffer);
}

static void a_grid_of_three_dimensions_gives_each_item_one_thread(void **state)
{
    (void)state;
    uint32_t width = 13, height = 7, depth = 5;
    gpurtc_buffer *buffer = numbered_buffer(device, width * height * depth);
    void *out = gpurtc_buffer_address(buffer);
    LAUNCH("coordinates",
           GPURTC_DESC(gpurtc_launch, .items = {width, height, depth}, .block = {4, 2, 3}),
           GPURTC_ARGUMENT(out), GPURTC_ARGUMENT(width), GPURTC_ARGUMENT(height),
           GPURTC_ARGUMENT(depth));
    assert_numbered(buffer, 1000000);
    gpurtc_buffer_destroy(buffer);
}

static void arguments_of_every_size_arrive_bit_for_bit(void **state)
{
    (void)state;
    struct {
        uint8_t small;
        uint64_t large;
        float real[3];
    } b = {200, UINT64_C(0xfedcba9876543210), {1, 2, 3}};
    int8_t a = -5;
    uint16_t c = 60000;
    float d = -0.0F;
    gpurtc_buffer *buffer = buffer_with(NULL, 7 * sizeof(uint64_t));
    void *out = gpurtc_buffer_address(buffer), *absent = NULL;
    LAUNCH("echo", GPURTC_DESC(gpurtc_launch, .grid = {1}, .block = {1}), GPURTC_ARGUMENT(out),
           GPURTC_ARGUMENT(a), GPURTC_ARGUMENT(b), GPURTC_ARGUMENT(c), GPURTC_ARGUMENT(absent),
           GPURTC_ARGUMENT(d));
    assert_holds(buffer, (uint64_t[]){(uint64_t)-5, 200, b.large, 3, 60000, 1, 0x80000000});
}

static void check_block_of(uint32_t threads, uint64_t *seed)
{
    uint32_t inputs[1024], before[1024], sum = 0, least = UINT32_MAX, most = 0;
    for (uint32_t i = 0; i < threads; i++) {
        inputs[i] = (uint32_t)(random_next(seed) % 100000);
        before[i] = sum;
        sum += inputs[i];
        least = inputs[i] < least ? inputs[i] : least;
        most = inputs[i] > most ? inputs[i] : most;
    }
    gpurtc_buffer *scanned = buffer_with(inputs, threads * sizeof *inputs);
    gpurtc_buffer *reduced = buffer_with(NULL, 4 * sizeof sum);
    void *values = gpurtc_buffer_address(scanned), *results = gpurtc_buffer_address(reduced);
    LAUNCH("collect", GPURTC_DESC(gpurtc_launch, .grid = {1}, .block = {threads}),
           GPURTC_ARGUMENT(values), GPURTC_ARGUMENT(results));
    assert_holds(scanned, before);
    assert_holds(reduced, (uint32_t[]){sum, sum, least, most});
}

static void scan_and_reduce_work_for_blocks_of_any_size(void **state)
{
    (void)state;
    gpurtc_kernel_info info = {.size = sizeof info};
    assert_ok(gpurtc_kernel_get_info(kernel_of(program, "collect"), &info, &test_error));
    assert_true(info.shared_bytes >= 1024 * sizeof(uint32_t));
    uint64_t seed = 2;
    check_block_of(1, &seed);
    check_block_of(67, &seed);
    check_block_of(info.max_threads < 1024 ? info.max_threads : 1024, &seed);
}

static void atomics_lose_no_update(void **state)
{
    (void)state;
    const uint32_t threads = 200 * 128;
    gpurtc_buffer *words = buffer_with((uint32_t[]){0, 0, 99, 0, 0, 0}, 6 * sizeof(uint32_t));
    gpurtc_buffer *longs = buffer_with((uint64_t[]){0, 0}, 2 * sizeof(uint64_t));
    void *narrow = gpurtc_buffer_address(words), *wide = gpurtc_buffer_address(longs);
    LAUNCH("contend", GPURTC_DESC(gpurtc_launch, .grid = {200}, .block = {128}),
           GPURTC_ARGUMENT(narrow), GPURTC_ARGUMENT(wide));
    assert_holds(words, (uint32_t[]){threads, threads - 1, 7, INT32_MAX, 1, 1});
    assert_holds(longs, (uint64_t[]){(uint64_t)threads << 33, (uint64_t)(threads - 1) << 32});
}

static void dynamic_shared_memory_reaches_the_devices_limit(void **state)
{
    (void)state;
    /* Some OpenCL drivers keep a few bytes, and PoCL's limit is that of a cache. */
    uint32_t bytes = gpurtc_device_get_info(device)->max_shared_bytes;
    if (backend == GPURTC_BACKEND_OPENCL)
        bytes = (bytes < 1 << 17 ? bytes : 1 << 17) - 256;
    uint32_t count = bytes / sizeof count;
    gpurtc_buffer *buffer = numbered_buffer(device, count);
    void *values = gpurtc_buffer_address(buffer);
    LAUNCH("reverse", GPURTC_DESC(gpurtc_launch, .grid = {1}, .shared_bytes = bytes),
           GPURTC_ARGUMENT(values), GPURTC_ARGUMENT(count));
    assert_numbered(buffer, count - 1);
    gpurtc_buffer_destroy(buffer);
}

static void a_cooperative_launch_runs_if_it_fits_and_says_why_not(void **state)
{
    (void)state;
    const gpurtc_device_info *info = gpurtc_device_get_info(device);
    gpurtc_kernel *kernel = kernel_of(program, "coordinates");
    uint32_t blocks = 0, one = 1;
    assert_ok(gpurtc_kernel_occupancy(kernel, 128, 0, &blocks, &test_error));
    assert_in_range(blocks, 1, 64);
    uint32_t width = 128 * blocks * info->multiprocessors;
    gpurtc_buffer *buffer = numbered_buffer(device, width);
    void *out = gpurtc_buffer_address(buffer);
    const gpurtc_argument arguments[] = {GPURTC_ARGUMENT(out), GPURTC_ARGUMENT(width),
                                         GPURTC_ARGUMENT(one), GPURTC_ARGUMENT(one)};
    gpurtc_launch launch = {sizeof launch, .items = {2 * width}, .block = {128},
                            .cooperative = true};
    assert_fails(gpurtc_kernel_launch(kernel, &launch, arguments, 4, &test_error),
                 info->has_cooperative_launch ? GPURTC_ERROR_LIMIT : GPURTC_ERROR_UNSUPPORTED,
                 info->has_cooperative_launch ? "occupancy" : "no cooperative launch");
    launch.items[0] = width;
    launch.cooperative = info->has_cooperative_launch;
    assert_ok(gpurtc_kernel_launch(kernel, &launch, arguments, 4, &test_error));
    assert_numbered(buffer, 1000000);
    gpurtc_buffer_destroy(buffer);
}

int test_kernels(void)
{
    const struct CMUnitTest kernels[] = {
        cmocka_unit_test(a_grid_of_three_dimensions_gives_each_item_one_thread),
        cmocka_unit_test(arguments_of_every_size_arrive_bit_for_bit),
        cmocka_unit_test(scan_and_reduce_work_for_blocks_of_any_size),
        cmocka_unit_test(atomics_lose_no_update),
        cmocka_unit_test(dynamic_shared_memory_reaches_the_devices_limit),
        cmocka_unit_test(a_cooperative_launch_runs_if_it_fits_and_says_why_not),
    };
    return cmocka_run_group_tests(kernels, load, unload);
}
