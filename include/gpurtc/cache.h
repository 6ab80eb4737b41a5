/* The cache of compiled code: setting it up, filling it ahead of time, looking into it, moving it.
 *
 * Loading a program needs none of this. The rules at the top of <gpurtc/gpurtc.h> hold here too.
 * Every call may be made from any thread, while other threads and processes use the cache.
 * Callbacks run on the caller's thread. What they are given lasts until they return, and later
 * releases add fields at its end. */
#ifndef GPURTC_CACHE_H
#define GPURTC_CACHE_H

#include <gpurtc/gpurtc.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Setting up ---- */

/* A field that is left zero takes the value of the environment variable named beside it. */
typedef struct gpurtc_cache_desc {
    size_t size;
    const char *folder;          /* GPURTC_CACHE_DIR */
    const char *read_only_tiers; /* GPURTC_CACHE_PATH; "" for none */
    const char *remote;          /* GPURTC_REMOTE; "" for none */
    const char *remote_key_file; /* GPURTC_REMOTE_KEY_FILE */
    uint64_t max_bytes;          /* GPURTC_CACHE_MAX_SIZE */
    uint64_t remote_expiry;      /* GPURTC_REMOTE_EXPIRY, in seconds */
    bool disabled;               /* GPURTC_CACHE_DISABLE */
    bool shared;                 /* GPURTC_CACHE_SHARED */
    bool remote_read_only;       /* GPURTC_REMOTE_READ_ONLY */
    const char *remote_tls_ca;   /* GPURTC_REMOTE_TLS_CA */
    const char *remote_tls_cert; /* GPURTC_REMOTE_TLS_CERT */
    const char *remote_tls_key;  /* GPURTC_REMOTE_TLS_KEY */
} gpurtc_cache_desc;

/* Replaces the settings of any earlier call, for the whole process. */
GPURTC_API gpurtc_status gpurtc_cache_configure(const gpurtc_cache_desc *desc,
                                                gpurtc_error **error);

/* Read "500M" or "1.5 GiB", and "90s", "12h" or "30d", as the environment variables do. */
GPURTC_API bool gpurtc_cache_parse_size(const char *text, uint64_t *bytes);
GPURTC_API bool gpurtc_cache_parse_duration(const char *text, uint64_t *seconds);
/* Turns a list such as "8.0;hopper" into "sm_80,sm_90". Release `*names` with free(). */
GPURTC_API gpurtc_status gpurtc_cache_parse_targets(const char *text, char **names,
                                                    gpurtc_error **error);

/* What this process has done. Set `size` before the call. */
typedef struct gpurtc_cache_counts {
    size_t size;
    uint64_t hits; /* compile units that were found ready, in any tier */
    uint64_t misses;
    uint64_t remote_hits;
    uint64_t stored;
    uint64_t failed_writes;
    uint64_t damaged;
    uint64_t evicted;
} gpurtc_cache_counts;

GPURTC_API gpurtc_status gpurtc_cache_get_counts(gpurtc_cache_counts *counts, gpurtc_error **error);

/* ---- Entries: one compile unit, built for one target by one compiler ---- */

typedef enum gpurtc_entry_state {
    GPURTC_ENTRY_SOUND = 0,
    GPURTC_ENTRY_DAMAGED = 1,
    GPURTC_ENTRY_NEWER = 2,     /* written by a newer release, and left alone */
    GPURTC_ENTRY_UNREADABLE = 3 /* the file system failed, so nothing is known of it */
} gpurtc_entry_state;

typedef struct gpurtc_entry_kernel {
    size_t size;
    const char *name;
    const char *symbol;
    uint32_t registers; /* these three are 0 where the compiler does not say */
    uint32_t spill_bytes;
    uint32_t shared_bytes;
} gpurtc_entry_kernel;

