#include <nvFatbin.h>

#include "same.h"
#include "vendor/nvrtc.h"

NVFATBIN_FUNCTIONS(SAME_TYPE)
