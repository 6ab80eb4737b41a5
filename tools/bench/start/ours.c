/* libgpurtc's side: probe-gpurtc start|idle|launch|again|constant WORKLOAD, or export FOLDER. */
#include "probe.h"
#include "spy.h"

#include <dlfcn.h>
#include <gpurtc/cache.h>
#include <gpurtc/tracking.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    KNOBS = 5,
    ROUNDS = 201,
    LAUNCHES = 200,
    ASKS = 10000,
    IDLE_LIMIT_SECONDS = 120
};

extern const gpurtc_bundle small_bundle, knobs_bundle, sort_bundle, sorts_bundle, light_bundle,
    heavy_bundle, small_ir_bundle, small_preprocessed_bundle, sort_ir_bundle,
    sort_preprocessed_bundle;

static const float one = 1;
static const gpurtc_constant offset = {"offset", GPURTC_TYPE_FLOAT, &one, sizeof one};
#define KNOB(number)                                         \
    {                                                        \
        "knob_" #number, GPURTC_TYPE_FLOAT, &one, sizeof one \
    }
static const gpurtc_constant knobs[KNOBS] = {KNOB(0), KNOB(1), KNOB(2), KNOB(3), KNOB(4)};

static const struct workload {
    const char *name;
    const gpurtc_bundle *bundle; /* NULL for the tracker's */
    const gpurtc_constant *constants;
    size_t constant_count;
} workloads[] = {
    {"small", &small_bundle, NULL, 0},
    {"knobs", &knobs_bundle, knobs, KNOBS},
    {"sort", &sort_bundle, &offset, 1},
    {"sorts", &sorts_bundle, &offset, 1},
    {"light", &light_bundle, NULL, 0},
    {"heavy", &heavy_bundle, NULL, 0},
    {"small_ir", &small_ir_bundle, NULL, 0},
    {"small_preprocessed", &small_preprocessed_bundle, NULL, 0},
    {"sort_ir", &sort_ir_bundle, &offset, 1},
    {"sort_preprocessed", &sort_preprocessed_bundle, &offset, 1},
    {"tracking", NULL, NULL, 0},
};

static gpurtc_error *error;
static gpurtc_device *device;
static gpurtc_program *program;
static gpurtc_kernel *kernel; /* the program's last */
static int items = PROBE_ITEMS;
static const gpurtc_argument arguments[] = {GPURTC_ARGUMENT(probe_data), GPURTC_ARGUMENT(items)};
static const gpurtc_launch shape = {.size = sizeof shape, .grid = {1}, .block = {PROBE_THREADS}};

static void check(gpurtc_status status)
{
    if (status)
        fprintf(stderr, "%s\n", gpurtc_error_log(error));
    probe_require(!status, gpurtc_error_message(error));
}

static void take_kernels(gpurtc_program *from)
{
    const char *name;
    for (size_t i = 0; (name = gpurtc_program_kernel_name(from, i)); i++)
        check(gpurtc_program_kernel(from, name, &kernel, &error));
}

/* From the first library call to the end of the first launch, in milliseconds. */
static double start(const struct workload *workload)
{
    double begun = probe_milliseconds();
    check(gpurtc_device_open(NULL, &device, &error));
    gpurtc_program_desc *tracking = NULL;
    if (!workload->bundle)
        check(gpurtc_tracker_describe(NULL, &tracking, &error));
    const gpurtc_program_desc *desc =
        GPURTC_DESC(gpurtc_program_desc, .constants = workload->constants,
                    .constant_count = workload->constant_count);
    check(gpurtc_program_load(device, tracking ? gpurtc_tracker_bundle() : workload->bundle,
                              tracking ? tracking : desc, &program, &error));
    take_kernels(program);
    int zero = 0;
    const gpurtc_argument copy[] = {arguments[0], arguments[0], GPURTC_ARGUMENT(zero),
                                    arguments[1]};
    if (tracking)
        check(gpurtc_program_kernel(program, PROBE_TRACKING_KERNEL, &kernel, &error));
    check(gpurtc_kernel_launch(kernel, &shape, tracking ? copy : arguments, tracking ? 4 : 2,
                               &error));
    check(gpurtc_device_wait(device, &error));
    return probe_milliseconds() - begun;
}

static int is_compiler(struct dl_phdr_info *library, size_t size, void *user)
{
    (void)size, (void)user;
    return strstr(library->dlpi_name, "nvrtc") || strstr(library->dlpi_name, "nvJitLink");
}

static void report_start(double milliseconds)
{
    gpurtc_program_info info = {.size = sizeof info};
    double resident = probe_resident_megabytes();
    check(gpurtc_program_get_info(program, &info, &error));
    printf("{\"ms\": %.4f, \"resident_mb\": %.2f, \"compiled\": %zu, \"compilers_loaded\": %d",
           milliseconds, resident, info.compiled, dl_iterate_phdr(is_compiler, NULL));
    if (spy_counts)
        printf(", \"workers_started\": %ld, \"unpacked\": %ld", spy_counts().spawns,
               spy_counts().unpacks);
    puts("}");
}

