/* Turns a caller's detector into the constant that the kernels read. */
#ifndef TRACKING_SETUP_H
#define TRACKING_SETUP_H

#include <gpurtc/tracking.h>

#include "tracking/types.h"

/* `detector` must have passed gpurtc_detector_check(). Returns the number of passes. */
uint32_t tracking_setup_make(const gpurtc_detector *detector, struct tracking_setup *setup);

#endif
