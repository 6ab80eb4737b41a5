/* A stand-in for the CUDA driver, for machines without the GPU or the version that a test needs.
 *
 * It checks what a driver checks (the current context, whose a handle is, the rules of stream
 * capture, launch limits, whether code suits the GPU and the driver), keeps device memory on the
 * host, and runs no device code. A program that links it gets it in place of libcuda.so.1; any
 * other finds it through LD_LIBRARY_PATH and is set up by these variables:
 *
 *     STANDIN_GPUS     one architecture for each device: "90,86" (default "90"; "none")
 *     STANDIN_DRIVER   the CUDA version, as 1000 * major + 10 * minor (default 13000)
 *     STANDIN_LAUNCHES a file that gains a line for each kernel that runs: "SYMBOL MAX_THREADS" */
#ifndef GPURTC_TESTS_STANDIN_H
#define GPURTC_TESTS_STANDIN_H

#include <stdbool.h>
#include <stddef.h>

enum {
    STANDIN_DEVICE_LIMIT = 8,
    STANDIN_PARAMETER_BYTES = 4096,
    STANDIN_MEMORY_BYTES = 1 << 30,
    STANDIN_MULTIPROCESSORS = 4,
    STANDIN_BLOCKS_AT_ONCE = 2, /* on one multiprocessor */
    STANDIN_DEFAULT_SHARED = 48 << 10,
    STANDIN_MAX_SHARED = 100 << 10
};

struct standin_launch {
    const char *symbol;
    int device;
    unsigned grid[3], block[3], shared_bytes;
    bool is_cooperative;
    unsigned cluster[3], preferred_cluster[3]; /* zeros for none */
    int priority;
    bool overlaps_previous;
    unsigned other_attributes; /* a bit for each id */
    int max_threads;           /* of the kernel, which tells two builds of it apart */
    /* Laid out as the kernel gets them, which is as a struct of them. Zeros for PTX. */
    _Alignas(max_align_t) char parameters[STANDIN_PARAMETER_BYTES];
};

struct standin {
    /* Set these three before the library's first call. */
    int version;
    int device_count;
    int architectures[STANDIN_DEVICE_LIMIT];

    bool is_busy[STANDIN_DEVICE_LIMIT]; /* another process has the device to itself */
    const char *failing_call;           /* this function returns `failure` */
    unsigned failure;
    /* Called where a kernel would run: at a launch, or when a graph that has it is launched. */
    void (*run)(const struct standin_launch *launch);
    double (*milliseconds)(void); /* for events, in place of the host's clock */
    /* Called with the code of each module, before the stand-in reads it. */
    void (*inspect)(const void *image);

    _Atomic long calls;
    _Atomic long launches;
    _Atomic long module_loads;
    _Atomic long graph_updates;
    _Atomic long shared_limit_changes;
    _Atomic long live_objects; /* contexts, modules, allocations, streams, events and graphs */
    _Atomic int loaded_architecture; /* of the latest module */
    _Atomic bool loaded_ptx;
};

struct standin *standin(void);

#endif
