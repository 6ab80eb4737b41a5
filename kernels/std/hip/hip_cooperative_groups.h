/* A hipRTC that supports cooperative groups has them built in. */
#pragma once

#ifndef __HIPCC_RTC__
#include <cooperative_groups.h>
#endif
