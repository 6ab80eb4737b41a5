/* Opening and describing OpenCL devices. */
#include "runtime/opencl.h"

#include <stdlib.h>
#include <string.h>

enum {
    CONTEXT_DEVICE_LIMIT = 128,
    DIMENSION_LIMIT = 16
};

static gpurtc_status count_devices(size_t *count, gpurtc_error **error)
{
    const struct opencl_device *devices;
    return opencl_devices(&devices, count, error);
}

/* An integer of 32 or 64 bits, or 0 if the device does not say. */
static uint64_t number(cl_device_id device, cl_uint what)
{
    union {
        uint64_t wide;
        uint32_t narrow;
    } value = {0};
    size_t size = 0;
    opencl.clGetDeviceInfo(device, what, sizeof value, &value, &size);
    return size == sizeof value.narrow ? value.narrow : value.wide;
}

static uint32_t clamped(uint64_t value)
{
    return value < INT32_MAX ? (uint32_t)value : INT32_MAX;
}

static uint32_t wavefront_size(cl_device_id device)
{
    uint64_t size = number(device, CL_DEVICE_WARP_SIZE_NV);
    if (!size)
        size = number(device, CL_DEVICE_WAVEFRONT_WIDTH_AMD);
    return size ? clamped(size) : 1;
}

static void describe(struct opencl_context *context, const struct opencl_device *listed,
                     size_t index)
{
    cl_device_id id = context->id = listed->id;
    gpurtc_device *device = &context->base;
    device->runtime = &opencl_runtime;
    device->target = target_opencl(listed->platform_name, listed->name, listed->driver);
    device->info = (gpurtc_device_info){
        .size = sizeof device->info,
        .backend = GPURTC_BACKEND_OPENCL,
        .index = (uint32_t)index,
        .name = listed->name,
        .target = device->target.name,
        .driver = listed->driver,
        .memory_bytes = number(id, CL_DEVICE_GLOBAL_MEM_SIZE),
        .multiprocessors = clamped(number(id, CL_DEVICE_MAX_COMPUTE_UNITS)),
        .wavefront_size = wavefront_size(id),
        .max_block_threads = clamped(number(id, CL_DEVICE_MAX_WORK_GROUP_SIZE)),
        .max_shared_bytes = clamped(number(id, CL_DEVICE_LOCAL_MEM_SIZE)),
        .is_gpu = listed->is_gpu,
    };
    size_t block[DIMENSION_LIMIT] = {0};
    opencl.clGetDeviceInfo(id, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof block, block, NULL);
    for (size_t i = 0; i < 3; i++) {
        device->max_grid[i] = INT32_MAX;
        device->max_block[i] = clamped(block[i]);
    }
    uint64_t alignment_bits = number(id, CL_DEVICE_MEM_BASE_ADDR_ALIGN);
    context->alignment = alignment_bits >= 8 ? alignment_bits / 8 : 1;
    context->largest_buffer = number(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    context->is_pocl = strcmp(listed->platform_name, "Portable Computing Language") == 0;
    context->is_nvidia = strcmp(listed->platform_name, "NVIDIA CUDA") == 0;
}

/* Of a context with several devices, the first is used. */
static gpurtc_status index_of_context(cl_context context, const struct opencl_device *devices,
                                      size_t count, size_t *index, gpurtc_error **error)
{
    cl_device_id ids[CONTEXT_DEVICE_LIMIT] = {0};
    cl_int result = opencl.clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof ids, ids, NULL);
    if (result)
        return opencl_check("clGetContextInfo", result, error);
    for (*index = 0; *index < count; ++*index)
        if (devices[*index].id == ids[0])
            return GPURTC_OK;
    error_set(error, GPURTC_ERROR_UNSUPPORTED,
              "the context's device is a sub-device, or is older than OpenCL 1.2");
    error_remedy(error, "adopt a context of a whole device");
    return GPURTC_ERROR_UNSUPPORTED;
}

static void close_device(gpurtc_device *device)
{
    struct opencl_context *context = opencl_context_of(device);
    if (context->default_queue) {
        opencl.clFinish(context->default_queue);
        opencl.clReleaseCommandQueue(context->default_queue);
    }
    if (device->native)
        opencl.clReleaseContext(device->native);
    pthread_mutex_destroy(&context->lock);
    free(context);
}

static gpurtc_status connect_device(struct opencl_context *context,
                                    const struct opencl_device *listed, cl_context adopted,
                                    gpurtc_error **error)
{
    cl_int result = adopted ? opencl.clRetainContext(adopted) : CL_SUCCESS;
    cl_context native = adopted ? adopted : opencl_create_context(listed, &result);
    if (result)
        return opencl_check(adopted ? "clRetainContext" : "clCreateContext", result, error);
    context->base.native = native;
    context->default_queue =
        opencl.clCreateCommandQueue(native, listed->id, CL_QUEUE_PROFILING_ENABLE, &result);
    return opencl_check("clCreateCommandQueue", result, error);
}

static gpurtc_status open_device(size_t index, void *adopted, gpurtc_device **device,
                                 gpurtc_error **error)
{
    const struct opencl_device *devices;
    size_t count;
    gpurtc_status status = opencl_devices(&devices, &count, error);
    if (!status && adopted)
        status = index_of_context(adopted, devices, count, &index, error);
    if (status)
        return status;

    struct opencl_context *context = calloc(1, sizeof *context);
    if (!context)
        return FAIL_MEMORY(error);
    pthread_mutex_init(&context->lock, NULL);
    describe(context, &devices[index], index);
    status = connect_device(context, &devices[index], adopted, error);
    if (status)
        close_device(&context->base);
    else
        *device = &context->base;
    return status;
}

const struct platform opencl_platform = {
    count_devices, NULL, open_device, close_device, &opencl.clGetPlatformIDs, NULL, NULL};
