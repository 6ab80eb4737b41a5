/* libgpurtc: compile GPU kernels at run time for the device at hand, cache them, launch them.
 *
 * Errors. A call that can fail returns GPURTC_OK (zero) or a status. If its last argument is not
 * NULL, a failure also stores an error object there, which the caller destroys; success leaves it
 * untouched. After a failure no handle has been created.
 *
 * Descriptors begin with their `size`, which must be set; every other field reads zero as its
 * default, and a NULL descriptor is all defaults. Nothing that a descriptor points to is needed
 * after the call, unless the field says so.
 *
 * Lifetimes. Every `destroy` accepts NULL. A device may be destroyed before the objects made on it,
 * which keep it alive, but only after its pinned memory is freed. A program must outlive its
 * launches. The programs and buffers that a graph uses must outlive the graph.
 *
 * Threads. Every object but a stream may be used from several threads at once. No call changes the
 * calling thread's current CUDA or HIP context. In the child of a fork, and after cudaDeviceReset,
 * a device and the objects made on it can only be destroyed. */
#ifndef GPURTC_GPURTC_H
#define GPURTC_GPURTC_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define GPURTC_VERSION_MAJOR 1
#define GPURTC_VERSION_MINOR 0
#define GPURTC_VERSION_PATCH 0

#define GPURTC_API __attribute__((visibility("default")))

/* A pointer to a descriptor that lasts to the end of the enclosing block (C only):
 * GPURTC_DESC(gpurtc_launch, .items = {n}, .stream = stream). */
#define GPURTC_DESC(type, ...) (&(const type){.size = sizeof(type), __VA_ARGS__})

#ifdef __cplusplus
/* A descriptor, or a struct to be filled, with its size set and all else zero. */
template <typename Desc> inline Desc gpurtc_desc()
{
    Desc desc = Desc();
    desc.size = sizeof desc;
    return desc;
}

