/* From a bundle to the exact texts that a compiler is given. */
#ifndef GPURTC_BUNDLE_RENDER_H
#define GPURTC_BUNDLE_RENDER_H

#include "bundle/bundle.h"

/* Where only the compiler knows a constant's type, a value has RENDER_TYPE in place of the type.
 * It ends in RENDER_CONDITION and an expression that says whether the type can hold it. */
#define RENDER_TYPE "@"
#define RENDER_CONDITION ";"

struct render_constant {
    const char *name;
    const char *value; /* an initialiser: "3", "{0x1p+0f, 0x3p-1f}" */
};

struct render_bounds {
    const char *kernel; /* as in the bundle's table of kernels */
    uint32_t max_threads;
    uint32_t min_blocks; /* 0 for none */
};

struct render_choice {
    gpurtc_backend backend;
    gpurtc_mode mode;
    struct digest source; /* of the unit, the source or the whole bundle, by `mode` */
    struct render_constant *constants;
    size_t constant_count;
    struct render_bounds *bounds;
    size_t bounds_count;
};

struct rendered_file {
    const char *name; /* what messages and `#include` lines call it; never an absolute path */
    struct view text; /* with a NUL after it */
};

/* CUDA and HIP get main files and in-memory headers. OpenCL gets one main file and no headers. */
struct rendering {
    struct arena arena;
    struct rendered_file *mains; /* several only in rdc mode */
    size_t main_count;
    struct rendered_file *headers;
    size_t header_count;
    struct digest header_digest; /* of the headers as rendered: ties a precompiled header to them */
    struct rendered_file *links; /* prebuilt objects and archives, for rdc mode */
    size_t link_count;
    struct rendered_file *manifest; /* the user's files as bundled, to say which one changed */
    size_t manifest_count;
};

/* The unpacked files of a bundle, which a worker keeps from one compile to the next. */
struct bundle_files;

gpurtc_status bundle_unpack(const struct bundle *bundle, struct bundle_files **files,
                            gpurtc_error **error);
void bundle_files_free(struct bundle_files *files);

/* Blanks the other units, writes the constants and inserts the launch bounds, keeping line numbers.
 * The rendering may point into `files`. */
gpurtc_status bundle_render(const struct bundle *bundle, const struct bundle_files *files,
                            const struct render_choice *choice, struct rendering *rendering,
                            gpurtc_error **error);
void rendering_free(struct rendering *rendering);

#endif
