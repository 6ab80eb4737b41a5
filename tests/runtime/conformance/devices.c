#include "conformance.h"

#include <string.h>

static void the_device_describes_itself(void **state)
{
    (void)state;
    const gpurtc_device_info *info = gpurtc_device_get_info(device);
    static const char *const TARGETS[] = {"", "sm_", "gfx", "opencl"};
    assert_int_equal(info->size, sizeof *info);
    assert_int_equal(info->backend, backend);
    assert_true(info->index < gpurtc_device_count(backend));
    assert_true(strlen(info->name) > 0 && strlen(info->driver) > 0);
    assert_memory_equal(info->target, TARGETS[backend], strlen(TARGETS[backend]));
    assert_true(info->memory_bytes >= 1 << 27);
    assert_in_range(info->multiprocessors, 1, 4096);
    assert_in_range(info->wavefront_size, backend == GPURTC_BACKEND_OPENCL ? 1 : 32, 64);
    assert_in_range(info->max_block_threads, 256, 8192);
    assert_true(info->max_shared_bytes >= 32 << 10);
    assert_int_equal(gpurtc_device_native(device) == NULL, backend == GPURTC_BACKEND_HIP);
}

static gpurtc_device *open_index(size_t index)
{
    gpurtc_device *opened = NULL;
    assert_ok(gpurtc_device_open(GPURTC_DESC(gpurtc_device_desc, .backend = backend,
                                             .choice = GPURTC_DEVICE_INDEX, .index = index),
                                 &opened, &test_error));
    assert_int_equal(gpurtc_device_get_info(opened)->index, index);
    return opened;
}

static void two_openings_of_a_device_share_buffers_and_streams(void **state)
{
    (void)state;
    gpurtc_device *again = open_index(gpurtc_device_get_info(device)->index);
    gpurtc_program *program = load_source(again, ADD_SOURCE);
    gpurtc_device_destroy(again);
    gpurtc_buffer *buffer = numbered_buffer(device, 100);
    gpurtc_stream *stream = new_stream(device);
    assert_ok(launch_add(kernel_of(program, "add"), gpurtc_buffer_address(buffer), 3, 100, stream));
    assert_ok(gpurtc_stream_wait(stream, &test_error));
    assert_numbered(buffer, 3);
    gpurtc_stream_destroy(stream);
    gpurtc_buffer_destroy(buffer);
    gpurtc_program_destroy(program);
}

static void every_device_works_and_outlives_its_handle_while_objects_use_it(void **state)
{
    (void)state;
    for (size_t index = 0; index < gpurtc_device_count(backend); index++) {
        gpurtc_device *each = open_index(index);
        gpurtc_buffer *buffer = numbered_buffer(each, 100);
        gpurtc_program *program = load_source(each, ADD_SOURCE);
        gpurtc_device_destroy(each);
        assert_ok(
            launch_add(kernel_of(program, "add"), gpurtc_buffer_address(buffer), 9, 100, NULL));
        assert_numbered(buffer, 9);
        gpurtc_program_destroy(program);
        gpurtc_buffer_destroy(buffer);
    }
}

static void objects_of_two_devices_do_not_mix_but_events_order_them(void **state)
{
    (void)state;
    if (gpurtc_device_count(backend) < 2)
        skip();
    gpurtc_device *other = open_index(!gpurtc_device_get_info(device)->index);
    gpurtc_buffer *here = numbered_buffer(device, 4), *there = numbered_buffer(other, 4);
    gpurtc_stream *stream = new_stream(other);
    gpurtc_event *event = NULL;
    assert_ok(gpurtc_event_create(device, &event, &test_error));
    assert_fails(gpurtc_buffer_copy(here, 0, there, 0, 4, NULL, &test_error), GPURTC_ERROR_ARGUMENT,
                 "different devices", "host memory");
    assert_fails(gpurtc_buffer_fill(here, 0, 0, 4, stream, &test_error), GPURTC_ERROR_ARGUMENT,
                 "stream and the buffer");
    assert_fails(gpurtc_event_record(event, stream, &test_error), GPURTC_ERROR_ARGUMENT,
                 "stream and the event");
    assert_ok(gpurtc_event_record(event, NULL, &test_error));
    assert_ok(gpurtc_stream_follow(stream, event, &test_error));
    assert_ok(gpurtc_stream_wait(stream, &test_error));
    gpurtc_event_destroy(event);
    gpurtc_stream_destroy(stream);
    gpurtc_buffer_destroy(here);
    gpurtc_buffer_destroy(there);
    gpurtc_device_destroy(other);
}

