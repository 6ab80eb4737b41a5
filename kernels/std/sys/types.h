#pragma once

#include <stdint.h>

#ifndef __OPENCL_VERSION__
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
#endif
typedef long ssize_t;
