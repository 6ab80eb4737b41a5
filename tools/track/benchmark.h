/* Times the tracker as shipped against the same source without specialisation or tuning. */
#ifndef TRACK_BENCHMARK_H
#define TRACK_BENCHMARK_H

#include "workload.h"

struct benchmark {
    const struct workload *workload;
    size_t rounds; /* 0 for the device's default */
    size_t in_flight;
    bool compares; /* otherwise only the tracker as shipped is timed */
};

/* `result` is what `bench --json` prints. */
gpurtc_status benchmark_run(const struct benchmark *benchmark, json_t **result,
                            gpurtc_error **error);

#endif
