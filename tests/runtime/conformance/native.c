/* The vendor's own calls, from the library that libgpurtc has loaded. */
#include "conformance.h"

#include <dlfcn.h>
#include <string.h>

struct driver_api native;
struct cuda_api cuda;
struct hip_api hip;
struct opencl_api opencl;

static void *library;

void native_find(const char *name, void *function)
{
    void *address = dlsym(library, name);
    memcpy(function, &address, sizeof address);
}

static void open_library(void)
{
    static const char *const NAMES[][4] = {
        [GPURTC_BACKEND_CUDA] = {"libcuda.so.1"},
        [GPURTC_BACKEND_HIP] = {"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5"},
        [GPURTC_BACKEND_OPENCL] = {"libOpenCL.so.1"},
    };
    for (const char *const *name = NAMES[backend]; *name && !library; name++)
        library = dlopen(*name, RTLD_LAZY | RTLD_NOLOAD);
}

#define FIND_COMMON(need, name, cuda_name, hip_name, parameters) \
    native_find(backend == GPURTC_BACKEND_CUDA ? #cuda_name : #hip_name, &native.name);
#define FIND_CUDA(need, result, name, parameters) native_find(#name, &cuda.name);
#define FIND_HIP(need, result, name, parameters) native_find(#name, &hip.name);
#define FIND_OPENCL(need, result, name, parameters) native_find(#name, &opencl.name);

void native_load(void)
{
    open_library();
    DRIVER_FUNCTIONS(FIND_COMMON)
    CUDA_FUNCTIONS(FIND_CUDA)
    HIP_FUNCTIONS(FIND_HIP)
    OPENCL_FUNCTIONS(FIND_OPENCL)
}

void native_enter(void)
{
    if (backend == GPURTC_BACKEND_CUDA)
        assert_int_equal(cuda.cuCtxPushCurrent_v2(gpurtc_device_native(device)), 0);
    if (backend == GPURTC_BACKEND_HIP)
        assert_int_equal(hip.hipSetDevice((int)gpurtc_device_get_info(device)->index), 0);
}

void native_leave(void)
{
    driver_context popped;
    if (backend != GPURTC_BACKEND_CUDA)
        return;
    assert_int_equal(cuda.cuCtxPopCurrent_v2(&popped), 0);
    assert_ptr_equal(popped, gpurtc_device_native(device));
}
