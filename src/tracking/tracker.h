#ifndef TRACKING_TRACKER_H
#define TRACKING_TRACKER_H

#include "setup.h"
#include "stages.h"

struct gpurtc_tracker {
    gpurtc_device *device;
    gpurtc_program *program;
    gpurtc_kernel *kernels[STAGE_COUNT];
    struct tracking_setup setup;
    struct tracking_plan plan;
    struct tracking_field_node *field;
    gpurtc_layer layers[MAX_LAYERS]; /* as given, for messages */
    gpurtc_beam_spot beam_spot;
    _Atomic uint32_t events_in_flight;
    gpurtc_lane *lane; /* of gpurtc_tracker_run(), made at its first call */
};

#endif
