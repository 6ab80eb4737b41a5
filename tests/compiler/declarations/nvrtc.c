#include <nvJitLink.h>
#include <nvrtc.h>

#include "same.h"
#include "vendor/nvrtc.h"

NVRTC_CONSTANTS(SAME_VALUE)
NVRTC_FUNCTIONS(SAME_TYPE)
NVJITLINK_FUNCTIONS(SAME_TYPE)
