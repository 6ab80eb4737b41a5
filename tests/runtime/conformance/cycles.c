/* A service that runs for months must give back all that it takes. */
#include "conformance.h"

#include <fcntl.h>
#include <glob.h>
#include <malloc.h>
#include <unistd.h>

enum {
    /* PoCL keeps the last 128 kernels that it ran. */
    WARM_UP = 150,
    STRETCHES = 10,
    STRETCH_CYCLES = 100,
    /* A leak grows in every stretch, by at least the smallest allocation in each cycle. The
     * vendors' own tables grow now and then, so most stretches must be flat, and the sum small. */
    STRETCH_SLACK = 32 * STRETCH_CYCLES - 1,
    HOST_SLACK = 1 << 20,
    /* A GPU hands out memory in pages of this size. */
    DEVICE_SLACK = 2 << 20,
    MAPPING_SLACK = 50
};

struct usage {
    long host_bytes, free_device_bytes, descriptors, mappings;
};

static long count_mappings(void)
{
    char text[4096];
    long lines = 0;
    int maps = open("/proc/self/maps", O_RDONLY);
    assert_true(maps >= 0);
    for (ssize_t size; (size = read(maps, text, sizeof text)) > 0;)
        for (ssize_t i = 0; i < size; i++)
            lines += text[i] == '\n';
    close(maps);
    return lines;
}

static struct usage measure(void)
{
    struct usage usage = {.mappings = count_mappings()};
    glob_t descriptors;
    assert_int_equal(glob("/proc/self/fd/*", 0, NULL, &descriptors), 0);
    usage.descriptors = (long)descriptors.gl_pathc;
    globfree(&descriptors);

    /* OpenCL cannot tell, but a CPU's device memory is the host's. */
    driver_result (*memory_info)(size_t *, size_t *);
    native_find(backend == GPURTC_BACKEND_CUDA ? "cuMemGetInfo_v2" : "hipMemGetInfo", &memory_info);
    size_t available = 0, total;
    native_enter();
    if (backend != GPURTC_BACKEND_OPENCL)
        assert_int_equal(memory_info(&available, &total), 0);
    native_leave();
    usage.free_device_bytes = (long)available;
    struct mallinfo2 heap = mallinfo2();
    usage.host_bytes = (long)(heap.uordblks + heap.hblkhd);
    return usage;
}

static void fail_in_several_ways(const gpurtc_bundle *bundle, gpurtc_program *program)
{
    gpurtc_kernel *kernel;
    gpurtc_program *refused;
    assert_fails(gpurtc_program_kernel(program, "absent", &kernel, &test_error),
                 GPURTC_ERROR_NOT_FOUND, "absent");
    assert_fails(gpurtc_program_load(device, bundle,
                                     GPURTC_DESC(gpurtc_program_desc, .targets = "hoper"), &refused,
                                     &test_error),
                 GPURTC_ERROR_TARGET, "hoper");
}

static void cycle(const gpurtc_bundle *bundle, bool with_failures)
{
    gpurtc_program *program;
    gpurtc_event *event;
    gpurtc_graph *graph;
    void *host;
    assert_ok(gpurtc_program_load(device, bundle, NULL, &program, &test_error));
    gpurtc_buffer *buffer = numbered_buffer(device, 4096);
    gpurtc_stream *stream = new_stream(device);
    assert_ok(gpurtc_event_create(device, &event, &test_error));
    assert_ok(gpurtc_pinned_allocate(device, 4096, &host, &test_error));
    if (with_failures)
        fail_in_several_ways(bundle, program);
    assert_ok(gpurtc_graph_begin(stream, &test_error));
    assert_ok(
        launch_add(kernel_of(program, "add"), gpurtc_buffer_address(buffer), 2, 4096, stream));
    assert_ok(gpurtc_graph_end(stream, &graph, &test_error));
    assert_ok(gpurtc_graph_launch(graph, stream, &test_error));
    assert_ok(gpurtc_event_record(event, stream, &test_error));
    assert_ok(gpurtc_event_wait(event, &test_error));
    assert_numbered(buffer, 2);
    gpurtc_graph_destroy(graph);
    gpurtc_pinned_free(device, host);
    gpurtc_event_destroy(event);
    gpurtc_stream_destroy(stream);
    gpurtc_buffer_destroy(buffer);
    gpurtc_program_destroy(program);
}

static void assert_no_growth(struct usage before, struct usage after)
{
    struct usage growth = {
        after.host_bytes - before.host_bytes, after.free_device_bytes - before.free_device_bytes,
        after.descriptors - before.descriptors, after.mappings - before.mappings};
    print_message("growth: %ld host bytes, %ld device bytes, %ld descriptors, %ld mappings\n",
                  growth.host_bytes, -growth.free_device_bytes, growth.descriptors,
                  growth.mappings);
    assert_true(growth.host_bytes <= HOST_SLACK);
    assert_true(-growth.free_device_bytes <= DEVICE_SLACK);
    assert_true(growth.descriptors <= 0);
    assert_true(growth.mappings <= MAPPING_SLACK);
}

static void a_thousand_cycles_with_failures_among_them_leak_nothing(void **state)
{
    (void)state;
    gpurtc_bundle *bundle = bundle_of(ADD_SOURCE);
    /* Without these a driver maps and unmaps whole pages in every cycle, which is slow. */
    gpurtc_buffer *resident = numbered_buffer(device, 4096);
    void *pinned;
    assert_ok(gpurtc_pinned_allocate(device, 4096, &pinned, &test_error));
    for (int i = 0; i < WARM_UP; i++)
        cycle(bundle, i % 10 == 0);
    struct usage before = measure(), after = before;
    int flat = 0;
    for (int stretch = 0; stretch < STRETCHES; stretch++) {
        long start = after.host_bytes;
        for (int i = 0; i < STRETCH_CYCLES; i++)
            cycle(bundle, i % 2 == 0);
        gpurtc_buffer *buffer;
        assert_fails(gpurtc_buffer_create(device, (size_t)1 << 46, NULL, &buffer, &test_error),
                     GPURTC_ERROR_MEMORY, "allocate");
        after = measure();
        flat += after.host_bytes - start <= STRETCH_SLACK;
    }
    gpurtc_pinned_free(device, pinned);
    gpurtc_buffer_destroy(resident);
    gpurtc_bundle_destroy(bundle);
    assert_no_growth(before, after);
    assert_in_range(flat, STRETCHES / 2, STRETCHES);
}

int test_cycles(void)
{
    const struct CMUnitTest cycles[] = {
        cmocka_unit_test(a_thousand_cycles_with_failures_among_them_leak_nothing),
    };
    return cmocka_run_group_tests(cycles, NULL, NULL);
}
