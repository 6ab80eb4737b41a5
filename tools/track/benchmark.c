#include "benchmark.h"

#include "common/progress.h"
#include "session.h"
#include "statistics.h"

#include <string.h>

enum {
    PLAIN_BLOCK_SIZE = 256,
    MAX_KERNELS = 64,
    GPU_ROUNDS = 40,
    CPU_ROUNDS = 3,
    GPU_BURST_PER_LANE = 8 /* enough events that filling and draining the lanes hardly counts */
};

enum {
    SHIPPED,
    FROM_MEMORY,
    UNTUNED,
    NEITHER,
    VARIANT_COUNT
};

static const struct recipe {
    const char *name;
    bool unspecialised;
    uint32_t block_size;
} recipes[VARIANT_COUNT] = {
    [SHIPPED] = {"specialised, tuned", false, 0},
    [FROM_MEMORY] = {"from memory, tuned", true, 0},
    [UNTUNED] = {"specialised, 256 threads", false, PLAIN_BLOCK_SIZE},
    [NEITHER] = {"from memory, 256 threads", true, PLAIN_BLOCK_SIZE},
};

struct kernel_time {
    char *name;
    size_t launches; /* in this round */
    double sum;
    struct sample rounds;
};

struct variant {
    gpurtc_tracker *tracker;
    gpurtc_lane *lanes[MAX_IN_FLIGHT];
    struct sample latency, throughput;
    struct kernel_time kernels[MAX_KERNELS];
    size_t kernel_count;
    size_t tracks;
};

/* ---- Measuring ---- */

static gpurtc_status measure_latency(const struct workload *workload, struct variant *variant,
                                     gpurtc_error **error)
{
    double sum = 0, milliseconds;
    variant->tracks = 0;
    for (size_t i = 0; i < workload->count; i++) {
        const gpurtc_tracks *tracks = NULL;
        if (track_timed(variant->lanes[0], &workload->events[i], &tracks, &milliseconds, error))
            return gpurtc_error_status(*error);
        sum += milliseconds;
        variant->tracks += tracks->count;
    }
    sample_add(&variant->latency, sum / (double)workload->count);
    return GPURTC_OK;
}

/* One thread keeps every lane busy: it collects a lane's event just before giving it the next. */
static gpurtc_status measure_throughput(const struct benchmark *benchmark, struct variant *variant,
                                        size_t events, gpurtc_error **error)
{
    const struct workload *workload = benchmark->workload;
    gpurtc_status status = GPURTC_OK;
    double start = now_milliseconds();
    for (size_t i = 0, next = 0; i < events + benchmark->in_flight && !status; i++) {
        gpurtc_lane *lane = variant->lanes[next];
        next = next + 1 < benchmark->in_flight ? next + 1 : 0;
        const gpurtc_tracks *tracks;
        if (i >= benchmark->in_flight)
            status = gpurtc_lane_collect(lane, &tracks, error);
        if (i < events && !status)
            status = gpurtc_lane_submit(lane, &workload->events[i % workload->count], error);
    }
    sample_add(&variant->throughput, 1e3 * (double)events / (now_milliseconds() - start));
    return status;
}

static void note_kernel(void *user, const char *name, double milliseconds)
{
    struct variant *variant = user;
    struct kernel_time *kernel = variant->kernels, *end = kernel + variant->kernel_count;
    while (kernel < end && strcmp(kernel->name, name) != 0)
        kernel++;
    if (kernel == variant->kernels + MAX_KERNELS)
        return;
    if (kernel == end)
        variant->kernels[variant->kernel_count++].name = tool_format("%s", name);
    kernel->launches++;
    kernel->sum += milliseconds;
}

static gpurtc_status measure_kernels(const struct workload *workload, struct variant *variant,
                                     gpurtc_error **error)
{
    const gpurtc_tracking_observer observer = {sizeof observer, variant, note_kernel, NULL};
    gpurtc_status status = GPURTC_OK;
    for (size_t i = 0; i < variant->kernel_count; i++) {
        variant->kernels[i].launches = 0;
        variant->kernels[i].sum = 0;
    }
    for (size_t i = 0; i < workload->count && !status; i++) {
        const gpurtc_tracks *tracks;
        status =
            gpurtc_lane_observe(variant->lanes[0], &workload->events[i], &observer, &tracks, error);
    }
    for (size_t i = 0; i < variant->kernel_count; i++)
        sample_add(&variant->kernels[i].rounds, variant->kernels[i].sum / (double)workload->count);
    return status;
}

/* Every lane sees its events once, so that nothing is allocated while the clock runs. */
static gpurtc_status prepare(const struct benchmark *benchmark, gpurtc_device *device,
                             const struct recipe *recipe, struct variant *variant, size_t burst,
                             gpurtc_error **error)
{
    const gpurtc_tracker_desc desc = {.size = sizeof desc,
                                      .detector = benchmark->workload->setup.detector,
                                      .unspecialised = recipe->unspecialised,
                                      .block_size = recipe->block_size};
    gpurtc_status status = gpurtc_tracker_create(device, &desc, &variant->tracker, error);
    for (size_t i = 0; i < benchmark->in_flight && !status; i++)
        status = gpurtc_lane_create(variant->tracker, &variant->lanes[i], error);
    if (!status)
        status = measure_throughput(benchmark, variant, burst, error);
    if (!status && benchmark->workload->count > 1)
        status = measure_latency(benchmark->workload, variant, error);
    sample_free(&variant->throughput);
    sample_free(&variant->latency);
    return status;
}

