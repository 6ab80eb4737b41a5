/* The callbacks run real kernels but report made-up times, so that the winner is known. */
#include "support/support.h"

#include <gpurtc/cache.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

enum {
    COUNT = 240,
    UNTUNED_STRIDE = 1,
    WRONG_STRIDE = 7,  /* does not divide COUNT, so `fill` misses the last elements */
    BROKEN_STRIDE = 5, /* does not compile */
};

static const char source[] = "#include <gpurtc/kernel.h>\n"
                             "GPURTC_CONSTANT(int, stride);\n"
                             "GPURTC_CONSTANT(float, offset);\n"
                             "GPURTC_KERNEL void fill(GPURTC_GLOBAL float *out, int count) {\n"
                             "    int room[stride == 5 ? -1 : 1];\n"
                             "    room[0] = gpurtc_global_index();\n"
                             "    for (int k = 0; k < stride && room[0] < count / stride; k++)\n"
                             "        out[room[0] * stride + k] = room[0] * stride + k + offset;\n"
                             "}\n"
                             "GPURTC_KERNEL void idle(GPURTC_GLOBAL float *out, int count) {}\n";

static const gpurtc_bounds bounds[] = {{16, 0}, {48, 0}};

static gpurtc_device *device;
static gpurtc_buffer *buffer;
static gpurtc_bundle *bundle;

/* Each test has an option of its own, and so a record of its own. */
struct subject {
    const char *option;
    int stride;
    float offset;
    gpurtc_constant constants[2];
    gpurtc_program_desc desc;
};

struct work {
    double (*cost)(int stride, uint32_t fill_threads, uint32_t idle_threads, bool of_fill);
    bool names_kernels, has_no_output, drifts;
    uint32_t fatal_idle_threads;
    size_t runs, progress_done, progress_total;
};

static const gpurtc_program_desc *describe(struct subject *subject)
{
    subject->stride = subject->stride ? subject->stride : UNTUNED_STRIDE;
    subject->constants[0] = (gpurtc_constant){"stride", 0, &subject->stride, sizeof(int)};
    subject->constants[1] = (gpurtc_constant){"offset", 0, &subject->offset, sizeof(float)};
    subject->desc = (gpurtc_program_desc){.size = sizeof subject->desc,
                                          .constants = subject->constants,
                                          .constant_count = 2,
                                          .options = &subject->option,
                                          .option_count = 1};
    return &subject->desc;
}

static uint32_t threads_of(gpurtc_program *program, const char *name)
{
    gpurtc_kernel *kernel;
    gpurtc_kernel_info info = {.size = sizeof info};
    assert_ok(gpurtc_program_kernel(program, name, &kernel, &test_error));
    assert_ok(gpurtc_kernel_get_info(kernel, &info, &test_error));
    return info.block_threads;
}

static int stride_of(const gpurtc_program *program)
{
    return (int)gpurtc_program_tuned_value(program, "stride", UNTUNED_STRIDE);
}

static void launch_fill(gpurtc_program *program, float values[COUNT])
{
    gpurtc_kernel *kernel;
    void *out = gpurtc_buffer_address(buffer);
    int count = COUNT;
    gpurtc_argument arguments[] = {GPURTC_ARGUMENT(out), GPURTC_ARGUMENT(count)};
    gpurtc_launch launch = gpurtc_launch_over(COUNT / stride_of(program));
    assert_ok(gpurtc_buffer_fill(buffer, 0, 0, COUNT * sizeof(float), NULL, &test_error));
    assert_ok(gpurtc_program_kernel(program, "fill", &kernel, &test_error));
    assert_ok(gpurtc_kernel_launch(kernel, &launch, arguments, 2, &test_error));
    assert_ok(gpurtc_buffer_read(buffer, 0, values, COUNT * sizeof(float), NULL, &test_error));
}

static gpurtc_status run(void *user, gpurtc_program *program, gpurtc_trial *trial,
                         gpurtc_error **error)
{
    struct work *work = user;
    uint32_t fill = threads_of(program, "fill"), idle = threads_of(program, "idle");
    if (idle == work->fatal_idle_threads)
        return gpurtc_error_set(error, GPURTC_ERROR_LIMIT, NULL, "too many threads");
    float values[COUNT];
    launch_fill(program, values);
    work->runs++;
    if (work->drifts)
        values[COUNT - 1] *= 1 + 1e-6F * (float)(work->runs % 2);
    if (!work->has_no_output)
        gpurtc_trial_output(trial, GPURTC_TYPE_FLOAT, values, sizeof values);
    if (work->cost) {
        int stride = stride_of(program);
        gpurtc_trial_time(trial, work->names_kernels ? "fill" : NULL,
                          work->cost(stride, fill, idle, true));
        gpurtc_trial_time(trial, work->names_kernels ? "idle" : NULL,
                          work->cost(stride, fill, idle, false));
    }
    return GPURTC_OK;
}

