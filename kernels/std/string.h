/* memcpy and memset are built into NVRTC and hipRTC. */
#pragma once

#include <stddef.h>
