#include "probe.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

CUdeviceptr probe_data;

void probe_fail(const char *what)
{
    fprintf(stderr, "probe: %s\n", what);
    exit(EXIT_FAILURE);
}

void probe_check(CUresult result)
{
    const char *name = "an unknown CUDA error";
    if (result)
        cuGetErrorName(result, &name);
    probe_require(!result, name);
}

void probe_start(void)
{
    CUdevice device;
    CUcontext context;
    probe_check(cuInit(0));
    probe_check(cuDeviceGet(&device, 0));
    probe_check(cuDevicePrimaryCtxRetain(&context, device));
    probe_check(cuCtxSetCurrent(context));
    probe_check(cuMemAlloc(&probe_data, PROBE_ITEMS * sizeof(float)));
    probe_check(cuMemsetD32(probe_data, 0, PROBE_ITEMS));
    probe_check(cuCtxSynchronize());
}

double probe_milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec * 1e-6;
}

double probe_resident_megabytes(void)
{
    FILE *status = fopen("/proc/self/status", "r");
    probe_require(status, "cannot read /proc/self/status");
    char line[256];
    double kibibytes = 0;
    while (fgets(line, sizeof line, status))
        if (strncmp(line, "VmRSS:", 6) == 0)
            kibibytes = strtod(line + 6, NULL);
    fclose(status);
    return kibibytes * 1024e-6;
}