static void note_progress(void *user, size_t done, size_t total)
{
    struct work *work = user;
    assert_true(done > work->progress_done && done <= total);
    work->progress_done = done;
    work->progress_total = total;
}

static double each_kernel_has_a_favourite(int stride, uint32_t fill, uint32_t idle, bool of_fill)
{
    (void)stride;
    return (of_fill ? fill == 16 : idle == 48) ? 1 : 2;
}

static double longer_strides_are_faster(int stride, uint32_t fill, uint32_t idle, bool of_fill)
{
    (void)fill, (void)idle, (void)of_fill;
    return 1.0 / stride;
}

static double wide_blocks_are_faster(int stride, uint32_t fill, uint32_t idle, bool of_fill)
{
    (void)stride;
    return (of_fill ? fill : idle) == 48 ? 1 : 2;
}

static gpurtc_tune_desc bounds_search(struct work *work)
{
    return (gpurtc_tune_desc){.size = sizeof(gpurtc_tune_desc),
                              .run = run,
                              .user = work,
                              .bounds = bounds,
                              .bounds_count = LENGTH(bounds),
                              .repeats = 1};
}

static gpurtc_tuning *tune(struct subject *subject, const gpurtc_tune_desc *desc)
{
    gpurtc_tuning *tuning = NULL;
    assert_ok(gpurtc_tune(device, bundle, describe(subject), desc, &tuning, &test_error));
    return tuning;
}

static gpurtc_tuning *tune_stride(struct subject *subject, const int64_t *values, size_t count)
{
    struct work work = {.cost = longer_strides_are_faster};
    gpurtc_tune_desc desc = bounds_search(&work);
    desc.constants = &(gpurtc_tunable){"stride", values, count};
    desc.constant_count = 1;
    desc.keeps_bounds = true;
    return tune(subject, &desc);
}

static gpurtc_program *load(struct subject *subject)
{
    gpurtc_program *program = NULL;
    assert_ok(gpurtc_program_load(device, bundle, describe(subject), &program, &test_error));
    return program;
}

static void assert_loads_with(struct subject *subject, uint32_t fill, uint32_t idle)
{
    gpurtc_program *program = load(subject);
    assert_int_equal(threads_of(program, "fill"), fill);
    assert_int_equal(threads_of(program, "idle"), idle);
    gpurtc_program_destroy(program);
}

static void later_loads_get_each_kernels_fastest_bounds(void **state)
{
    (void)state;
    struct subject subject = {.option = "-DBOUNDS"};
    size_t variants[2];
    for (int names_kernels = 0; names_kernels < 2; names_kernels++) {
        struct work work = {.cost = each_kernel_has_a_favourite, .names_kernels = names_kernels};
        gpurtc_tune_desc desc = bounds_search(&work);
        desc.progress = note_progress;
        gpurtc_tuning *tuning = tune(&subject, &desc);
        assert_true(tuning->untuned_milliseconds == 4 && tuning->tuned_milliseconds == 2);
        assert_true(tuning->is_stored && tuning->rejected == 0 && tuning->kernel_count == 2);
        assert_true(work.progress_done > 1 && work.progress_done == work.progress_total);
        variants[names_kernels] = tuning->variants;
        gpurtc_tuning_destroy(tuning);
        assert_loads_with(&subject, 16, 48);
    }
    assert_true(variants[1] < variants[0]);

    /* Bounds serve other constants too, but not other options. */
    subject.offset = 3;
    assert_loads_with(&subject, 16, 48);
    gpurtc_program *other = load(&(struct subject){.option = "-DSHARED"});
    assert_int_not_equal(threads_of(other, "idle"), 48);
    gpurtc_program_destroy(other);
}

static void a_faster_variant_that_is_wrong_or_does_not_compile_is_rejected(void **state)
{
    (void)state;
    struct subject subject = {.option = "-DSTRIDE"};
    const int64_t strides[] = {WRONG_STRIDE, 4, BROKEN_STRIDE};
    gpurtc_tuning *tuning = tune_stride(&subject, strides, LENGTH(strides));
    assert_int_equal(tuning->rejected, 2);
    gpurtc_tuning_destroy(tuning);

    /* A quarter of the threads fill the array only if the kernel has the tuned stride. */
    gpurtc_program *program = load(&subject);
    float values[COUNT];
    assert_int_equal(stride_of(program), 4);
    launch_fill(program, values);
    assert_true(values[COUNT - 1] == COUNT - 1);
    gpurtc_program_destroy(program);

    /* The stride was never checked beside another offset. */
    subject.offset = 1;
    program = load(&subject);
    assert_int_equal(stride_of(program), UNTUNED_STRIDE);
    gpurtc_program_destroy(program);
}

