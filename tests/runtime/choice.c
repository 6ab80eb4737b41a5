/* Which device is opened, what is said when none can be, and what a failing driver costs. */
#include "scenario.h"

#include "vendor/cuda.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void install_two_gpus(void)
{
    standin()->device_count = 2;
    standin()->architectures[1] = 86;
}

static void assert_opens(const gpurtc_device_desc *desc, const char *target)
{
    gpurtc_device *device = NULL;
    assert_ok(gpurtc_device_open(desc, &device, &test_error));
    assert_string_equal(gpurtc_device_get_info(device)->target, target);
    gpurtc_device_destroy(device);
}

#define assert_no_device(status, ...)                                                     \
    assert_fails(gpurtc_device_open(NULL, &(gpurtc_device *){NULL}, &test_error), status, \
                 __VA_ARGS__)

/* The fallback needs PoCL and no other GPU. */
static void skip_without_lone_cpu(void)
{
    gpurtc_device *device = NULL;
    gpurtc_device_open(GPURTC_DESC(gpurtc_device_desc, .backend = GPURTC_BACKEND_OPENCL), &device,
                       NULL);
    bool is_cpu = device && !gpurtc_device_get_info(device)->is_gpu;
    gpurtc_device_destroy(device);
    if (!is_cpu || gpurtc_device_count(GPURTC_BACKEND_HIP))
        skip();
}

static void the_first_cuda_device_is_the_default_and_costs_few_calls(void **state)
{
    (void)state;
    install_two_gpus();
    gpurtc_device *device = open_best();
    const gpurtc_device_info *info = gpurtc_device_get_info(device);
    assert_string_equal(info->target, "sm_90");
    assert_string_equal(info->driver, "13.0");
    assert_int_equal(info->max_shared_bytes, STANDIN_MAX_SHARED);
    assert_in_range(standin()->calls, 1, 20);
    assert_int_equal(standin()->live_objects, 1);
    assert_int_equal(gpurtc_device_count(GPURTC_BACKEND_ANY), 2);
    gpurtc_device_destroy(device);
    assert_int_equal(standin()->live_objects, 0);
    assert_string_equal(warnings(), "");
}

static void the_environment_picks_the_device_unless_the_program_does(void **state)
{
    (void)state;
    install_two_gpus();
    setenv("GPURTC_DEVICE", " 1 ", 1);
    assert_opens(NULL, "sm_86");
    assert_opens(GPURTC_DESC(gpurtc_device_desc, .choice = GPURTC_DEVICE_INDEX), "sm_90");
    assert_opens(GPURTC_DESC(gpurtc_device_desc, .choice = GPURTC_DEVICE_CURRENT), "sm_90");
}

static void the_environment_picks_the_back_end_unless_the_program_does(void **state)
{
    (void)state;
    setenv("GPURTC_BACKEND", "OpenCL", 1);
    setenv("CUDA_VISIBLE_DEVICES", "0", 1);
    skip_without_lone_cpu();
    assert_opens(NULL, "opencl");
    assert_int_equal(standin()->calls, 0);
    assert_opens(GPURTC_DESC(gpurtc_device_desc, .backend = GPURTC_BACKEND_CUDA), "sm_90");
    assert_string_equal(warnings(), "");
}

static void a_device_past_the_last_is_an_error_and_not_a_fallback(void **state)
{
    (void)state;
    install_two_gpus();
    setenv("GPURTC_DEVICE", "2", 1);
    assert_no_device(GPURTC_ERROR_NO_DEVICE, "no device 2", "2 are visible", "GPURTC_DEVICE");
}

static void a_bad_variable_is_named_before_any_driver_starts(void **state)
{
    (void)state;
    setenv("GPURTC_BACKEND", "vulkan", 1);
    assert_no_device(GPURTC_ERROR_ARGUMENT, "GPURTC_BACKEND", "opencl");
    assert_int_equal(standin()->calls, 0);
}

static void a_forced_back_end_has_no_fallback(void **state)
{
    (void)state;
    standin()->device_count = 0;
    setenv("GPURTC_BACKEND", "cuda", 1);
    assert_no_device(GPURTC_ERROR_NO_DEVICE, "GPURTC_BACKEND", "cuInit", "CUDA_ERROR_NO_DEVICE",
                     "nvidia-smi");
    assert_int_equal(gpurtc_device_count(GPURTC_BACKEND_ANY), 0);
}

static void a_gpu_that_another_job_holds_gives_way_unless_it_was_asked_for(void **state)
{
    (void)state;
    install_two_gpus();
    standin()->is_busy[0] = true;
    assert_opens(NULL, "sm_86");
    gpurtc_device *device;
    assert_fails(gpurtc_device_open(GPURTC_DESC(gpurtc_device_desc, .choice = GPURTC_DEVICE_INDEX),
                                    &device, &test_error),
                 GPURTC_ERROR_NO_DEVICE, "device 0", "another process");
}

static void falling_back_to_the_cpu_warns_once_with_the_cause(void **state)
{
    (void)state;
    setenv("CUDA_VISIBLE_DEVICES", "3", 1);
    standin()->failing_call = "cuInit";
    standin()->failure = CUDA_ERROR_SYSTEM_DRIVER_MISMATCH;
    skip_without_lone_cpu();
    assert_opens(NULL, "opencl");
    assert_opens(NULL, "opencl");
    assert_contains(warnings(), "running on the CPU");
    assert_contains(warnings(), "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH");
    assert_contains(warnings(), "reboot");
    assert_ptr_equal(strchr(warnings(), '\n'), strrchr(warnings(), '\n'));
}

