/* The arguments that warm and explain share: what to build, how, and for which targets. */
#ifndef GPURTC_TOOLS_CACHE_INPUT_H
#define GPURTC_TOOLS_CACHE_INPUT_H

#include "commands.h"

#include <gpurtc/tracking.h>

struct words {
    const char **items;
    size_t count;
};

/* Starts as {0}. */
struct input {
    const char *subject;
    const char *detector;
    char *targets;
    struct words options;
    struct words instances;
    gpurtc_constant *constants;
    size_t constant_count;
    gpurtc_math math;
    gpurtc_mode mode;
    bool json;

    gpurtc_warm_desc desc; /* set its callbacks */
    gpurtc_program_desc program;
    gpurtc_program_desc *tracker;
    gpurtc_program_desc tracker_program; /* that, with the options and modes that were given */
    const char **tracker_options;
    gpurtc_bundle *source;
};

/* Parses the command line, or exits. `doc` is argp's. */
void input_parse(const char *doc, int argc, char **argv, struct input *input);
/* Reads what it names, and fills `desc`. */
gpurtc_status input_open(struct input *input, gpurtc_error **error);
/* For `desc.program_for`: the tracker's bundle, wherever it is found, gets the tracker's program.
 */
const gpurtc_program_desc *input_program_for(const struct input *input,
                                             const gpurtc_bundle *bundle);
void input_free(struct input *input);

#endif