static void bounds_that_one_kernel_cannot_take_still_serve_another(void **state)
{
    (void)state;
    struct subject subject = {.option = "-DBOUNDS"};
    struct work work = {
        .cost = wide_blocks_are_faster, .names_kernels = true, .fatal_idle_threads = 48};
    gpurtc_tune_desc desc = bounds_search(&work);
    gpurtc_tuning_destroy(tune(&subject, &desc));
    gpurtc_program *program = load(&subject);
    assert_int_equal(threads_of(program, "fill"), 48);
    assert_int_not_equal(threads_of(program, "idle"), 48);
    gpurtc_program_destroy(program);
}

static void tuning_one_kernel_keeps_what_was_found_for_another(void **state)
{
    (void)state;
    struct subject subject = {.option = "-DBOUNDS"};
    struct work work = {.cost = each_kernel_has_a_favourite};
    const char *const kernels[] = {"idle", "fill"};
    for (size_t i = 0; i < LENGTH(kernels); i++) {
        gpurtc_tune_desc desc = bounds_search(&work);
        desc.kernels = &kernels[i];
        desc.kernel_count = 1;
        gpurtc_tuning_destroy(tune(&subject, &desc));
    }
    assert_loads_with(&subject, 16, 48);
}

static void output_that_does_not_repeat_needs_a_tolerance(void **state)
{
    (void)state;
    struct subject subject = {.option = "-DBOUNDS"};
    struct work work = {.drifts = true};
    gpurtc_tune_desc desc = bounds_search(&work);
    assert_fails(gpurtc_tune(device, bundle, describe(&subject), &desc, NULL, &test_error),
                 GPURTC_ERROR_ARGUMENT, "untuned runs fail or differ", "output 1", "element 239");
    desc.tolerance = 1e-5;
    gpurtc_tuning *tuning = tune(&subject, &desc);
    assert_int_equal(tuning->rejected, 0);
    assert_true(tuning->tuned_milliseconds > 0 && isfinite(tuning->untuned_milliseconds));
    gpurtc_tuning_destroy(tuning);
}

static void mistakes_in_the_request_are_named(void **state)
{
    (void)state;
    struct subject subject = {.option = "-DBOUNDS"};
    const gpurtc_program_desc *program = describe(&subject);
    struct work work = {.has_no_output = true};
    gpurtc_tune_desc desc = bounds_search(&work);
    assert_fails(gpurtc_tune(device, bundle, program, NULL, NULL, &test_error),
                 GPURTC_ERROR_ARGUMENT, "`run` callback");
    assert_fails(gpurtc_tune(device, bundle, program, &desc, NULL, &test_error),
                 GPURTC_ERROR_ARGUMENT, "gpurtc_trial_output");
    desc.kernels = (const char *const[]){"absent"};
    desc.kernel_count = 1;
    assert_fails(gpurtc_tune(device, bundle, program, &desc, NULL, &test_error),
                 GPURTC_ERROR_NOT_FOUND, "absent");
    desc = bounds_search(&work);
    desc.constants = &(gpurtc_tunable){"stride", &(int64_t){INT64_MAX}, 1};
    desc.constant_count = 1;
    assert_fails(gpurtc_tune(device, bundle, program, &desc, NULL, &test_error),
                 GPURTC_ERROR_ARGUMENT, "stride");
}

/* ---- Other processes ---- */

static void open_all(void)
{
    assert_ok(gpurtc_buffer_create(device, COUNT * sizeof(float), NULL, &buffer, &test_error));
    assert_ok(gpurtc_bundle_create(
        GPURTC_DESC(gpurtc_source_desc, .path = "fill.cu", .text = source), &bundle, &test_error));
}

static void close_all(void)
{
    gpurtc_bundle_destroy(bundle);
    gpurtc_buffer_destroy(buffer);
    gpurtc_device_destroy(device);
}

/* The exit status is the stride that a lazy load got. */
static int report_stride(void)
{
    struct subject subject = {.option = "-DFALLBACK"};
    gpurtc_program *program = NULL;
    describe(&subject);
    subject.desc.loading = GPURTC_LOAD_LAZY;
    assert_ok(gpurtc_program_load(device, bundle, &subject.desc, &program, &test_error));
    float values[COUNT];
    launch_fill(program, values);
    int stride = values[COUNT - 1] == COUNT - 1 ? stride_of(program) : 0;
    gpurtc_program_destroy(program);
    return stride;
}