extern "C" {
#endif

typedef struct gpurtc_error gpurtc_error;
typedef struct gpurtc_device gpurtc_device;
typedef struct gpurtc_buffer gpurtc_buffer;
typedef struct gpurtc_stream gpurtc_stream;
typedef struct gpurtc_event gpurtc_event;
typedef struct gpurtc_graph gpurtc_graph;
typedef struct gpurtc_program gpurtc_program;
typedef struct gpurtc_kernel gpurtc_kernel;

/* The version of the library that is running, such as "1.0.0". */
GPURTC_API const char *gpurtc_version(void);

/* ---- Errors and the log ---- */

typedef enum gpurtc_status {
    GPURTC_OK = 0,
    GPURTC_ERROR_ARGUMENT = 1,    /* a bad argument, option or environment variable */
    GPURTC_ERROR_MEMORY = 2,      /* host or device memory ran out */
    GPURTC_ERROR_NOT_FOUND = 3,   /* no such file, kernel, variable or entry */
    GPURTC_ERROR_NO_DEVICE = 4,   /* no device, or not the one asked for */
    GPURTC_ERROR_NO_COMPILER = 5, /* nothing is cached, and compiling is impossible or forbidden */
    GPURTC_ERROR_COMPILE = 6,     /* the compiler refused the source, crashed or ran out of time */
    GPURTC_ERROR_TARGET = 7,      /* an unknown target, or one that cannot be built or run here */
    GPURTC_ERROR_DEVICE = 8,      /* the driver reported a failure */
    GPURTC_ERROR_FORMAT = 9,      /* damaged data, or data from a newer release */
    GPURTC_ERROR_IO = 10,         /* a file or process could not be used */
    GPURTC_ERROR_LIMIT = 11,      /* past a stated limit of the library or the device */
    GPURTC_ERROR_UNSUPPORTED = 12 /* this back end or device lacks the feature */
} gpurtc_status;

/* Texts belong to the error and are never NULL. A NULL error reads as GPURTC_OK and "". */
GPURTC_API gpurtc_status gpurtc_error_status(const gpurtc_error *error);
/* The cause and the remedy together: what to show a person. */
GPURTC_API const char *gpurtc_error_message(const gpurtc_error *error);
GPURTC_API const char *gpurtc_error_cause(const gpurtc_error *error);
GPURTC_API const char *gpurtc_error_remedy(const gpurtc_error *error);
/* All that the compiler or driver printed. */
GPURTC_API const char *gpurtc_error_log(const gpurtc_error *error);
GPURTC_API void gpurtc_error_destroy(gpurtc_error *error);

/* For code built on the library, such as a callback: stores a new error in `*error` (unless
 * `error` is NULL) and returns `status`. `remedy` may be NULL. */
GPURTC_API gpurtc_status gpurtc_error_set(gpurtc_error **error, gpurtc_status status,
                                          const char *remedy, const char *cause_format, ...)
    __attribute__((format(printf, 4, 5)));

typedef enum gpurtc_log_level {
    GPURTC_LOG_ERROR = 1,
    GPURTC_LOG_WARNING = 2,
    GPURTC_LOG_INFO = 3,
    GPURTC_LOG_DEBUG = 4
} gpurtc_log_level;

typedef void gpurtc_log_callback(void *user, gpurtc_log_level level, const char *message);

/* Sends the messages that GPURTC_LOG lets through (by default warnings, each once) to `callback`
 * instead of stderr; NULL undoes that. It is called from any thread, one call at a time, and must
 * not call the library. */
GPURTC_API void gpurtc_log_set_callback(gpurtc_log_callback *callback, void *user);

/* ---- Devices ---- */

typedef enum gpurtc_backend {
    GPURTC_BACKEND_ANY = 0,
    GPURTC_BACKEND_CUDA = 1,
    GPURTC_BACKEND_HIP = 2,
    GPURTC_BACKEND_OPENCL = 3
} gpurtc_backend;

/* "cuda", "hip", "opencl" or "any". */
GPURTC_API const char *gpurtc_backend_name(gpurtc_backend backend);

typedef enum gpurtc_device_choice {
    GPURTC_DEVICE_BEST = 0,    /* GPURTC_DEVICE, else the first; GPUs come before CPUs */
    GPURTC_DEVICE_INDEX = 1,   /* number `index` among the back end's visible devices */
    GPURTC_DEVICE_CURRENT = 2, /* the calling thread's CUDA context or HIP device (cudart's too) */
    GPURTC_DEVICE_CONTEXT = 3  /* `context`, a CUcontext or cl_context; needs `backend` */
} gpurtc_device_choice;

typedef struct gpurtc_device_desc {
    size_t size;
    gpurtc_backend backend; /* default: GPURTC_BACKEND, else CUDA, HIP, then OpenCL */
    gpurtc_device_choice choice;
    size_t index;
    void *context; /* stays the application's, and must outlive the device */
} gpurtc_device_desc;

/* Belongs to its device. Later releases add fields at the end. */
typedef struct gpurtc_device_info {
    size_t size;
    gpurtc_backend backend;
    uint32_t index;
    const char *name;   /* "NVIDIA H100 80GB HBM3" */
    const char *target; /* the device's own: "sm_90", "gfx90a:sramecc+:xnack-", "opencl" */
    const char *driver; /* its version */
    uint64_t memory_bytes;
    uint32_t multiprocessors;
    uint32_t wavefront_size;
    uint32_t max_block_threads;
    uint32_t max_shared_bytes; /* for one block, static and dynamic together */
    bool is_gpu;
    bool has_cooperative_launch;
} gpurtc_device_info;

/* How many devices a back end has, 0 if it is absent; for ANY, the one that would be chosen. */
GPURTC_API size_t gpurtc_device_count(gpurtc_backend backend);
/* On CUDA the device uses the primary context, as cudart does, unless it adopts another. */
GPURTC_API gpurtc_status gpurtc_device_open(const gpurtc_device_desc *desc, gpurtc_device **device,
                                            gpurtc_error **error);
/* Takes one more reference, which needs its own gpurtc_device_destroy. Returns `device`. */
GPURTC_API gpurtc_device *gpurtc_device_retain(gpurtc_device *device);
GPURTC_API void gpurtc_device_destroy(gpurtc_device *device);
GPURTC_API const gpurtc_device_info *gpurtc_device_get_info(const gpurtc_device *device);
/* Waits for all the work on the device, in every stream. */
GPURTC_API gpurtc_status gpurtc_device_wait(gpurtc_device *device, gpurtc_error **error);
/* The CUcontext or cl_context; NULL on HIP, where the info's `index` names the device. */
GPURTC_API void *gpurtc_device_native(const gpurtc_device *device);

/* ---- Streams, events and graphs ----
 * Wherever a stream is taken, NULL is the device's default stream. */

GPURTC_API gpurtc_status gpurtc_stream_create(gpurtc_device *device, gpurtc_stream **stream,
                                              gpurtc_error **error);
/* Wraps a CUstream, cudaStream_t, hipStream_t or cl_command_queue, which stays the caller's. */
GPURTC_API gpurtc_status gpurtc_stream_adopt(gpurtc_device *device, void *native,
                                             gpurtc_stream **stream, gpurtc_error **error);
GPURTC_API void gpurtc_stream_destroy(gpurtc_stream *stream);
/* Waits for the work queued so far. `stream` may not be NULL: see gpurtc_device_wait. */
GPURTC_API gpurtc_status gpurtc_stream_wait(gpurtc_stream *stream, gpurtc_error **error);
GPURTC_API void *gpurtc_stream_native(const gpurtc_stream *stream);

GPURTC_API gpurtc_status gpurtc_event_create(gpurtc_device *device, gpurtc_event **event,
                                             gpurtc_error **error);
GPURTC_API void gpurtc_event_destroy(gpurtc_event *event);
/* Marks the point that `stream` has been queued up to, replacing any earlier mark. */
GPURTC_API gpurtc_status gpurtc_event_record(gpurtc_event *event, gpurtc_stream *stream,
                                             gpurtc_error **error);
/* Blocks the caller until the mark is reached. An event that was never recorded is reached. */
GPURTC_API gpurtc_status gpurtc_event_wait(gpurtc_event *event, gpurtc_error **error);
GPURTC_API gpurtc_status gpurtc_event_query(gpurtc_event *event, bool *reached,
                                            gpurtc_error **error);
/* Makes the later work of `stream` wait for the mark; the caller does not wait. */
GPURTC_API gpurtc_status gpurtc_stream_follow(gpurtc_stream *stream, gpurtc_event *event,
                                              gpurtc_error **error);
/* Waits for `end`, then gives the device's time between the two marks. */
GPURTC_API gpurtc_status gpurtc_event_elapsed(gpurtc_event *start, gpurtc_event *end,
                                              double *milliseconds, gpurtc_error **error);
GPURTC_API void *gpurtc_event_native(const gpurtc_event *event);

/* Between begin and end, the launches, copies and fills given to `stream` (not NULL) are recorded
 * instead of run. Argument values are copied; the programs, buffers and host memory involved must
 * outlive the graph. End stops the recording even when it fails. */
GPURTC_API gpurtc_status gpurtc_graph_begin(gpurtc_stream *stream, gpurtc_error **error);
GPURTC_API gpurtc_status gpurtc_graph_end(gpurtc_stream *stream, gpurtc_graph **graph,
                                          gpurtc_error **error);
/* Ends a recording by making `graph` do that from its next launch on. CUDA patches the graph in
 * place if only arguments, shapes and addresses differ; else it is built anew. A failure leaves the
 * graph as it was. On HIP its earlier launches must have finished. */
GPURTC_API gpurtc_status gpurtc_graph_update(gpurtc_stream *stream, gpurtc_graph *graph,
                                             gpurtc_error **error);
/* Queues the whole recording: one CUDA or HIP graph launch, a plain loop on OpenCL. */
GPURTC_API gpurtc_status gpurtc_graph_launch(gpurtc_graph *graph, gpurtc_stream *stream,
                                             gpurtc_error **error);
GPURTC_API void gpurtc_graph_destroy(gpurtc_graph *graph);

/* ---- Memory ---- */

/* Allocates `size` bytes on the device and, unless `contents` is NULL, fills them from it. */
GPURTC_API gpurtc_status gpurtc_buffer_create(gpurtc_device *device, size_t size,
                                              const void *contents, gpurtc_buffer **buffer,
                                              gpurtc_error **error);
/* Wraps a device pointer (from cudaMalloc, hipMalloc...) or a cl_mem, which stays the caller's.
 * Launches on CUDA and HIP take such pointers as they are; only copies need a buffer. */
GPURTC_API gpurtc_status gpurtc_buffer_adopt(gpurtc_device *device, void *native, size_t size,
                                             gpurtc_buffer **buffer, gpurtc_error **error);
GPURTC_API void gpurtc_buffer_destroy(gpurtc_buffer *buffer);
/* What a kernel's pointer parameter takes; the host must not read through it. On OpenCL it stands
 * for the buffer: an offset added to it must be a multiple of the device's alignment (commonly 128
 * bytes), and it cannot be passed inside a struct. */
GPURTC_API void *gpurtc_buffer_address(const gpurtc_buffer *buffer);
GPURTC_API size_t gpurtc_buffer_size(const gpurtc_buffer *buffer);
/* The device pointer, or the cl_mem. */
GPURTC_API void *gpurtc_buffer_native(const gpurtc_buffer *buffer);

/* Offsets and sizes are in bytes, and are checked. With a NULL stream a write or read follows the
 * default stream's earlier work and is done on return. With a stream it is queued, and `host` must
 * be left alone until the stream has got that far. */
GPURTC_API gpurtc_status gpurtc_buffer_write(gpurtc_buffer *buffer, size_t offset, const void *host,
                                             size_t size, gpurtc_stream *stream,
                                             gpurtc_error **error);
GPURTC_API gpurtc_status gpurtc_buffer_read(gpurtc_buffer *buffer, size_t offset, void *host,
                                            size_t size, gpurtc_stream *stream,
                                            gpurtc_error **error);
GPURTC_API gpurtc_status gpurtc_buffer_copy(gpurtc_buffer *to, size_t to_offset,
                                            gpurtc_buffer *from, size_t from_offset, size_t size,
                                            gpurtc_stream *stream, gpurtc_error **error);
GPURTC_API gpurtc_status gpurtc_buffer_fill(gpurtc_buffer *buffer, size_t offset, uint8_t byte,
                                            size_t size, gpurtc_stream *stream,
                                            gpurtc_error **error);

/* Host memory that the device copies at full speed, overlapped with kernels. Free it with the
 * same device, before that is destroyed. */
GPURTC_API gpurtc_status gpurtc_pinned_allocate(gpurtc_device *device, size_t size, void **host,
                                                gpurtc_error **error);
GPURTC_API void gpurtc_pinned_free(gpurtc_device *device, void *host);

/* ---- Bundles: sources with their compile commands ---- */

/* gpurtc-embed defines one, NAME_bundle. For bytes from elsewhere set `data` and `size`, leave
 * `owner` NULL, and keep the bytes for as long as a program made from them lives. */
typedef struct gpurtc_bundle {
    const void *data;
    size_t size; /* of the data */
    void *owner;
} gpurtc_bundle;

typedef enum gpurtc_math {
    GPURTC_MATH_UNSET = 0,   /* as the bundle says */
    GPURTC_MATH_DEFAULT = 1, /* the vendor's */
    GPURTC_MATH_FAST = 2,
    GPURTC_MATH_STRICT = 3 /* IEEE divide and square root, no contraction, denormals kept */
} gpurtc_math;

typedef enum gpurtc_mode {
    GPURTC_MODE_UNSET = 0,     /* as the bundle says */
    GPURTC_MODE_PERKERNEL = 1, /* each kernel that can stand alone is compiled alone, in parallel */
    GPURTC_MODE_ONEFILE = 2,   /* each source is compiled whole */
    GPURTC_MODE_RDC = 3        /* all the sources are linked together (CUDA) */
} gpurtc_mode;

/* A header given as text: `#include "name"` or <name> finds it. */
typedef struct gpurtc_header {
    const char *name;
    const char *text;
} gpurtc_header;

/* CUDA device code that was compiled elsewhere: PTX, a cubin, a fatbin, LTO-IR, or an object file
 * or archive from `nvcc -dc`. Its contents tell which. It is copied. */
typedef struct gpurtc_code {
    const char *path; /* the file to read; with `data`, only a name, and it may be NULL */
    const void *data;
    size_t size; /* of the data */
} gpurtc_code;

typedef struct gpurtc_source_desc {
    size_t size;
    /* The file to read: CUDA or HIP, OpenCL C (.cl), SPIR-V (.spv), or CUDA's prebuilt code (.ptx,
     * .cubin, .fatbin, .ltoir). With `text`, only a name. */
    const char *path;
    const char *text;
    const char *const *options; /* nvcc or hipcc flags, -I and -D among them */
    size_t option_count;
    const gpurtc_header *headers;
    size_t header_count;
    /* Linked to the source, in the rdc mode. With no `path` or `text` they are the whole program.
     */
    const gpurtc_code *links;
    size_t link_count;
} gpurtc_source_desc;

/* Bundles a file or a string now, reading every header that it includes. It is one compile unit,
 * and launches are checked against the compiled code. */
GPURTC_API gpurtc_status gpurtc_bundle_create(const gpurtc_source_desc *desc,
                                              gpurtc_bundle **bundle, gpurtc_error **error);
/* Reads a .gpurtc file that gpurtc-embed wrote. */
GPURTC_API gpurtc_status gpurtc_bundle_read(const char *path, gpurtc_bundle **bundle,
                                            gpurtc_error **error);
/* For the two above; it does nothing to others. Programs made from it keep what they need. */
GPURTC_API void gpurtc_bundle_destroy(gpurtc_bundle *bundle);

/* ---- Programs: a bundle compiled for a device ---- */

typedef enum gpurtc_type {
    GPURTC_TYPE_DECLARED = 0, /* the bytes of the type that the source declares, structs included */
    GPURTC_TYPE_TEXT = 1,     /* `size` characters: numbers, with commas between an array's */
    GPURTC_TYPE_BOOL = 2,
    GPURTC_TYPE_INT8 = 3,
    GPURTC_TYPE_UINT8 = 4,
    GPURTC_TYPE_INT16 = 5,
    GPURTC_TYPE_UINT16 = 6,
    GPURTC_TYPE_INT32 = 7,
    GPURTC_TYPE_UINT32 = 8,
    GPURTC_TYPE_INT64 = 9,
    GPURTC_TYPE_UINT64 = 10,
    GPURTC_TYPE_FLOAT = 11,
    GPURTC_TYPE_DOUBLE = 12
} gpurtc_type;

/* The value for a source's `GPURTC_CONSTANT(type, name);`, which the kernel sees bit for bit as a
 * compile-time constant. A type other than DECLARED is checked against the declaration, and is
 * needed only where a source given at run time declares a typedef of its own. */
typedef struct gpurtc_constant {
    const char *name;
    gpurtc_type type;
    const void *value;
    size_t size; /* in bytes; of all the elements, for an array */
} gpurtc_constant;

/* What differs for one kernel. Zero keeps the program's or the bundle's choice. */
typedef struct gpurtc_kernel_setting {
    const char *kernel;
    gpurtc_math math;
    uint32_t max_threads; /* launch bounds: threads in a block... */
    uint32_t min_blocks;  /* ...and blocks on a multiprocessor */
} gpurtc_kernel_setting;

typedef enum gpurtc_loading {
    GPURTC_LOAD_EAGER = 0, /* everything, before the call returns */
    GPURTC_LOAD_LAZY = 1,  /* each kernel when it is first asked for */
    GPURTC_LOAD_ASYNC = 2  /* everything, in the background; asking for a kernel waits */
} gpurtc_loading;

/* Called as compile units become ready, from a thread that is loading, one call at a time. `done`
 * only rises; each specialisation is counted on its own. It must not use the program. */
typedef void gpurtc_progress_callback(void *user, size_t done, size_t total);

typedef struct gpurtc_program_desc {
    size_t size;
    const char *targets; /* "sm_90", "8.0;9.0+PTX"...; default: the device's. GPURTC_ARCH wins */
    gpurtc_math math;    /* GPURTC_NO_FAST_MATH wins */
    gpurtc_mode mode;
    gpurtc_loading loading;
    const gpurtc_constant *constants;
    size_t constant_count;
    const char *const *options; /* after the bundle's; -D for `#if` */
    size_t option_count;
    const char *const *instances; /* template kernels to build with the rest: "k<float, 2>" */
    size_t instance_count;
    const gpurtc_kernel_setting *kernels;
    size_t kernel_count;
    gpurtc_progress_callback *progress;
    void *progress_user; /* must last as long as the program may load */
} gpurtc_program_desc;

/* Finds the bundle's code for the device in the cache, or compiles it, and loads it. */
GPURTC_API gpurtc_status gpurtc_program_load(gpurtc_device *device, const gpurtc_bundle *bundle,
                                             const gpurtc_program_desc *desc,
                                             gpurtc_program **program, gpurtc_error **error);
/* The same program with some constants changed. It belongs to the program that was loaded, and
 * asking again for the same values returns it at once. Only the units that can see a changed
 * constant are compiled again; the others, and their device variables, are shared. */
GPURTC_API gpurtc_status gpurtc_program_specialize(gpurtc_program *program,
                                                   const gpurtc_constant *constants, size_t count,
                                                   gpurtc_program **specialized,
                                                   gpurtc_error **error);
/* Returns once everything is loaded, with the outcome of an asynchronous or lazy load. */
GPURTC_API gpurtc_status gpurtc_program_wait(gpurtc_program *program, gpurtc_error **error);
/* Destroys a loaded program with its kernels and specialisations; does nothing to a
 * specialisation. Its launches must have finished. */
GPURTC_API void gpurtc_program_destroy(gpurtc_program *program);

/* Set `size` before the call. The texts belong to the program. */
typedef struct gpurtc_program_info {
    size_t size;
    const char *name;
    const char *target; /* the one chosen */
    const char *log;    /* the compiler's warnings, on a cache hit too */
    size_t units;       /* compile units in all */
    size_t compiled;    /* ...that this process compiled */
    size_t cached;      /* ...that were found ready */
} gpurtc_program_info;

GPURTC_API gpurtc_status gpurtc_program_get_info(gpurtc_program *program, gpurtc_program_info *info,
                                                 gpurtc_error **error);
/* The name of kernel number `index`, or NULL past the last. Templates are not listed, but the
 * descriptor's instances are. */
GPURTC_API const char *gpurtc_program_kernel_name(gpurtc_program *program, size_t index);
/* A kernel by name ("saxpy", "ns::step") or name expression ("sort<float, 4>"), compiled now if
 * need be; one of several overloads by its mangled symbol. It belongs to the program. */
GPURTC_API gpurtc_status gpurtc_program_kernel(gpurtc_program *program, const char *name,
                                               gpurtc_kernel **kernel, gpurtc_error **error);

/* Write or read a __device__ or __constant__ variable (CUDA and HIP), in the order of the default
 * stream. A write reaches every module that holds the variable, in the program and all its
 * specialisations, later ones too. One where the variable is smaller takes what fits. */
GPURTC_API gpurtc_status gpurtc_variable_write(gpurtc_program *program, const char *name,
                                               size_t offset, const void *host, size_t size,
                                               gpurtc_error **error);
GPURTC_API gpurtc_status gpurtc_variable_read(gpurtc_program *program, const char *name,
                                              size_t offset, void *host, size_t size,
                                              gpurtc_error **error);
/* The same, queued on a stream as gpurtc_buffer_write and gpurtc_buffer_read are. A module that
 * loads later starts with what `host` held during the call. */
GPURTC_API gpurtc_status gpurtc_variable_write_on(gpurtc_program *program, const char *name,
                                                  size_t offset, const void *host, size_t size,
                                                  gpurtc_stream *stream, gpurtc_error **error);
GPURTC_API gpurtc_status gpurtc_variable_read_on(gpurtc_program *program, const char *name,
                                                 size_t offset, void *host, size_t size,
                                                 gpurtc_stream *stream, gpurtc_error **error);

/* ---- Kernels and launches ---- */

/* What cuLaunchKernelEx adds to a launch. HIP and OpenCL refuse each of them by name. */
typedef struct gpurtc_attributes {
    size_t size;
    uint32_t cluster[3];           /* in blocks; sm_90 and newer. `items` gives whole clusters */
    uint32_t preferred_cluster[3]; /* a multiple of that, used where it fits; sm_100 and newer */
    int32_t priority;              /* as CUDA counts: -1 comes before 0. Default: the stream's */
    /* Programmatic dependent launch: the kernel may start before the stream's previous one has
     * ended, and calls cudaGridDependencySynchronize before it reads that one's results. */
    bool overlaps_previous;
    /* Up to 16 others, as an array of CUlaunchAttribute or cudaLaunchAttribute. It is written to
     * only where the driver gives a result. */
    void *native;
    size_t native_count;
} gpurtc_attributes;

/* Give `grid` or `items`. In each triple, a zero after the last dimension given counts as 1. A
 * launch over nothing (a first dimension of zero) does nothing and succeeds. */
typedef struct gpurtc_launch {
    size_t size;
    size_t items[3];     /* enough blocks to give each item a thread; the kernel checks its index */
    uint32_t grid[3];    /* in blocks */
    uint32_t block[3];   /* default: the kernel's fixed size or bounds, else by occupancy */
    size_t shared_bytes; /* dynamic shared memory; the kernel's limit is raised as needed */
    gpurtc_stream *stream;
    bool cooperative; /* all blocks run at once, so the kernel may synchronise the grid */
    const gpurtc_attributes *attributes;
} gpurtc_launch;

/* A launch over `items`; and what `<<<blocks, threads>>>` becomes. */
static inline gpurtc_launch gpurtc_launch_over(size_t items)
{
    gpurtc_launch launch = {sizeof launch, {items, 0, 0}, {0, 0, 0}, {0, 0, 0}, 0,
                            NULL,          false,         NULL};
    return launch;
}

static inline gpurtc_launch gpurtc_launch_grid(uint32_t blocks, uint32_t threads)
{
    gpurtc_launch launch = gpurtc_launch_over(0);
    launch.grid[0] = blocks;
    launch.block[0] = threads;
    return launch;
}

/* Where an argument's value is. For a pointer parameter the value is a device address. */
typedef struct gpurtc_argument {
    const void *value;
    size_t size;
} gpurtc_argument;

/* clang-format off */
#define GPURTC_ARGUMENT(variable) {&(variable), sizeof(variable)}
/* clang-format on */

/* Checks the arguments' count and sizes and the launch's shape, then queues the kernel. The
 * functions in a header from gpurtc-embed do this with the kernel's own parameter types. */
GPURTC_API gpurtc_status gpurtc_kernel_launch(gpurtc_kernel *kernel, const gpurtc_launch *launch,
                                              const gpurtc_argument *arguments, size_t count,
                                              gpurtc_error **error);

/* Set `size` before the call. The name belongs to the kernel. */
typedef struct gpurtc_kernel_info {
    size_t size;
    const char *name;
    const char *symbol; /* as mangled in the compiled code */
    uint32_t parameters;
    uint32_t registers;     /* of a thread; 0 where the back end does not say */
    uint32_t spill_bytes;   /* a thread's local memory: spills and stack */
    uint32_t shared_bytes;  /* static */
    uint32_t max_threads;   /* in a block */
    uint32_t block_threads; /* what a launch that names no block gets */
} gpurtc_kernel_info;

GPURTC_API gpurtc_status gpurtc_kernel_get_info(gpurtc_kernel *kernel, gpurtc_kernel_info *info,
                                                gpurtc_error **error);
/* How many blocks of this shape one multiprocessor runs at once. */
GPURTC_API gpurtc_status gpurtc_kernel_occupancy(gpurtc_kernel *kernel, uint32_t block_threads,
                                                 size_t shared_bytes, uint32_t *blocks,
                                                 gpurtc_error **error);
/* The CUfunction, hipFunction_t or cl_kernel. */
GPURTC_API void *gpurtc_kernel_native(const gpurtc_kernel *kernel);

/* ---- Tuning: the fastest launch bounds and constants for the device at hand ---- */

/* One run of one variant. It lasts for the callback. */
typedef struct gpurtc_trial gpurtc_trial;

/* Does the work once with `program`, from the same input each time, and gives the results to
 * gpurtc_trial_output. Launches should name `items` and no block. A failure rejects the variant.
 * The program and its kernels must not be used after the call. */
typedef gpurtc_status gpurtc_trial_callback(void *user, gpurtc_program *program,
                                            gpurtc_trial *trial, gpurtc_error **error);

/* Compares `size` bytes in host memory with the same output of the first, untuned run: FLOAT and
 * DOUBLE within the tolerance, any other type exactly. */
GPURTC_API void gpurtc_trial_output(gpurtc_trial *trial, gpurtc_type type, const void *host,
                                    size_t size);
/* Adds to the run's time; with no such call, the whole callback is timed. If the times name their
 * kernels (else NULL), all kernels are searched at once, and one that is never named is left alone.
 */
GPURTC_API void gpurtc_trial_time(gpurtc_trial *trial, const char *kernel, double milliseconds);

typedef struct gpurtc_bounds {
    uint32_t max_threads; /* in a block */
    uint32_t min_blocks;  /* on a multiprocessor; 0 leaves that to the compiler */
} gpurtc_bounds;

/* A GPURTC_CONSTANT and the values to try, beside the one that the program's descriptor gives. */
typedef struct gpurtc_tunable {
    const char *name;
    const int64_t *values;
    size_t count;
} gpurtc_tunable;

typedef struct gpurtc_tune_desc {
    size_t size;
    gpurtc_trial_callback *run; /* required */
    gpurtc_progress_callback *progress;
    void *user;                 /* for both, which are called on the caller's thread */
    const char *const *kernels; /* whose launch bounds are searched; default: all */
    size_t kernel_count;
    const gpurtc_bounds *bounds; /* to try; default: a range that suits the device */
    size_t bounds_count;
    const gpurtc_tunable *constants;
    size_t constant_count;
    double tolerance;  /* relative; default: none */
    uint32_t repeats;  /* timed runs of each variant; default 5 */
    bool keeps_bounds; /* search only the constants */
} gpurtc_tune_desc;

/* Later releases add fields at the end. */
typedef struct gpurtc_tuning {
    size_t size;
    double untuned_milliseconds, tuned_milliseconds;
    size_t variants; /* tried */
    size_t rejected; /* ...that failed to compile or run, or gave another output */
    const gpurtc_kernel_setting *kernels; /* the bounds now in force; 0 threads for none */
    size_t kernel_count;
    bool is_stored; /* false if the cache cannot be written */
} gpurtc_tuning;

/* Finds the fastest variant of a program that gives the untuned output, and keeps it in the cache.
 * gpurtc_program_load then uses it for this bundle and these options on this model of device, or
 * the untuned program where the variant cannot be had. `tuning` may be NULL. */
GPURTC_API gpurtc_status gpurtc_tune(gpurtc_device *device, const gpurtc_bundle *bundle,
                                     const gpurtc_program_desc *program,
                                     const gpurtc_tune_desc *desc, gpurtc_tuning **tuning,
                                     gpurtc_error **error);
GPURTC_API void gpurtc_tuning_destroy(gpurtc_tuning *tuning);

/* The value that tuning gave a constant when the program was loaded, else `untuned`: for host code
 * that depends on it, such as the size of a launch. */
GPURTC_API int64_t gpurtc_program_tuned_value(const gpurtc_program *program, const char *constant,
                                              int64_t untuned);

#ifdef __cplusplus
}
#endif

#endif