static void with_no_device_at_all_the_error_says_what_was_tried_and_what_to_install(void **state)
{
    (void)state;
    standin()->device_count = 0;
    scratch_write("no-vendors/none", "");
    setenv("OCL_ICD_VENDORS", scratch_path("no-vendors"), 1);
    if (gpurtc_device_count(GPURTC_BACKEND_ANY))
        skip();
    assert_no_device(GPURTC_ERROR_NO_DEVICE, "CUDA: cuInit", "HIP: ", "OpenCL: ", "nvidia-smi",
                     GPURTC_WITH_OPENCL ? "pocl-opencl-icd" : "-Dopencl=enabled");
}

/* Without an AMD GPU a real runtime can still show that it has every function that is needed. */
static void check_real_hip_runtime(const char *path)
{
    if (!GPURTC_WITH_HIP || !dlopen(path, RTLD_LAZY))
        skip();
    setenv("GPURTC_BACKEND", "hip", 1);
    if (gpurtc_device_count(GPURTC_BACKEND_ANY))
        skip();
    assert_no_device(GPURTC_ERROR_NO_DEVICE, "failed with hipError", "rocminfo");
}

static void the_real_rocm_5_runtime_starts_and_reports_no_gpu(void **state)
{
    (void)state;
    check_real_hip_runtime("libamdhip64.so.5");
}

static void the_real_rocm_6_runtime_starts_and_reports_no_gpu(void **state)
{
    (void)state;
    const char *prefix = getenv("TEST_ROCM6");
    char path[1024];
    snprintf(path, sizeof path, "%s/lib/libamdhip64.so.6", prefix ? prefix : "");
    check_real_hip_runtime(path);
}

/* Stops at the first failure, and releases whatever it made. */
static gpurtc_status use_device(gpurtc_error **error)
{
    gpurtc_device *device = NULL;
    gpurtc_buffer *buffer = NULL;
    gpurtc_stream *stream = NULL;
    gpurtc_event *event = NULL;
    gpurtc_graph *graph = NULL;
    bool failed = gpurtc_device_open(GPURTC_DESC(gpurtc_device_desc, .choice = GPURTC_DEVICE_INDEX),
                                     &device, error) ||
                  gpurtc_buffer_create(device, 4, "four", &buffer, error) ||
                  gpurtc_stream_create(device, &stream, error) ||
                  gpurtc_event_create(device, &event, error) || gpurtc_graph_begin(stream, error) ||
                  gpurtc_buffer_fill(buffer, 0, 0, 4, stream, error) ||
                  gpurtc_graph_end(stream, &graph, error) ||
                  gpurtc_graph_launch(graph, stream, error) ||
                  gpurtc_event_record(event, stream, error) || gpurtc_device_wait(device, error);
    gpurtc_device_destroy(device);
    gpurtc_buffer_destroy(buffer);
    gpurtc_stream_destroy(stream);
    gpurtc_event_destroy(event);
    gpurtc_graph_destroy(graph);
    return failed ? gpurtc_error_status(*error) : GPURTC_OK;
}

static void a_failing_driver_call_is_named_with_a_remedy_and_leaks_nothing(void **state)
{
    (void)state;
    static const char *const CALLS[] = {"cuDeviceGetAttribute", "cuDevicePrimaryCtxRetain",
                                        "cuDeviceGetName",      "cuMemAlloc_v2",
                                        "cuCtxPushCurrent_v2",  "cuStreamCreate",
                                        "cuMemcpyAsync",        "cuEventCreate",
                                        "cuStreamSynchronize",  "cuStreamBeginCapture_v2",
                                        "cuMemsetD8Async",      "cuGraphLaunch",
                                        "cuEventRecord",        "cuGraphInstantiateWithFlags",
                                        "cuCtxSynchronize"};
    standin()->failure = DRIVER_ILLEGAL_ADDRESS;
    for (size_t i = 0; i < COUNT_OF(CALLS); i++) {
        standin()->failing_call = CALLS[i];
        assert_fails(use_device(&test_error), GPURTC_ERROR_DEVICE, CALLS[i],
                     "CUDA_ERROR_ILLEGAL_ADDRESS (700)", "compute-sanitizer");
        assert_int_equal(standin()->live_objects, 0);
    }
    standin()->failure = 12345;
    assert_fails(use_device(&test_error), GPURTC_ERROR_DEVICE, "unknown error (12345)");
    standin()->failing_call = NULL;
    assert_ok(use_device(&test_error));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_cuda_device_is_the_default_and_costs_few_calls),
        cmocka_unit_test(the_environment_picks_the_device_unless_the_program_does),
        cmocka_unit_test(the_environment_picks_the_back_end_unless_the_program_does),
        cmocka_unit_test(a_device_past_the_last_is_an_error_and_not_a_fallback),
        cmocka_unit_test(a_bad_variable_is_named_before_any_driver_starts),
        cmocka_unit_test(a_forced_back_end_has_no_fallback),
        cmocka_unit_test(a_gpu_that_another_job_holds_gives_way_unless_it_was_asked_for),
        cmocka_unit_test(falling_back_to_the_cpu_warns_once_with_the_cause),
        cmocka_unit_test(with_no_device_at_all_the_error_says_what_was_tried_and_what_to_install),
        cmocka_unit_test(the_real_rocm_5_runtime_starts_and_reports_no_gpu),
        cmocka_unit_test(the_real_rocm_6_runtime_starts_and_reports_no_gpu),
        cmocka_unit_test(a_failing_driver_call_is_named_with_a_remedy_and_leaks_nothing),
    };
    return scenarios_run(tests, COUNT_OF(tests));
}