static void a_bad_descriptor_is_refused_by_its_field(void **state)
{
    (void)state;
    const size_t size = sizeof(gpurtc_device_desc);
    const struct {
        gpurtc_device_desc desc;
        gpurtc_status status;
        const char *words;
    } cases[] = {
        {{.size = 0}, GPURTC_ERROR_ARGUMENT, "sizeof(gpurtc_device_desc)"},
        {{size, .backend = 9}, GPURTC_ERROR_ARGUMENT, "`backend`"},
        {{size, backend, .choice = 9}, GPURTC_ERROR_ARGUMENT, "`choice`"},
        {{size, backend, .index = 1}, GPURTC_ERROR_ARGUMENT, "GPURTC_DEVICE_INDEX"},
        {{size, backend, .context = device}, GPURTC_ERROR_ARGUMENT, "GPURTC_DEVICE_CONTEXT"},
        {{size, backend, .choice = GPURTC_DEVICE_CONTEXT}, GPURTC_ERROR_ARGUMENT, "`context`"},
        {{size, .choice = GPURTC_DEVICE_CONTEXT, .context = device},
         GPURTC_ERROR_ARGUMENT,
         "`backend`"},
        {{size, backend, GPURTC_DEVICE_INDEX, .index = 999},
         GPURTC_ERROR_NO_DEVICE,
         "no device 999"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        gpurtc_device *opened = device;
        assert_fails(gpurtc_device_open(&cases[i].desc, &opened, &test_error), cases[i].status,
                     cases[i].words);
        assert_null(opened);
    }
}

#define assert_refuses_null(call) assert_fails(call, GPURTC_ERROR_ARGUMENT, "is NULL")

static void null_is_refused_or_ignored_but_never_followed(void **state)
{
    (void)state;
    gpurtc_error **error = &test_error;
    gpurtc_buffer *buffer = numbered_buffer(device, 1), *no_buffer;
    gpurtc_stream *stream;
    gpurtc_graph *graph;
    double time;
    bool reached;
    assert_refuses_null(gpurtc_device_open(NULL, NULL, error));
    assert_refuses_null(gpurtc_device_wait(NULL, error));
    assert_refuses_null(gpurtc_stream_create(NULL, &stream, error));
    assert_refuses_null(gpurtc_stream_adopt(device, NULL, NULL, error));
    assert_refuses_null(gpurtc_stream_wait(NULL, error));
    assert_refuses_null(gpurtc_stream_follow(NULL, NULL, error));
    assert_refuses_null(gpurtc_event_create(device, NULL, error));
    assert_refuses_null(gpurtc_event_record(NULL, NULL, error));
    assert_refuses_null(gpurtc_event_wait(NULL, error));
    assert_refuses_null(gpurtc_event_query(NULL, &reached, error));
    assert_refuses_null(gpurtc_event_elapsed(NULL, NULL, &time, error));
    assert_refuses_null(gpurtc_graph_begin(NULL, error));
    assert_refuses_null(gpurtc_graph_end(NULL, &graph, error));
    assert_refuses_null(gpurtc_graph_launch(NULL, NULL, error));
    assert_refuses_null(gpurtc_buffer_create(NULL, 4, NULL, &no_buffer, error));
    assert_refuses_null(gpurtc_buffer_adopt(device, NULL, 4, &no_buffer, error));
    assert_refuses_null(gpurtc_buffer_write(buffer, 0, NULL, 4, NULL, error));
    assert_refuses_null(gpurtc_buffer_read(NULL, 0, &time, 4, NULL, error));
    assert_refuses_null(gpurtc_buffer_copy(buffer, 0, NULL, 0, 4, NULL, error));
    assert_refuses_null(gpurtc_buffer_fill(NULL, 0, 0, 4, NULL, error));
    assert_refuses_null(gpurtc_pinned_allocate(device, 4, NULL, error));
    assert_int_equal(gpurtc_device_wait(NULL, NULL), GPURTC_ERROR_ARGUMENT);
    gpurtc_buffer_destroy(buffer);

    gpurtc_device_destroy(NULL);
    gpurtc_stream_destroy(NULL);
    gpurtc_event_destroy(NULL);
    gpurtc_graph_destroy(NULL);
    gpurtc_buffer_destroy(NULL);
    gpurtc_pinned_free(device, NULL);
}

int test_devices(void)
{
    const struct CMUnitTest devices[] = {
        cmocka_unit_test(the_device_describes_itself),
        cmocka_unit_test(two_openings_of_a_device_share_buffers_and_streams),
        cmocka_unit_test(every_device_works_and_outlives_its_handle_while_objects_use_it),
        cmocka_unit_test(objects_of_two_devices_do_not_mix_but_events_order_them),
        cmocka_unit_test(a_bad_descriptor_is_refused_by_its_field),
        cmocka_unit_test(null_is_refused_or_ignored_but_never_followed),
    };
    return cmocka_run_group_tests(devices, NULL, NULL);
}