/* The variants take turns within each round, so that a drift in the clocks touches all alike. */
static gpurtc_status measure(const struct benchmark *benchmark, const struct session *session,
                             struct variant *variants, size_t count, gpurtc_error **error)
{
    const struct workload *workload = benchmark->workload;
    bool is_gpu = session->device_info->is_gpu;
    size_t rounds = benchmark->rounds ? benchmark->rounds : is_gpu ? GPU_ROUNDS : CPU_ROUNDS;
    size_t burst = benchmark->in_flight * (is_gpu ? GPU_BURST_PER_LANE : 1);
    burst = (burst + workload->count - 1) / workload->count * workload->count;
    for (size_t i = 0; i < count; i++) {
        progress_show("Preparing", i, count);
        if (prepare(benchmark, session->device, &recipes[i], &variants[i], burst, error))
            return gpurtc_error_status(*error);
    }
    for (size_t turn = 0; turn < rounds * count; turn++) {
        struct variant *variant = &variants[(turn + turn / count) % count];
        if (measure_throughput(benchmark, variant, burst, error) ||
            measure_latency(workload, variant, error) || measure_kernels(workload, variant, error))
            return gpurtc_error_status(*error);
        progress_show("Timing", turn + 1, rounds * count);
    }
    return GPURTC_OK;
}

/* ---- Summing up ---- */

static json_t *spread_to_json(struct sample *sample)
{
    return json_pack("{sfsfsf}", "median", sample_quantile(sample, 0.5), "p10",
                     sample_quantile(sample, 0.1), "p90", sample_quantile(sample, 0.9));
}

static json_t *variant_to_json(const struct benchmark *benchmark, const char *name,
                               struct variant *variant)
{
    json_t *kernels = json_object();
    for (size_t i = 0; i < variant->kernel_count; i++) {
        struct kernel_time *kernel = &variant->kernels[i];
        json_object_set_new(kernels, kernel->name,
                            json_pack("{sIsf}", "launches",
                                      (json_int_t)(kernel->launches / benchmark->workload->count),
                                      "ms", sample_quantile(&kernel->rounds, 0.5)));
    }
    return json_pack("{ss sI so so sI so}", "name", name, "tracks", (json_int_t)variant->tracks,
                     "latency_ms", spread_to_json(&variant->latency), "events_per_second",
                     spread_to_json(&variant->throughput), "device_bytes",
                     (json_int_t)gpurtc_lane_device_memory(variant->lanes[0]), "kernels", kernels);
}

static json_t *gain_to_json(struct variant *shipped, struct variant *other)
{
    return json_pack(
        "{sfsf}", "latency",
        sample_quantile(&other->latency, 0.5) / sample_quantile(&shipped->latency, 0.5),
        "throughput",
        sample_quantile(&shipped->throughput, 0.5) / sample_quantile(&other->throughput, 0.5));
}

static json_t *result_to_json(const struct benchmark *benchmark, const struct session *session,
                              struct variant *variants, size_t count)
{
    size_t hits = 0;
    for (size_t i = 0; i < benchmark->workload->count; i++)
        hits += benchmark->workload->events[i].count;
    json_t *result = session_to_json(session), *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, variant_to_json(benchmark, recipes[i].name, &variants[i]));
    json_object_update_new(
        result, json_pack("{sIsIsIsIso}", "events", (json_int_t)benchmark->workload->count, "hits",
                          (json_int_t)hits, "rounds", (json_int_t)variants->latency.count,
                          "in_flight", (json_int_t)benchmark->in_flight, "variants", list));
    if (benchmark->compares)
        json_object_set_new(result, "gains",
                            json_pack("{sososo}", "specialisation",
                                      gain_to_json(variants, &variants[FROM_MEMORY]), "tuning",
                                      gain_to_json(variants, &variants[UNTUNED]), "both",
                                      gain_to_json(variants, &variants[NEITHER])));
    return result;
}

static void variant_free(struct variant *variant)
{
    for (size_t i = 0; i < MAX_IN_FLIGHT; i++)
        gpurtc_lane_destroy(variant->lanes[i]);
    gpurtc_tracker_destroy(variant->tracker);
    for (size_t i = 0; i < variant->kernel_count; i++) {
        free(variant->kernels[i].name);
        sample_free(&variant->kernels[i].rounds);
    }
    sample_free(&variant->latency);
    sample_free(&variant->throughput);
}

gpurtc_status benchmark_run(const struct benchmark *benchmark, json_t **result,
                            gpurtc_error **error)
{
    struct variant variants[VARIANT_COUNT] = {0};
    size_t count = benchmark->compares ? VARIANT_COUNT : 1;
    struct session session;
    if (!session_open(&session, benchmark->workload->setup.detector, error) &&
        !measure(benchmark, &session, variants, count, error))
        *result = result_to_json(benchmark, &session, variants, count);
    for (size_t i = 0; i < count; i++)
        variant_free(&variants[i]);
    session_close(&session);
    return gpurtc_error_status(*error);
}
