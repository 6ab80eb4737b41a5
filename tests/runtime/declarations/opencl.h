/* This compiles only if the library's OpenCL declarations agree with the Khronos headers. */
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/opencl.h>

#include "check.h"
#include "vendor/opencl.h"

OPENCL_RESULTS(SAME_VALUE)
OPENCL_CONSTANTS(SAME_VALUE)
OPENCL_FUNCTIONS(SAME_FUNCTION)
