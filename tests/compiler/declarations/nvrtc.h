#include <nvJitLink.h>
#include <nvrtc.h>

#include "../../runtime/declarations/check.h"
#include "vendor/nvrtc.h"

NVRTC_CONSTANTS(SAME_VALUE)
NVRTC_FUNCTIONS(SAME_FUNCTION)
NVJITLINK_FUNCTIONS(SAME_FUNCTION)
