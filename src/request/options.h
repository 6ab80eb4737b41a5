/* Compiler options: from what people paste to what each run-time compiler takes. */
#ifndef GPURTC_REQUEST_OPTIONS_H
#define GPURTC_REQUEST_OPTIONS_H

#include "bundle/bundle.h"

/* nvcc, hipcc and OpenCL flags, sorted by what they mean here. Starts as {0}. */
struct options {
    struct strings compiler[BACKEND_COUNT]; /* in each compiler's own spelling */
    struct strings include_folders;
    struct strings forced_includes;
    struct strings definitions; /* "NAME=VALUE"; they are in `compiler` too */
    struct strings targets;     /* from -arch, -gencode and --offload-arch */
    struct strings notes;       /* a sentence for each flag that was dropped */
    gpurtc_math math;           /* FAST if a flag asked for it; `compiler` omits it */
    gpurtc_mode mode;           /* RDC if a flag asked for it */
};

/* Adds `flags` to `options`, for one back end or (ANY) for all. Refuses by name a flag that has
 * no equivalent, or that would let the compiler read or write a file. */
gpurtc_status options_translate(struct arena *arena, gpurtc_backend backend,
                                const char *const *flags, size_t count, struct options *options,
                                gpurtc_error **error);
/* Splits a line into words at blanks, honouring quotes and backslashes. Nothing is expanded. */
gpurtc_status options_split(struct arena *arena, const char *line, struct strings *words,
                            gpurtc_error **error);
/* Fills the four parts of each back end's command. */
void options_make_commands(struct arena *arena, const struct options *options,
                           struct bundle_command commands[BACKEND_COUNT]);
/* The options of one compile: the command's, then `more` (translated, or NULL), then the math
 * mode's, with GPURTC_MATH_FAST, _DEFAULT or _STRICT defined. A later value replaces an earlier
 * one. STRICT removes every other math option. */
struct strings options_for_compile(struct arena *arena, gpurtc_backend backend,
                                   const struct bundle_command *command, const struct strings *more,
                                   gpurtc_math math);

#endif
