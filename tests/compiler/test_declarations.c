/* Compiling this is the test: the library's own declarations against the vendors' real headers.
 * WITH_NVIDIA, WITH_NVFATBIN and WITH_AMD say which of those are installed. */
#ifdef WITH_NVIDIA
#include <nvJitLink.h>
#include <nvrtc.h>
#endif
#ifdef WITH_NVFATBIN
#include <nvFatbin.h>
#endif
#ifdef WITH_AMD
#include <hip/hiprtc.h>
#if __has_include(<amd_comgr/amd_comgr.h>)
#include <amd_comgr/amd_comgr.h>
#else
#include <amd_comgr.h>
#endif
#endif

#include "vendor/hiprtc.h"
#include "vendor/nvrtc.h"

#define SAME_VALUE(name, value) _Static_assert((name) == (value), #name);
#define SAME_TYPE(need, result, name, parameters) \
    _Static_assert(__builtin_types_compatible_p(__typeof__(name), result parameters), #name);

#ifdef WITH_NVIDIA
NVRTC_CONSTANTS(SAME_VALUE)
NVRTC_FUNCTIONS(SAME_TYPE)
NVJITLINK_FUNCTIONS(SAME_TYPE)
#endif
#ifdef WITH_NVFATBIN
NVFATBIN_FUNCTIONS(SAME_TYPE)
#endif
#ifdef WITH_AMD
HIPRTC_CONSTANTS(SAME_VALUE)
HIPRTC_FUNCTIONS(SAME_TYPE)
COMGR_FUNCTIONS(SAME_TYPE)
_Static_assert(sizeof(amd_comgr_data_t) == sizeof(uint64_t), "a handle");
_Static_assert(sizeof(amd_comgr_metadata_node_t) == sizeof(uint64_t), "a handle");
#endif

int main(void)
{
#if defined(WITH_NVIDIA) || defined(WITH_NVFATBIN) || defined(WITH_AMD)
    return 0;
#else
    return 77;
#endif
}