/* One of the things that the code was built from. */
typedef struct gpurtc_entry_input {
    size_t size;
    const char *kind;  /* "option", "constant", "launch bounds", "instance", "file", "fact" */
    const char *name;  /* the whole option, the constant, the kernel, the expression, the file */
    const char *value; /* a file's is its checksum; "" for an option or an instance */
} gpurtc_entry_input;

/* What only a learned variant has. Its facts are its entry's inputs: each has a place as its name,
 * and as its value what must hold there. No text is NULL. */
typedef struct gpurtc_entry_learned {
    size_t size;
    const char *device; /* the model that it runs on */
    const char *folded; /* "3 values, block 256, grid, alignment" */
    double gain;        /* the original's time over its own, in replays */
    double tolerance;   /* that its learning run was given */
    bool is_exact;      /* it wrote the same bytes; else it needed the tolerance */
} gpurtc_entry_learned;

/* No text is NULL. */
typedef struct gpurtc_entry {
    size_t size;
    gpurtc_entry_state state;
    bool read_only;   /* it is not in the cache folder */
    const char *key;  /* hexadecimal; "" where verify cannot use a whole tier */
    const char *path; /* its file, or the archive that holds it; "" if it is only in memory */
    uint64_t bytes;   /* as stored */
    int64_t used;     /* seconds since 1970, to within an hour; 0 if unknown */

    /* The rest is empty unless the entry is sound. */
    const char *name; /* the bundle's */
    const char *target;
    const char *compiler; /* "NVRTC 13.0" */
    const char *math;     /* "fast", "default" or "strict" */
    const char *mode;     /* "perkernel", "onefile" or "rdc" */
    const char *log;
    int64_t created;
    uint64_t compile_milliseconds;
    const gpurtc_entry_kernel *const *kernels;
    size_t kernel_count;
    const gpurtc_entry_input *const *inputs;
    size_t input_count;
    const char *format; /* "fatbin", "cubin", "ptx", "hsaco", "opencl"; or "signature" */
    const void *code;   /* as the driver gets it */
    size_t code_size;
    const char
        *form; /* what it was compiled from: "source", "ir" or "preprocessed"; or "learned" */
    const gpurtc_entry_learned *learned; /* NULL unless it is one; then `math` and `mode` are "" */
} gpurtc_entry;

typedef void gpurtc_entry_callback(void *user, const gpurtc_entry *entry);
typedef bool gpurtc_entry_filter(void *user, const gpurtc_entry *entry);

/* Visits the entries of every tier but the remote one, in no order, one in memory at a time. */
GPURTC_API gpurtc_status gpurtc_cache_list(gpurtc_entry_callback *visit, void *user,
                                           gpurtc_error **error);
/* Visits the one sound entry whose key starts with `key`, or fails. */
GPURTC_API gpurtc_status gpurtc_cache_find(const char *key, gpurtc_entry_callback *visit,
                                           void *user, gpurtc_error **error);
/* The code of one entry, or of several CUDA entries that differ in their target as one fatbin.
 * Keys may be shortened. Release `*code` with free(). */
GPURTC_API gpurtc_status gpurtc_cache_extract(const char *const *keys, size_t key_count,
                                              void **code, size_t *size, gpurtc_error **error);

/* ---- Warming, and why a request misses ---- */

typedef enum gpurtc_outcome {
    GPURTC_OUTCOME_CACHED = 0,
    GPURTC_OUTCOME_COMPILED = 1,
    GPURTC_OUTCOME_FAILED = 2,
    GPURTC_OUTCOME_MISSING = 3 /* only from gpurtc_cache_explain */
} gpurtc_outcome;

/* One way in which a request differs from the entry that is most like it. */
typedef struct gpurtc_difference {
    size_t size;
    const char *kind;   /* "file", "option", "constant", "target", "math mode", "compiler"... */
    const char *name;   /* of the file, option or constant; else "" */
    const char *wanted; /* the request's value; NULL if it has no such thing */
    const char *found;  /* the entry's, likewise */
    const char *text;   /* all of that, for a person */
} gpurtc_difference;

