/* A worker's folder for temporary files. The parent names it, the worker makes it if it needs it,
 * and whichever of them lives longer removes it. */
#ifndef GPURTC_COMPILER_SCRATCH_H
#define GPURTC_COMPILER_SCRATCH_H

#include <limits.h>
#include <stdbool.h>

/* A new name in TMPDIR or, if that cannot be written, in another temporary folder. */
void scratch_folder_name(char path[PATH_MAX]);
bool scratch_folder_make(const char *path);
/* With all that is in it. It need not exist. */
void scratch_folder_remove(const char *path);

#endif
