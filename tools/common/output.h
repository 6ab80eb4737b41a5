/* Files that are written whole or not at all. */
#ifndef GPURTC_TOOLS_COMMON_OUTPUT_H
#define GPURTC_TOOLS_COMMON_OUTPUT_H

#include <gpurtc/gpurtc.h>
#include <stdio.h>

/* Up to this many that are open at once leave no temporary behind if the program is interrupted. */
enum {
    OUTPUT_LIMIT = 16
};

/* Starts as {0}. */
struct output {
    FILE *stream;
    char *path;
    char *temporary; /* NULL where the file cannot be replaced: a pipe, a device, stdout */
};

/* True for "-", and for another name of the file or pipe that stdout is, such as /dev/stdout. */
bool output_is_stdout(const char *path);

/* Until the commit, a file that is there already stays as it is. */
gpurtc_status output_open(struct output *output, const char *path, gpurtc_error **error);
/* Reports any failed write to `stream`. Either of these two ends the output; a discard after that,
 * or of an output that was never opened, does nothing. */
gpurtc_status output_commit(struct output *output, gpurtc_error **error);
void output_discard(struct output *output);

#endif