/* What became of one compile unit for one target. */
typedef struct gpurtc_cache_result {
    size_t size;
    gpurtc_outcome outcome;
    const char *name; /* the bundle's */
    const char *target;
    const char *const *kernels;
    size_t kernel_count;
    const gpurtc_error *error; /* if FAILED */
    const gpurtc_entry *entry; /* if CACHED or COMPILED; if MISSING the nearest, or NULL */
    const gpurtc_difference *const *differences; /* if MISSING */
    size_t difference_count;
} gpurtc_cache_result;

/* What warming did with a learned variant. */
typedef enum gpurtc_transfer {
    GPURTC_TRANSFER_NONE = 0,
    GPURTC_TRANSFER_FETCHED = 1, /* only the server had it */
    GPURTC_TRANSFER_SENT = 2     /* the server lacked it */
} gpurtc_transfer;

/* Give `bundle` or `path`. The callbacks may be NULL. */
typedef struct gpurtc_warm_desc {
    size_t size;
    const gpurtc_bundle *bundle;
    const char *path; /* a bundle's file, a program or library with bundles in it, or a recording */
    const char *name; /* of the bundles there, only those with this name */
    /* As the application will load it. Of several bundles, each takes the constants and instances
     * that it declares. A recording brings its own. */
    const gpurtc_program_desc *program;
    /* Default: GPURTC_ARCH, else the program's or the recording's, else "auto": the devices that
     * are present, else (with a warning) the bundle's default targets, else "all". */
    const char *targets;
    gpurtc_backend backend; /* that "auto" and "all" mean; default: GPURTC_BACKEND, else any */
    /* Asked about each bundle, for a program to take the place of `program`; NULL keeps that. */
    const gpurtc_program_desc *(*program_for)(void *user, const gpurtc_bundle *bundle);
    void (*on_result)(void *user, const gpurtc_cache_result *result);
    /* Counts from zero the units of one bundle, or of all the objects from gpurtc-cc. */
    gpurtc_progress_callback *progress;
    void *user;
    /* Each learned variant of the bundles, whatever its target. Only from gpurtc_cache_warm. */
    void (*on_variant)(void *user, const gpurtc_entry *variant, gpurtc_transfer transfer);
} gpurtc_warm_desc;

/* Compiles and stores what is missing, in parallel; CUDA and HIP need no GPU or driver. A unit that
 * fails does not stop the others, but makes the call fail at the end. The bundles' learned variants
 * are fetched from the server, and sent to it. */
GPURTC_API gpurtc_status gpurtc_cache_warm(const gpurtc_warm_desc *desc, gpurtc_error **error);
/* Looks the same requests up without compiling. A miss is a result, and no failure. */
GPURTC_API gpurtc_status gpurtc_cache_explain(const gpurtc_warm_desc *desc, gpurtc_error **error);

/* ---- What a file holds ---- */

/* One form in which a bundle has its kernels. No text is NULL. */
typedef struct gpurtc_bundle_form {
    size_t size;
    const char *form; /* "source", "ir" or "preprocessed" */
    gpurtc_backend backend;
    const char *target; /* the listed target that it was made for; "" for the source */
    const char *maker;  /* "nvcc 13.0"; "" for the source */
} gpurtc_bundle_form;

/* No text is NULL. */
typedef struct gpurtc_bundle_summary {
    size_t size;
    const char *name;
    uint64_t bytes;
    uint64_t precompiled_bytes; /* of those, the cache entries that it carries */
    const char *mode;           /* "perkernel", "onefile" or "rdc" */
    const gpurtc_bundle_form *const *forms;
    size_t form_count;
    const char *const *kernels; /* demangled */
    size_t kernel_count;

    /* The rest is about a bundle that gpurtc-cc put in an object. If that has no form, the object
     * was passed through or has no device code. */
    bool is_object;
    const char *own_targets;    /* of the object's own machine code: "sm_80,sm_90" */
    const char *passed_through; /* the reason, or "" */
} gpurtc_bundle_summary;

