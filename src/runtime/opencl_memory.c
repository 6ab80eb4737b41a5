/* Memory on OpenCL. It has no device addresses, so each buffer reserves a range of the process's
 * own, which nothing can read or write, and a launch maps an address in it back to the buffer. */
#include "runtime/opencl.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <sys/mman.h>

struct pinned {
    struct pinned *next;
    cl_mem memory;
    void *host;
};

/* Ranges include their end, so that an empty buffer has one and no two touch. */
static int compare_ranges(const void *left, const void *right)
{
    const gpurtc_buffer *a = left, *b = right;
    if ((uintptr_t)a->address + a->size < (uintptr_t)b->address)
        return -1;
    return (uintptr_t)b->address + b->size < (uintptr_t)a->address;
}

static gpurtc_status reserve_address(gpurtc_buffer *buffer, gpurtc_error **error)
{
    struct opencl_context *context = opencl_context_of(buffer->device);
    buffer->address =
        mmap(NULL, buffer->size + 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (buffer->address == MAP_FAILED) {
        error_set(error, GPURTC_ERROR_MEMORY, "the process has no address space left");
        error_remedy(error, "raise its limit (ulimit -v)");
        return GPURTC_ERROR_MEMORY;
    }
    pthread_mutex_lock(&context->lock);
    bool is_listed = tsearch(buffer, &context->buffers, compare_ranges) != NULL;
    pthread_mutex_unlock(&context->lock);
    if (is_listed)
        return GPURTC_OK;
    munmap(buffer->address, buffer->size + 1);
    return FAIL_MEMORY(error);
}

static gpurtc_status allocate(gpurtc_device *device, cl_ulong flags, size_t size,
                              const void *contents, cl_mem *memory, gpurtc_error **error)
{
    uint64_t largest = opencl_context_of(device)->largest_buffer;
    if (size > largest) {
        error_set(error, GPURTC_ERROR_MEMORY, "its largest buffer is %" PRIu64 " bytes", largest);
        error_remedy(error, "split the data among several buffers");
        return GPURTC_ERROR_MEMORY;
    }
    cl_int result;
    flags |= CL_MEM_READ_WRITE | (contents ? CL_MEM_COPY_HOST_PTR : 0);
    *memory =
        opencl.clCreateBuffer(device->native, flags, size ? size : 1, (void *)contents, &result);
    return opencl_check("clCreateBuffer", result, error);
}

/* NVIDIA's driver gives a buffer its memory at the first use, and crashes if that is through
 * several sub-buffers. The write has a queue of its own, so that it waits for no other work. */
static gpurtc_status touch(const gpurtc_buffer *buffer, gpurtc_error **error)
{
    cl_int result;
    cl_command_queue queue = opencl.clCreateCommandQueue(
        buffer->device->native, opencl_context_of(buffer->device)->id, 0, &result);
    if (result)
        return opencl_check("clCreateCommandQueue", result, error);
    result = opencl.clEnqueueWriteBuffer(queue, buffer->native, true, 0, 1, "", 0, NULL, NULL);
    opencl.clReleaseCommandQueue(queue);
    return opencl_check("clEnqueueWriteBuffer", result, error);
}

static gpurtc_status adopt(const gpurtc_buffer *buffer, gpurtc_error **error)
{
    cl_context owner = NULL;
    size_t size = 0;
    opencl.clGetMemObjectInfo(buffer->native, CL_MEM_CONTEXT, sizeof owner, &owner, NULL);
    opencl.clGetMemObjectInfo(buffer->native, CL_MEM_SIZE, sizeof size, &size, NULL);
    if (owner != buffer->device->native)
        return FAIL(error, GPURTC_ERROR_ARGUMENT, "it is not a cl_mem of the device's context");
    if (buffer->size > size)
        return FAIL(error, GPURTC_ERROR_ARGUMENT, "the cl_mem has only %zu", size);
    return opencl_check("clRetainMemObject", opencl.clRetainMemObject(buffer->native), error);
}

static gpurtc_status buffer_open(gpurtc_buffer *buffer, const void *contents, gpurtc_error **error)
{
    cl_mem memory = buffer->native;
    gpurtc_status status =
        buffer->is_adopted ? adopt(buffer, error)
                           : allocate(buffer->device, 0, buffer->size, contents, &memory, error);
    if (status)
        return status;
    buffer->native = memory;
    bool is_unwritten = !buffer->is_adopted && !contents;
    if (is_unwritten && opencl_context_of(buffer->device)->is_nvidia)
        status = touch(buffer, error);
    if (!status)
        status = reserve_address(buffer, error);
    if (status)
        opencl.clReleaseMemObject(memory);
    return status;
}

static void buffer_close(gpurtc_buffer *buffer)
{
    struct opencl_context *context = opencl_context_of(buffer->device);
    pthread_mutex_lock(&context->lock);
    tdelete(buffer, &context->buffers, compare_ranges);
    pthread_mutex_unlock(&context->lock);
    munmap(buffer->address, buffer->size + 1);
    opencl.clReleaseMemObject(buffer->native);
}

static gpurtc_status create_tail(const gpurtc_buffer *buffer, size_t offset, cl_mem *tail,
                                 gpurtc_error **error)
{
    size_t alignment = opencl_context_of(buffer->device)->alignment;
    if (offset == buffer->size)
        return FAIL(error, GPURTC_ERROR_ARGUMENT,
                    "it points just past its buffer, which OpenCL cannot express");
    if (offset % alignment) {
        error_set(error, GPURTC_ERROR_ARGUMENT,
                  "it points %zu bytes into its buffer, and on this OpenCL device an offset must "
                  "be a multiple of %zu",
                  offset, alignment);
        error_remedy(error, "align it, or pass the buffer's start and an index");
        return GPURTC_ERROR_ARGUMENT;
    }

    /* An adopted buffer may be a sub-buffer itself, and those do not nest. */
    cl_mem parent = NULL;
    size_t start = 0;
    opencl.clGetMemObjectInfo(buffer->native, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof parent, &parent,
                              NULL);
    opencl.clGetMemObjectInfo(buffer->native, CL_MEM_OFFSET, sizeof start, &start, NULL);
    const size_t region[] = {start + offset, buffer->size - offset};
    cl_int result;
    *tail = opencl.clCreateSubBuffer(parent ? parent : buffer->native, 0,
                                     CL_BUFFER_CREATE_TYPE_REGION, region, &result);
    return opencl_check("clCreateSubBuffer", result, error);
}

gpurtc_status opencl_memory_at(gpurtc_device *device, const void *address, cl_mem *memory,
                               gpurtc_error **error)
{
    *memory = NULL;
    if (!address)
        return GPURTC_OK;
    struct opencl_context *context = opencl_context_of(device);
    const gpurtc_buffer point = {.address = (char *)address};
    pthread_mutex_lock(&context->lock);
    const gpurtc_buffer *const *found = tfind(&point, &context->buffers, compare_ranges);
    const gpurtc_buffer *buffer = found ? *found : NULL;
    pthread_mutex_unlock(&context->lock);
    if (!buffer) {
        error_set(error, GPURTC_ERROR_ARGUMENT, "%p is in no buffer of this device", address);
        error_remedy(error, "pass an address from gpurtc_buffer_address");
        return GPURTC_ERROR_ARGUMENT;
    }
    if (address != buffer->address)
        return create_tail(buffer, (size_t)(point.address - buffer->address), memory, error);
    *memory = buffer->native;
    opencl.clRetainMemObject(*memory);
    return GPURTC_OK;
}

gpurtc_status opencl_queue_transfer(cl_command_queue queue, const struct transfer *transfer,
                                    gpurtc_error **error)
{
    cl_mem to = transfer->to ? transfer->to->native : NULL;
    cl_mem from = transfer->from ? transfer->from->native : NULL;
    size_t to_offset = transfer->to_offset, from_offset = transfer->from_offset;
    size_t size = transfer->size;
    cl_int result;
    switch (transfer->kind) {
    case TRANSFER_WRITE:
        result = opencl.clEnqueueWriteBuffer(queue, to, false, to_offset, size, transfer->host, 0,
                                             NULL, NULL);
        return opencl_check("clEnqueueWriteBuffer", result, error);
    case TRANSFER_READ:
        result = opencl.clEnqueueReadBuffer(queue, from, false, from_offset, size, transfer->host,
                                            0, NULL, NULL);
        return opencl_check("clEnqueueReadBuffer", result, error);
    case TRANSFER_COPY:
        result = opencl.clEnqueueCopyBuffer(queue, from, to, from_offset, to_offset, size, 0, NULL,
                                            NULL);
        return opencl_check("clEnqueueCopyBuffer", result, error);
    default:
        result = opencl.clEnqueueFillBuffer(queue, to, &transfer->byte, 1, to_offset, size, 0, NULL,
                                            NULL);
        return opencl_check("clEnqueueFillBuffer", result, error);
    }
}

static gpurtc_status transfer(gpurtc_device *device, const struct transfer *transfer,
                              gpurtc_stream *stream, gpurtc_error **error)
{
    if (stream && stream->recording)
        return recording_add_transfer(stream->recording, transfer, error);
    cl_command_queue queue = opencl_queue_of(device, stream);
    gpurtc_status status = opencl_queue_transfer(queue, transfer, error);
    return status ? status : opencl_check("clFlush", opencl.clFlush(queue), error);
}

/* Drivers pin the memory of a buffer that is allocated on the host and stays mapped. */
static gpurtc_status map_pinned(gpurtc_device *device, size_t size, struct pinned *pinned,
                                gpurtc_error **error)
{
    gpurtc_status status =
        allocate(device, CL_MEM_ALLOC_HOST_PTR, size, NULL, &pinned->memory, error);
    if (status)
        return status;
    cl_int result;
    pinned->host =
        opencl.clEnqueueMapBuffer(opencl_queue_of(device, NULL), pinned->memory, true,
                                  CL_MAP_READ | CL_MAP_WRITE, 0, size, 0, NULL, NULL, &result);
    if (result)
        opencl.clReleaseMemObject(pinned->memory);
    return opencl_check("clEnqueueMapBuffer", result, error);
}

static gpurtc_status pinned_allocate(gpurtc_device *device, size_t size, void **host,
                                     gpurtc_error **error)
{
    struct pinned *pinned = malloc(sizeof *pinned);
    gpurtc_status status = pinned ? map_pinned(device, size, pinned, error) : FAIL_MEMORY(error);
    if (status) {
        free(pinned);
        return status;
    }
    *host = pinned->host;
    struct opencl_context *context = opencl_context_of(device);
    pthread_mutex_lock(&context->lock);
    pinned->next = context->pinned;
    context->pinned = pinned;
    pthread_mutex_unlock(&context->lock);
    return GPURTC_OK;
}

static void pinned_free(gpurtc_device *device, void *host)
{
    struct opencl_context *context = opencl_context_of(device);
    pthread_mutex_lock(&context->lock);
    struct pinned **link = &context->pinned;
    while (*link && (*link)->host != host)
        link = &(*link)->next;
    struct pinned *pinned = *link;
    if (pinned)
        *link = pinned->next;
    pthread_mutex_unlock(&context->lock);
    if (!pinned)
        return;

    /* A queued copy may still use it. CUDA and HIP wait here too. */
    opencl_streams.device_wait(device, NULL);
    opencl.clEnqueueUnmapMemObject(context->default_queue, pinned->memory, host, 0, NULL, NULL);
    opencl.clFinish(context->default_queue);
    opencl.clReleaseMemObject(pinned->memory);
    free(pinned);
}

const struct memory_operations opencl_memory = {
    .buffer_open = buffer_open,
    .buffer_close = buffer_close,
    .transfer = transfer,
    .pinned_allocate = pinned_allocate,
    .pinned_free = pinned_free,
};