static void report_idle_workers(void)
{
    double begun = probe_milliseconds();
    alarm(IDLE_LIMIT_SECONDS);
    int adopted = 0;
    while (wait(NULL) > 0)
        adopted++;
    probe_require(adopted > 0, "no worker was started");
    printf("{\"ms\": %.0f}\n", probe_milliseconds() - begun);
}

static int compare_times(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double times[ROUNDS])
{
    qsort(times, ROUNDS, sizeof *times, compare_times);
    return times[ROUNDS / 2];
}

/* Host microseconds a launch. A round is short enough that the driver's queue never fills. */
static double time_launches(bool is_checked)
{
    CUfunction function = gpurtc_kernel_native(kernel);
    void *values[] = {&probe_data, &items};
    int failed = 0;
    double begun = probe_milliseconds();
    for (int i = 0; i < LAUNCHES; i++)
        failed |= is_checked ? (int)gpurtc_kernel_launch(kernel, &shape, arguments, 2, NULL)
                             : (int)cuLaunchKernel(function, 1, 1, 1, PROBE_THREADS, 1, 1, 0, NULL,
                                                   values, NULL);
    double elapsed = probe_milliseconds() - begun;
    probe_require(!failed, "a launch failed");
    probe_check(cuCtxSynchronize());
    return 1e3 * elapsed / LAUNCHES;
}

static void report_launches(void)
{
    if (spy_counts) {
        struct spied before = spy_counts();
        time_launches(true);
        printf("{\"allocations\": %ld, \"locks\": %ld}\n",
               spy_counts().allocations - before.allocations, spy_counts().locks - before.locks);
        return;
    }
    double times[2][ROUNDS];
    for (int round = 0; round < ROUNDS; round++)
        for (int turn = 0; turn < 2; turn++)
            times[(round + turn) % 2][round] = time_launches((round + turn) % 2);
    printf("{\"driver_us\": %.4f, \"gpurtc_us\": %.4f}\n", median(times[0]), median(times[1]));
}

static void report_asking_again(void)
{
    const float other = 2;
    gpurtc_constant changed[KNOBS];
    for (int i = 0; i < KNOBS; i++)
        changed[i] = (gpurtc_constant){knobs[i].name, GPURTC_TYPE_FLOAT, &other, sizeof other};
    gpurtc_program *specialized;
    double times[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        double begun = probe_milliseconds();
        for (int i = 0; i < ASKS; i++)
            check(gpurtc_program_specialize(program, changed, KNOBS, &specialized, &error));
        times[round] = 1e3 * (probe_milliseconds() - begun) / ASKS;
    }
    printf("{\"us\": %.4f}\n", median(times));
}

static void report_new_constant(double first)
{
    const float other = 2;
    gpurtc_program *specialized;
    double begun = probe_milliseconds();
    check(gpurtc_program_specialize(
        program, &(gpurtc_constant){"offset", GPURTC_TYPE_FLOAT, &other, sizeof other}, 1,
        &specialized, &error));
    take_kernels(specialized);
    check(gpurtc_kernel_launch(kernel, &shape, arguments, 2, &error));
    check(gpurtc_device_wait(device, &error));
    printf("{\"first_ms\": %.1f, \"ms\": %.1f}\n", first, probe_milliseconds() - begun);
}

/* Writes the entry's code to a file for the bare driver, and prints that with each kernel. */
static void export_entry(void *folder, const gpurtc_entry *entry)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", (const char *)folder, entry->key);
    FILE *file = fopen(path, "wb");
    probe_require(file && fwrite(entry->code, entry->code_size, 1, file) == 1 && !fclose(file),
                  path);
    for (size_t i = 0; i < entry->kernel_count; i++)
        printf("%s\n%s\n", path, entry->kernels[i]->symbol);
}

int main(int argc, char **argv)
{
    probe_require(argc == 3, "give a measurement and a workload");
    if (strcmp(argv[1], "export") == 0) {
        check(gpurtc_cache_list(export_entry, argv[2], &error));
        return 0;
    }
    const struct workload *workload = workloads;
    while (strcmp(workload->name, argv[2]) != 0)
        probe_require(workload++->bundle, "no such workload");
    /* Only a subreaper can wait for the workers. */
    bool awaits_workers = strcmp(argv[1], "idle") == 0;
    probe_require(prctl(PR_SET_CHILD_SUBREAPER, awaits_workers) == 0, "prctl");
    probe_start();
    double milliseconds = start(workload);
    if (awaits_workers)
        report_idle_workers();
    else if (strcmp(argv[1], "launch") == 0)
        report_launches();
    else if (strcmp(argv[1], "again") == 0)
        report_asking_again();
    else if (strcmp(argv[1], "constant") == 0)
        report_new_constant(milliseconds);
    else
        report_start(milliseconds);
    return 0;
}
