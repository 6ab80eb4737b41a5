/* What the files of the OpenCL back end share. */
#ifndef GPURTC_RUNTIME_OPENCL_H
#define GPURTC_RUNTIME_OPENCL_H

#include "runtime/recording.h"
#include "vendor/opencl.h"

struct opencl_context {
    gpurtc_device base; /* `native` is the cl_context */
    cl_device_id id;
    cl_command_queue default_queue;
    size_t alignment; /* of a sub-buffer's start, in bytes */
    uint64_t largest_buffer;
    bool is_pocl, is_nvidia;

    pthread_mutex_t lock; /* for the rest, and for the `native` of the device's events */
    void *buffers;        /* a tsearch tree, by address */
    struct pinned *pinned;
    struct open_queue *queues;
};

extern const struct runtime opencl_runtime;
extern const struct memory_operations opencl_memory;
extern const struct stream_operations opencl_streams;

static inline struct opencl_context *opencl_context_of(gpurtc_device *device)
{
    return (struct opencl_context *)device;
}

static inline cl_command_queue opencl_queue_of(gpurtc_device *device, const gpurtc_stream *stream)
{
    return stream ? stream->native : opencl_context_of(device)->default_queue;
}

/* A reference to the memory from `address` to the end of its buffer; NULL for a NULL address. */
gpurtc_status opencl_memory_at(gpurtc_device *device, const void *address, cl_mem *memory,
                               gpurtc_error **error);

/* These two queue without flushing. With a NULL queue a launch only checks its arguments. */
gpurtc_status opencl_queue_transfer(cl_command_queue queue, const struct transfer *transfer,
                                    gpurtc_error **error);
gpurtc_status opencl_queue_launch(gpurtc_device *device, cl_command_queue queue,
                                  struct function *function, const struct launch_shape *shape,
                                  const gpurtc_argument *arguments, gpurtc_error **error);

#endif
