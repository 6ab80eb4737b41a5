/* Counts the calls that libgpurtc must not make on its fast paths. */
#ifndef GPURTC_BENCH_SPY_H
#define GPURTC_BENCH_SPY_H

struct spied {
    long allocations, locks, spawns, unpacks;
};

/* Calls made directly by libgpurtc so far. Absent from the probe that is timed. */
__attribute__((weak)) struct spied spy_counts(void);

#endif
