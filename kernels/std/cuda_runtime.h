/* All of it that a kernel can use is built into NVRTC and hipRTC. */
#pragma once

#include <stddef.h>
