#include <nvFatbin.h>

#include "../../runtime/declarations/check.h"
#include "vendor/nvrtc.h"

NVFATBIN_FUNCTIONS(SAME_FUNCTION)
