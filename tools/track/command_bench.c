#include "benchmark.h"
#include "commands.h"
#include "common/table.h"
#include "session.h"
#include "statistics.h"

enum {
    OPTION_NO_COMPARE = 0x100
};

struct arguments {
    struct workload workload;
    struct benchmark benchmark;
    bool json;
};

static const struct argp_option options[] = {
    {"rounds", 'n', "COUNT", 0, "Times to measure each (default 40 on a GPU, 3 on a CPU)", 0},
    {"in-flight", 'j', "COUNT", 0, "Events at once, for throughput (default 8)", 0},
    {"no-compare", OPTION_NO_COMPARE, NULL, 0, "Time only the specialised, tuned kernels", 0},
    {0},
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct arguments *arguments = state->input;
    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = &arguments->workload;
    else if (key == 'n')
        arguments->benchmark.rounds = option_count(state, "--rounds", text, 1, 100000);
    else if (key == 'j')
        arguments->benchmark.in_flight = option_count(state, "--in-flight", text, 1, MAX_IN_FLIGHT);
    else if (key == OPTION_NO_COMPARE)
        arguments->benchmark.compares = false;
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp argp = {
    .options = options,
    .parser = parse_option,
    .doc = "Measure the tracker's latency, throughput, kernel times and device memory, and what "
           "specialisation and tuning gain."
           "\vLatency is from hits in host memory to tracks in host memory. Run 'gpurtc-track tune "
           "--both' first, so that both sides of the comparison are tuned for this device.",
    .children = workload_children,
};

static void print_variants(json_t *variants)
{
    struct table *table =
        table_create("\t>latency, ms\t>10% to 90%\t>events/s\t>MB an event\t>tracks");
    for (size_t i = 0; i < json_array_size(variants); i++) {
        json_t *variant = json_array_get(variants, i);
        json_t *latency = json_object_get(variant, "latency_ms");
        table_add(table, "%c  %s\t%.3f\t%.3f to %.3f\t%.1f\t%.1f\t%.0f", 'A' + (int)i,
                  json_string_value(json_object_get(variant, "name")), figure_of(latency, "median"),
                  figure_of(latency, "p10"), figure_of(latency, "p90"),
                  figure_of(json_object_get(variant, "events_per_second"), "median"),
                  figure_of(variant, "device_bytes") / 1e6, figure_of(variant, "tracks"));
    }
    table_print(table);
}

static double kernel_time(json_t *variants, size_t index, const char *name)
{
    json_t *kernels = json_object_get(json_array_get(variants, index), "kernels");
    return figure_of(json_object_get(kernels, name), "ms");
}

static void print_kernels(json_t *variants)
{
    bool compares = json_array_size(variants) > 1;
    struct table *table =
        table_create(compares ? "kernel\t>launches\t>A, ms\t>B, ms\t>C, ms\t>D, ms"
                              : "kernel\t>launches\t>A, ms");
    const char *name;
    json_t *kernel;
    json_object_foreach(json_object_get(json_array_get(variants, 0), "kernels"), name, kernel)
    {
        double launches = figure_of(kernel, "launches"), shipped = figure_of(kernel, "ms");
        if (compares)
            table_add(table, "%s\t%.0f\t%.3f\t%.3f\t%.3f\t%.3f", name, launches, shipped,
                      kernel_time(variants, 1, name), kernel_time(variants, 2, name),
                      kernel_time(variants, 3, name));
        else
            table_add(table, "%s\t%.0f\t%.3f", name, launches, shipped);
    }
    putchar('\n');
    table_print(table);
}

static void print_gains(json_t *gains)
{
    struct table *table = table_create("gain from\t>latency\t>throughput");
    const char *name;
    json_t *gain;
    json_object_foreach(gains, name, gain)
    {
        table_add(table, "%s\t%.2fx\t%.2fx", name, figure_of(gain, "latency"),
                  figure_of(gain, "throughput"));
    }
    putchar('\n');
    table_print(table);
}

static void print_result(json_t *result)
{
    printf("%s (%s): %.0f hits an event, %.0f in flight, medians of %.0f rounds\n\n",
           json_string_value(json_object_get(result, "device")),
           json_string_value(json_object_get(result, "target")),
           figure_of(result, "hits") / figure_of(result, "events"), figure_of(result, "in_flight"),
           figure_of(result, "rounds"));
    print_variants(json_object_get(result, "variants"));
    print_kernels(json_object_get(result, "variants"));
    if (json_object_get(result, "gains"))
        print_gains(json_object_get(result, "gains"));
}

int command_bench(int argc, char **argv)
{
    struct arguments arguments = {.benchmark = {.workload = &arguments.workload,
                                                .in_flight = BENCH_IN_FLIGHT,
                                                .compares = true}};
    tool_parse(&argp, argc, argv, &arguments, &arguments.json);
    gpurtc_error *error = NULL;
    json_t *result = NULL;
    if (!workload_open(&arguments.workload, &error) &&
        !benchmark_run(&arguments.benchmark, &result, &error)) {
        if (arguments.json)
            tool_print_json(json_incref(result));
        else
            print_result(result);
    }
    json_decref(result);
    workload_close(&arguments.workload);
    return tool_finish(error);
}