static int stride_without_compiling(void)
{
    int status = 0;
    setenv("GPURTC_NO_COMPILE", "1", 1);
    pid_t child = fork();
    if (child == 0)
        _exit(execl("/proc/self/exe", "test-tune", "report-stride", NULL));
    unsetenv("GPURTC_NO_COMPILE");
    waitpid(child, &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

static void remove_if_tuned(void *removed, const gpurtc_entry *entry)
{
    for (size_t i = 0; i < entry->input_count; i++)
        if (strcmp(entry->inputs[i]->name, "stride") == 0 && strchr(entry->inputs[i]->value, '4'))
            *(size_t *)removed += remove(entry->path) == 0;
}

static void the_untuned_program_serves_when_the_tuned_one_is_gone(void **state)
{
    (void)state;
    struct subject subject = {.option = "-DFALLBACK"};
    gpurtc_tuning_destroy(tune_stride(&subject, &(int64_t){4}, 1));
    assert_int_equal(stride_without_compiling(), 4);

    size_t removed = 0;
    assert_ok(gpurtc_cache_list(remove_if_tuned, &removed, &test_error));
    assert_true(removed > 0);
    assert_int_equal(stride_without_compiling(), UNTUNED_STRIDE);
}

static void count_tuned(void *count, const gpurtc_cache_result *result)
{
    for (size_t i = 0; result->outcome == GPURTC_OUTCOME_CACHED && i < result->entry->input_count;
         i++) {
        const gpurtc_entry_input *input = result->entry->inputs[i];
        *(size_t *)count += strcmp(input->name, "stride") == 0 && strchr(input->value, '4');
    }
}

static bool explain_finds_the_tuned_variant(struct subject *subject)
{
    size_t count = 0;
    assert_ok(gpurtc_cache_explain(GPURTC_DESC(gpurtc_warm_desc, .bundle = bundle,
                                               .program = describe(subject), .targets = "auto",
                                               .backend = gpurtc_device_get_info(device)->backend,
                                               .on_result = count_tuned, .user = &count),
                                   &test_error));
    return count > 0;
}

static gpurtc_cache_report export_report(void)
{
    gpurtc_cache_report report = {.size = sizeof report};
    void *archive;
    size_t size;
    assert_ok(gpurtc_cache_export(NULL, NULL, &archive, &size, &report, &test_error));
    free(archive);
    return report;
}

/* It leaves an archive attached, so it runs last. */
static void results_travel_in_archives_and_are_cleared_only_on_request(void **state)
{
    (void)state;
    struct subject subject = {.option = "-DFALLBACK"};
    gpurtc_tuning_destroy(tune_stride(&subject, &(int64_t){4}, 1));
    assert_true(explain_finds_the_tuned_variant(&subject));
    gpurtc_cache_report packed = {.size = sizeof packed}, added = {.size = sizeof added};
    void *archive;
    size_t size;
    assert_ok(gpurtc_cache_export(NULL, NULL, &archive, &size, &packed, &test_error));
    assert_true(packed.tuning_results > 0);

    assert_ok(gpurtc_cache_clear(false, NULL, &test_error));
    assert_int_equal(export_report().entries, 0);
    assert_int_equal(export_report().tuning_results, packed.tuning_results);
    assert_ok(gpurtc_cache_clear(true, NULL, &test_error));
    assert_int_equal(export_report().tuning_results, 0);

    assert_ok(gpurtc_cache_import(archive, size, &added, &test_error));
    assert_int_equal(added.tuning_results, packed.tuning_results);
    assert_int_equal(stride_without_compiling(), 4);

    /* What two tiers hold counts once. */
    assert_ok(gpurtc_cache_attach(archive, size, &test_error));
    assert_int_equal(export_report().entries, packed.entries);
    assert_int_equal(export_report().tuning_results, packed.tuning_results);
    free(archive);
}

int main(int argc, char **argv)
{
    (void)argv;
    if (argc == 1)
        scratch_start();
    if (gpurtc_device_open(NULL, &device, NULL))
        return EXIT_SKIP;
    open_all();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(later_loads_get_each_kernels_fastest_bounds),
        cmocka_unit_test(a_faster_variant_that_is_wrong_or_does_not_compile_is_rejected),
        cmocka_unit_test(bounds_that_one_kernel_cannot_take_still_serve_another),
        cmocka_unit_test(tuning_one_kernel_keeps_what_was_found_for_another),
        cmocka_unit_test(output_that_does_not_repeat_needs_a_tolerance),
        cmocka_unit_test(mistakes_in_the_request_are_named),
        cmocka_unit_test(the_untuned_program_serves_when_the_tuned_one_is_gone),
        cmocka_unit_test(results_travel_in_archives_and_are_cleared_only_on_request),
    };
    int status = argc > 1 ? report_stride() : cmocka_run_group_tests(tests, NULL, NULL);
    close_all();
    return status;
}
