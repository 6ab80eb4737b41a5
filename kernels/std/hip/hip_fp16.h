/* hipRTC has half precision built in. */
#pragma once

#ifndef __HIPCC_RTC__
#include <cuda_fp16.h>
#endif
