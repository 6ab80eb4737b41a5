/* What a fragment of code in the docs may use without declaring it. */
#ifndef GPURTC_TESTS_DOCS_CONTEXT_H
#define GPURTC_TESTS_DOCS_CONTEXT_H

#include "saxpy.gpurtc.h"

#include <gpurtc/cache.h>
#include <gpurtc/gpurtc.h>
#include <gpurtc/tracking.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern gpurtc_device *device;
extern gpurtc_stream *stream;
extern gpurtc_buffer *buffer;
extern gpurtc_program *program;
extern gpurtc_kernel *kernel;
extern gpurtc_tracker *tracker;
extern gpurtc_error *error;
extern float *x, *y, *z;
extern uint32_t n;

#endif
