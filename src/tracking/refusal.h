#ifndef TRACKING_REFUSAL_H
#define TRACKING_REFUSAL_H

#include <gpurtc/tracking.h>

/* Explains why the kernels gave up on the lane's finished run, if they did. */
gpurtc_status refusal_of_event(gpurtc_lane *lane, gpurtc_error **error);

#endif
