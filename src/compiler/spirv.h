/* A SPIR-V module travels as OpenCL C text, so that bundles, keys and recordings need no second
 * kind of source. */
#ifndef GPURTC_COMPILER_SPIRV_H
#define GPURTC_COMPILER_SPIRV_H

#include "base/arena.h"
#include "base/bytes.h"

/* If `path` ends in ".spv", sets `*text` to the source that stands for that module. */
gpurtc_status spirv_read(const char *path, struct arena *arena, const char **text,
                         gpurtc_error **error);
/* Appends the module that `text` stands for. False if it is ordinary source. */
bool spirv_unwrap(const char *text, struct bytes *module);

#endif
