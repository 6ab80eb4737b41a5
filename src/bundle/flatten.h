/* One text from a main file and its headers: OpenCL takes no headers from memory. */
#ifndef GPURTC_BUNDLE_FLATTEN_H
#define GPURTC_BUNDLE_FLATTEN_H

#include "bundle/files.h"

/* `files` starts with the main file. #line keeps each line's file and number. */
gpurtc_status flatten(const struct packed_file *files, size_t count, struct bytes *out,
                      gpurtc_error **error);

#endif
