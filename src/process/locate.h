#ifndef GPURTC_PROCESS_LOCATE_H
#define GPURTC_PROCESS_LOCATE_H

#include "base/error.h"

#include <limits.h>

/* Finds gpurtc-worker: GPURTC_WORKER alone if that is set, else relative to the library or program
 * that holds this code, else where it was to be installed. The error lists the paths tried. */
gpurtc_status process_locate(char path[PATH_MAX], gpurtc_error **error);

#endif
