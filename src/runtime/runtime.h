/* What CUDA, HIP and OpenCL have in common, as one table. Back ends see only checked arguments. */
#ifndef GPURTC_RUNTIME_RUNTIME_H
#define GPURTC_RUNTIME_RUNTIME_H

#include "binary/binary.h"

#include <stdatomic.h>

struct module;
struct function;

struct gpurtc_device {
    const struct runtime *runtime;
    atomic_size_t references;
    gpurtc_device_info info;
    struct target target;
    uint32_t driver_version; /* 1000 * major + 10 * minor; 0 on OpenCL */
    uint32_t max_grid[3];
    uint32_t max_block[3];
};

struct gpurtc_stream {
    gpurtc_device *device;
    void *native;
};

struct function_limits {
    uint32_t registers;
    uint32_t spill_bytes;
    uint32_t shared_bytes;
    uint32_t max_threads;
    uint32_t dynamic_shared_bytes; /* what a launch may ask for before the limit is raised */
};

/* No dimension is zero, and all are within the limits. */
struct launch_shape {
    uint32_t grid[3];
    uint32_t block[3];
    uint32_t shared_bytes;
    bool cooperative;
};

struct runtime {
    gpurtc_backend backend;

    /* The binary lasts until the module is unloaded. Unloading frees its functions. */
    gpurtc_status (*module_load)(gpurtc_device *device, const struct binary *binary,
                                 struct module **module, gpurtc_error **error);
    void (*module_unload)(gpurtc_device *device, struct module *module);
    gpurtc_status (*module_function)(gpurtc_device *device, struct module *module,
                                     const struct binary_kernel *kernel, struct function **function,
                                     struct function_limits *limits, gpurtc_error **error);
    /* Wrap the result with gpurtc_buffer_adopt to copy to and from it. */
    gpurtc_status (*module_variable)(gpurtc_device *device, struct module *module,
                                     const char *symbol, void **address, size_t *size,
                                     gpurtc_error **error);

    void *(*function_native)(struct function *function);
    gpurtc_status (*function_allow_shared)(gpurtc_device *device, struct function *function,
                                           uint32_t dynamic_bytes, gpurtc_error **error);
    /* The block size that gives the best occupancy. */
    gpurtc_status (*function_best_block)(gpurtc_device *device, struct function *function,
                                         uint32_t dynamic_bytes, uint32_t *threads,
                                         gpurtc_error **error);
    gpurtc_status (*function_occupancy)(gpurtc_device *device, struct function *function,
                                        uint32_t threads, uint32_t dynamic_bytes, uint32_t *blocks,
                                        gpurtc_error **error);
    /* One argument for each parameter but the DYNAMIC ones, and `values[i]` is its value. Called
     * from many threads at once; on CUDA it neither allocates nor locks. */
    gpurtc_status (*launch)(gpurtc_device *device, struct function *function,
                            const struct launch_shape *shape, const gpurtc_argument *arguments,
                            void **values, gpurtc_stream *stream, gpurtc_error **error);
};

#endif
