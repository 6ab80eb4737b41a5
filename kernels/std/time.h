/* clock and clock_t are built into NVRTC and hipRTC. */
#pragma once

#include <stddef.h>