/* Visits the bundles of a bundle's file, a program, a library or an object file, in their order
 * there. Fails if it has none. */
GPURTC_API gpurtc_status gpurtc_cache_inspect(const char *path,
                                              void (*visit)(void *user,
                                                            const gpurtc_bundle_summary *bundle),
                                              void *user, gpurtc_error **error);

/* ---- Learning ---- */

/* No text is NULL. */
typedef struct gpurtc_learned_variant {
    size_t size;
    const char *key;
    const char *folded; /* "3 values, block 256, grid, alignment" */
    double gain;        /* the original's time over its own, in replays */
    bool is_exact;      /* it wrote the same bytes; else it needed the tolerance */
    bool is_new;        /* else an earlier run learned it */
} gpurtc_learned_variant;

/* No text is NULL. */
typedef struct gpurtc_learned_kernel {
    size_t size;
    const char *name;   /* demangled */
    const char *device; /* its model */
    uint64_t launches;
    double seconds; /* of all of them, estimated from those that were timed */
    double share;   /* of all the watched kernels' time, from 0 to 1 */
    double gain;    /* over all its launches */
    const gpurtc_learned_variant *const *variants;
    size_t variant_count;
    const char *reason; /* why some or all of its launches got no variant, or "" */
} gpurtc_learned_kernel;

/* The callbacks may be NULL. */
typedef struct gpurtc_learn_desc {
    size_t size;
    const char *folder; /* that GPURTC_WATCH named for a run which has ended */
    double seconds;     /* the budget; default: GPURTC_LEARN_BUDGET */
    double tolerance;   /* how far a float may differ, relative to its size; default: not at all */
    void (*on_kernel)(void *user, const gpurtc_learned_kernel *kernel); /* the longest first */
    gpurtc_progress_callback *progress;                                 /* counts kernels */
    void *user;
} gpurtc_learn_desc;

/* Tries variants of the watched kernels in a worker process, on a GPU of the same model, and stores
 * the winners. Fails with GPURTC_ERROR_NOT_FOUND if the run launched nothing that could be seen. It
 * also fails if this machine has no such GPU, or may not compile. */
GPURTC_API gpurtc_status gpurtc_cache_learn(const gpurtc_learn_desc *desc, gpurtc_error **error);

/* ---- Upkeep ---- */

/* What a call found and did. Set `size` before the call, or pass NULL. */
typedef struct gpurtc_cache_report {
    size_t size;
    uint64_t entries; /* found sound by verify, kept by prune, or in the archive */
    uint64_t bytes;   /* kept by prune, or of the exported archive */
    uint64_t added;
    uint64_t removed;
    uint64_t removed_bytes;
    uint64_t damaged;
    uint64_t newer;
    uint64_t unreadable;
    uint64_t leftovers;        /* files of writers that were killed, now removed */
    uint64_t tuning_results;   /* in the archive */
    uint64_t learned_variants; /* spared by prune and clear, or out of the reach of forget */
} gpurtc_cache_report;

/* Reads every entry, and visits (unless `visit` is NULL) those that are not sound. Damage is not a
 * failure. `repair` removes the cache folder's damaged entries, which are then compiled again. */
GPURTC_API gpurtc_status gpurtc_cache_verify(bool repair, gpurtc_entry_callback *visit, void *user,
                                             gpurtc_cache_report *report, gpurtc_error **error);

typedef struct gpurtc_prune_desc {
    size_t size;
    uint64_t max_bytes;  /* the least recently used go first; default: the cache's limit */
    uint64_t older_than; /* seconds since the last use; default: any age stays */
    bool dry_run;
    gpurtc_entry_callback *on_removal;
    void *user;
} gpurtc_prune_desc;

/* Both remove only the cache folder's own files. Tuning results and learned variants stay, unless
 * `tuning_results` asks for both. */
