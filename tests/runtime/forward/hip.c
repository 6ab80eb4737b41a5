/* A HIP runtime that hands every call to the CUDA driver, so that the HIP back end can run on an
 * NVIDIA GPU or on the stand-in driver. It is built against AMD's own header, so the library's
 * numbers and layouts meet the real ones. FORWARD_TARGET names the GPU (default gfx1030, which has
 * the same 32 threads in a wavefront). */
#include <hip/hip_runtime_api.h>

#include "vendor/cuda.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEVICE_LIMIT = 16
};

struct cuda_api cuda;
static driver_result (*set_context)(driver_context), (*memory_info)(size_t *, size_t *);
static _Atomic(driver_context) contexts[DEVICE_LIMIT];
static _Thread_local int current;

static void find(void *library, const char *name, void *function)
{
    void *address = dlsym(library, name);
    memcpy(function, &address, sizeof address);
}

hipError_t hipInit(unsigned flags)
{
    void *library = dlopen("libcuda.so.1", RTLD_LAZY);
    if (!library)
        return hipErrorNoDevice;
#define FIND_COMMON(need, name, cuda_name, hip_name, parameters) \
    find(library, #cuda_name, &cuda.common.name);
#define FIND_OWN(need, result, name, parameters) find(library, #name, &cuda.name);
    DRIVER_FUNCTIONS(FIND_COMMON)
    CUDA_FUNCTIONS(FIND_OWN)
    find(library, "cuCtxSetCurrent", &set_context);
    find(library, "cuMemGetInfo_v2", &memory_info);
    return cuda.common.initialize(flags);
}

static driver_result activate(void)
{
    driver_context context = contexts[current];
    driver_result result = context ? 0 : cuda.cuDevicePrimaryCtxRetain(&context, current);
    contexts[current] = context;
    return result ? result : set_context(context);
}

/* Defines a function that calls the driver on the current device. The vendors number their results
 * alike. */
#define FORWARD(name, parameters, call)    \
    hipError_t name parameters             \
    {                                      \
        driver_result result = activate(); \
        return result ? result : (call);   \
    }

/* clang-format off */
FORWARD(hipDeviceSynchronize, (void), cuda.common.device_wait())
FORWARD(hipMemGetInfo, (size_t *free, size_t *total), memory_info(free, total))
FORWARD(hipModuleLoadDataEx,
        (hipModule_t *module, const void *image, unsigned numOptions, hipJitOption *options,
         void **optionValues),
        cuda.common.module_load((void **)module, image, numOptions, options, optionValues))
FORWARD(hipModuleUnload, (hipModule_t module), cuda.common.module_unload(module))
FORWARD(hipModuleGetFunction, (hipFunction_t *function, hipModule_t module, const char *kname),
        cuda.common.module_function((void **)function, module, kname))
FORWARD(hipModuleGetGlobal, (void **dptr, size_t *bytes, hipModule_t hmod, const char *name),
        cuda.common.module_variable(dptr, bytes, hmod, name))
FORWARD(hipFuncGetAttribute, (int *value, hipFunction_attribute attrib, hipFunction_t hfunc),
        cuda.common.function_attribute(value, attrib, hfunc))
FORWARD(hipModuleOccupancyMaxActiveBlocksPerMultiprocessor,
        (int *numBlocks, hipFunction_t f, int blockSize, size_t dynSharedMemPerBlk),
        cuda.common.occupancy(numBlocks, f, blockSize, dynSharedMemPerBlk))
FORWARD(hipModuleOccupancyMaxPotentialBlockSize,
        (int *gridSize, int *blockSize, hipFunction_t f, size_t dynSharedMemPerBlk,
         int blockSizeLimit),
        cuda.cuOccupancyMaxPotentialBlockSize(gridSize, blockSize, f, NULL, dynSharedMemPerBlk,
                                              blockSizeLimit))
FORWARD(hipModuleLaunchKernel,
        (hipFunction_t f, unsigned gridDimX, unsigned gridDimY, unsigned gridDimZ,
         unsigned blockDimX, unsigned blockDimY, unsigned blockDimZ, unsigned sharedMemBytes,
         hipStream_t stream, void **kernelParams, void **extra),
        cuda.common.launch(f, gridDimX, gridDimY, gridDimZ, blockDimX, blockDimY, blockDimZ,
                           sharedMemBytes, stream, kernelParams, extra))
FORWARD(hipMalloc, (void **ptr, size_t size), cuda.common.allocate(ptr, size))
FORWARD(hipFree, (void *ptr), cuda.common.release(ptr))
FORWARD(hipHostMalloc, (void **ptr, size_t size, unsigned flags),
        cuda.common.pinned_allocate(ptr, size, flags))
FORWARD(hipHostFree, (void *ptr), cuda.common.pinned_release(ptr))
FORWARD(hipMemsetAsync, (void *dst, int value, size_t sizeBytes, hipStream_t stream),
        cuda.common.fill(dst, value, sizeBytes, stream))
FORWARD(hipMemcpyAsync,
        (void *dst, const void *src, size_t sizeBytes, hipMemcpyKind kind, hipStream_t stream),
        kind == hipMemcpyDefault ? cuda.cuMemcpyAsync(dst, (void *)src, sizeBytes, stream)
                                 : hipErrorInvalidMemcpyDirection)
FORWARD(hipStreamCreateWithFlags, (hipStream_t *stream, unsigned flags),
        cuda.common.stream_create((void **)stream, flags))
FORWARD(hipStreamDestroy, (hipStream_t stream), cuda.common.stream_destroy(stream))
FORWARD(hipStreamSynchronize, (hipStream_t stream), cuda.common.stream_wait(stream))
FORWARD(hipStreamWaitEvent, (hipStream_t stream, hipEvent_t event, unsigned flags),
        cuda.common.stream_follow(stream, event, flags))
FORWARD(hipEventCreateWithFlags, (hipEvent_t *event, unsigned flags),
        cuda.common.event_create((void **)event, flags))
FORWARD(hipEventDestroy, (hipEvent_t event), cuda.common.event_destroy(event))
FORWARD(hipEventRecord, (hipEvent_t event, hipStream_t stream),
        cuda.common.event_record(event, stream))
FORWARD(hipEventSynchronize, (hipEvent_t event), cuda.common.event_wait(event))
FORWARD(hipEventQuery, (hipEvent_t event), cuda.common.event_query(event))
FORWARD(hipEventElapsedTime, (float *ms, hipEvent_t start, hipEvent_t stop),
        cuda.common.event_elapsed(ms, start, stop))
FORWARD(hipThreadExchangeStreamCaptureMode, (hipStreamCaptureMode *mode),
        cuda.common.capture_exchange_mode(mode))
FORWARD(hipStreamBeginCapture, (hipStream_t stream, hipStreamCaptureMode mode),
        cuda.common.capture_begin(stream, mode))
FORWARD(hipStreamEndCapture, (hipStream_t stream, hipGraph_t *pGraph),
        cuda.common.capture_end(stream, (void **)pGraph))
FORWARD(hipGraphInstantiateWithFlags,
        (hipGraphExec_t *pGraphExec, hipGraph_t graph, unsigned long long flags),
        cuda.common.graph_instantiate((void **)pGraphExec, graph, flags))
FORWARD(hipGraphDestroy, (hipGraph_t graph), cuda.common.graph_destroy(graph))
FORWARD(hipGraphLaunch, (hipGraphExec_t graphExec, hipStream_t stream),
        cuda.common.executable_launch(graphExec, stream))
FORWARD(hipGraphExecDestroy, (hipGraphExec_t graphExec), cuda.common.executable_destroy(graphExec))

/* Early ROCm 5 lacks it, and so does the build that plays ROCm 5. */
#if FORWARD_ROCM >= 6
FORWARD(hipModuleLaunchCooperativeKernel,
        (hipFunction_t f, unsigned gridDimX, unsigned gridDimY, unsigned gridDimZ,
         unsigned blockDimX, unsigned blockDimY, unsigned blockDimZ, unsigned sharedMemBytes,
         hipStream_t stream, void **kernelParams),
        cuda.common.launch_cooperative(f, gridDimX, gridDimY, gridDimZ, blockDimX, blockDimY,
                                       blockDimZ, sharedMemBytes, stream, kernelParams))
#endif
/* clang-format on */

hipError_t hipRuntimeGetVersion(int *runtimeVersion)
{
    *runtimeVersion = FORWARD_ROCM * 10000000 + 3 * 100000 + 42134;
    return hipSuccess;
}

hipError_t hipGetDeviceCount(int *count)
{
    return cuda.common.device_count(count);
}

hipError_t hipDeviceGetName(char *name, int len, hipDevice_t device)
{
    return cuda.common.device_name(name, len, device);
}

hipError_t hipDeviceTotalMem(size_t *bytes, hipDevice_t device)
{
    return cuda.common.device_memory(bytes, device);
}

hipError_t hipGetDevice(int *deviceId)
{
    *deviceId = current;
    return hipSuccess;
}

hipError_t hipSetDevice(int deviceId)
{
    if (deviceId < 0 || deviceId >= DEVICE_LIMIT)
        return hipErrorInvalidDevice;
    current = deviceId;
    return hipSuccess;
}

hipError_t hipDeviceGetAttribute(int *pi, hipDeviceAttribute_t attr, int deviceId)
{
    static const unsigned ATTRIBUTES[] = {
        [hipDeviceAttributeCooperativeLaunch] = CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH,
        [hipDeviceAttributeMaxBlockDimX] = CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X,
        [hipDeviceAttributeMaxBlockDimY] = CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y,
        [hipDeviceAttributeMaxBlockDimZ] = CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z,
        [hipDeviceAttributeMaxGridDimX] = CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X,
        [hipDeviceAttributeMaxGridDimY] = CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y,
        [hipDeviceAttributeMaxGridDimZ] = CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z,
        [hipDeviceAttributeMaxThreadsPerBlock] = CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
        [hipDeviceAttributeMultiprocessorCount] = CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT,
        [hipDeviceAttributeWarpSize] = CU_DEVICE_ATTRIBUTE_WARP_SIZE,
    };
    /* HIP has no way to ask for more, so this is what every CUDA kernel gets unasked. */
    if (attr == hipDeviceAttributeMaxSharedMemoryPerBlock) {
        *pi = 48 << 10;
        return hipSuccess;
    }
    if (attr >= COUNT_OF(ATTRIBUTES) || !ATTRIBUTES[attr])
        return hipErrorInvalidValue;
    return cuda.common.device_attribute(pi, ATTRIBUTES[attr], deviceId);
}

static void name_target(char name[256])
{
    const char *target = getenv("FORWARD_TARGET");
    snprintf(name, 256, "%s", target ? target : "gfx1030");
}

/* The header gives its own release's layout. The other's is written out, as far as the target. */
#if (FORWARD_ROCM >= 6) == (HIP_VERSION_MAJOR >= 6)
hipError_t hipGetDeviceProperties(hipDeviceProp_t *prop, int deviceId)
{
    (void)deviceId;
    *prop = (hipDeviceProp_t){0};
    name_target(prop->gcnArchName);
    return hipSuccess;
}
#else
#undef hipGetDeviceProperties
#if FORWARD_ROCM >= 6
hipError_t hipGetDevicePropertiesR0600(char properties[1472], int deviceId)
#else
hipError_t hipGetDeviceProperties(char properties[792], int deviceId)
#endif
{
    (void)deviceId;
    name_target(properties + (FORWARD_ROCM >= 6 ? 1160 : 396));
    return hipSuccess;
}
#endif

const char *hipGetErrorName(hipError_t hip_error)
{
#define NAME_ROW(name, value, cuda_name, hip_name) {(value), #hip_name},
    static const struct {
        hipError_t result;
        const char *name;
    } NAMES[] = {DRIVER_CONSTANTS(NAME_ROW)};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        if (NAMES[i].result == hip_error)
            return NAMES[i].name;
    return "hipErrorUnknown";
}

const char *hipGetErrorString(hipError_t hipError)
{
    return hipGetErrorName(hipError);
}
