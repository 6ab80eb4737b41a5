#ifndef GPURTC_BASE_CLOCK_H
#define GPURTC_BASE_CLOCK_H

#include <time.h>

/* Milliseconds from an arbitrary start. Setting the system's time does not move it. */
static inline double clock_milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec * 1e-6;
}

#endif