GPURTC_API gpurtc_status gpurtc_cache_prune(const gpurtc_prune_desc *desc,
                                            gpurtc_cache_report *report, gpurtc_error **error);
GPURTC_API gpurtc_status gpurtc_cache_clear(bool tuning_results, gpurtc_cache_report *report,
                                            gpurtc_error **error);

/* With neither keys nor a path, it is about every variant in the local tiers. */
typedef struct gpurtc_forget_desc {
    size_t size;
    const char *const *keys; /* each may be shortened */
    size_t key_count;
    const char *path; /* as for warming: its bundles' variants, and those only the server has too */
    gpurtc_entry_filter *wanted; /* of all those; NULL takes each */
    bool dry_run;
    gpurtc_entry_callback *on_removal;
    void *user;
} gpurtc_forget_desc;

/* Removes learned variants from the cache folder, and from the server unless that is set to be
 * read-only. If the server fails, the call does, and may be repeated. A read-only tier keeps its
 * own, which the report counts. A process that has loaded a variant goes on using it. */
GPURTC_API gpurtc_status gpurtc_cache_forget(const gpurtc_forget_desc *desc,
                                             gpurtc_cache_report *report, gpurtc_error **error);

/* ---- Archives: for another machine, a read-only tier, or a broadcast over MPI ---- */

/* Packs the sound entries that `wanted` accepts (NULL: all) and the tuning results. Release
 * `*archive` with free(). */
GPURTC_API gpurtc_status gpurtc_cache_export(gpurtc_entry_filter *wanted, void *user,
                                             void **archive, size_t *size,
                                             gpurtc_cache_report *report, gpurtc_error **error);
/* Adds an archive to the cache folder: all of it or, if it is damaged or cut off, nothing. */
GPURTC_API gpurtc_status gpurtc_cache_import(const void *archive, size_t size,
                                             gpurtc_cache_report *report, gpurtc_error **error);
GPURTC_API gpurtc_status gpurtc_cache_import_file(const char *path, gpurtc_cache_report *report,
                                                  gpurtc_error **error);
/* Makes a copy of the archive this process's first tier. Nothing is written to disk. */
GPURTC_API gpurtc_status gpurtc_cache_attach(const void *archive, size_t size,
                                             gpurtc_error **error);

/* ---- Diagnosis. No secret appears in any of it. ---- */

typedef struct gpurtc_setting {
    size_t size;
    const char *name;    /* the environment variable's */
    const char *value;   /* in effect; some defaults are given in words */
    const char *origin;  /* "default", "environment", "program", or the variable it follows from */
    const char *problem; /* with the environment's value; NULL if there is none */
} gpurtc_setting;

/* Visits each of the library's settings. */
GPURTC_API void gpurtc_list_settings(void (*visit)(void *user, const gpurtc_setting *setting),
                                     void *user);

typedef enum gpurtc_verdict {
    GPURTC_VERDICT_OK = 0,
    GPURTC_VERDICT_ABSENT = 1,  /* not there, and nothing on this machine needs it */
    GPURTC_VERDICT_WARNING = 2, /* jobs run, but not as well as they could */
    GPURTC_VERDICT_PROBLEM = 3
} gpurtc_verdict;

/* No text is NULL. */
typedef struct gpurtc_finding {
    size_t size;
    gpurtc_verdict verdict;
    const char *section; /* "library", a back end's name, "choice" or "cache" */
    const char *subject; /* "compiler", "device 0"... */
    const char *text;
    const char *remedy;
} gpurtc_finding;

/* Examines the settings, each back end's libraries and devices, and the cache's tiers, and compiles
 * and runs a small kernel on every device. Returns the worst verdict. */
GPURTC_API gpurtc_verdict gpurtc_doctor(void (*visit)(void *user, const gpurtc_finding *finding),
                                        void *user);

#ifdef __cplusplus
}
#endif

#endif
