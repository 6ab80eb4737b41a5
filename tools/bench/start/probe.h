/* What the probes share. A probe takes one measurement in a new process and prints it as JSON. */
#ifndef GPURTC_BENCH_PROBE_H
#define GPURTC_BENCH_PROBE_H

#include <cuda.h>
#include <stdbool.h>

enum {
    PROBE_THREADS = 128,
    PROBE_ITEMS = 512
};

/* The one that is launched from the tracking bundle. It takes (from, to, offset, count). */
#define PROBE_TRACKING_KERNEL "copy_hits"

/* PROBE_ITEMS floats on the device. */
extern CUdeviceptr probe_data;

/* Makes the device's context, which no figure includes. */
void probe_start(void);
double probe_milliseconds(void);
double probe_resident_megabytes(void);
/* These exit with a message: always, unless the call succeeded, unless the condition holds. */
_Noreturn void probe_fail(const char *what);
void probe_check(CUresult result);

static inline void probe_require(bool condition, const char *what)
{
    if (!condition)
        probe_fail(what);
}

#endif
