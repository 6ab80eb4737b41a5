/* What NVIDIA's OpenCL compiler lacks. */
#ifndef GPURTC_COMPILER_OPENCL_NVIDIA_H
#define GPURTC_COMPILER_OPENCL_NVIDIA_H

#include "base/bytes.h"

/* Writes what `text` needs before it for its constants' infinities and default NaNs. */
void opencl_nvidia_add_specials(struct view text, struct bytes *source);

/* Copies a build log. Its compiler ignores #line, so each "<kernel>:LINE" becomes the place that
 * the directives in `source` give. */
void opencl_nvidia_place_messages(const char *log, const char *source, struct bytes *out);

/* True if the log is of a kernel with no parameters, whose description its assembler refuses. */
bool opencl_nvidia_lacks_parameters(const char *log);

#endif
