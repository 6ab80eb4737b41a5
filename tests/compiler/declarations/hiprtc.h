#include <amd_comgr.h>
#include <hip/hiprtc.h>

#include "../../runtime/declarations/check.h"
#include "vendor/hiprtc.h"

HIPRTC_CONSTANTS(SAME_VALUE)
HIPRTC_FUNCTIONS(SAME_FUNCTION)
COMGR_FUNCTIONS(SAME_FUNCTION)
_Static_assert(sizeof(amd_comgr_data_t) == sizeof(uint64_t), "a handle");
_Static_assert(sizeof(amd_comgr_metadata_node_t) == sizeof(uint64_t), "a handle");
