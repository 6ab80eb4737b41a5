/* An application of the sample bundle: user load|run|tune BUNDLE.
 * It prints how the kernel was had, and with `run` what it computes. */
#include <gpurtc/gpurtc.h>
#include <stdio.h>
#include <string.h>

enum {
    TABLE_LENGTH = 64,
    TUNED_THREADS = 96
};

static gpurtc_device *device;
static gpurtc_bundle *bundle;
static gpurtc_program *program;
static gpurtc_buffer *buffer;

static gpurtc_status describe(gpurtc_program *of, gpurtc_kernel **kernel, gpurtc_kernel_info *info,
                              gpurtc_error **error)
{
    *info = (gpurtc_kernel_info){.size = sizeof *info};
    gpurtc_status status = gpurtc_program_kernel(of, "evaluate", kernel, error);
    return status ? status : gpurtc_kernel_get_info(*kernel, info, error);
}

/* The times are made up, so that the winner is known. */
static gpurtc_status try_variant(void *user, gpurtc_program *variant, gpurtc_trial *trial,
                                 gpurtc_error **error)
{
    (void)user;
    gpurtc_kernel *kernel;
    gpurtc_kernel_info info;
    gpurtc_status status = describe(variant, &kernel, &info, error);
    gpurtc_trial_output(trial, GPURTC_TYPE_UINT32, &info.parameters, sizeof info.parameters);
    gpurtc_trial_time(trial, NULL, info.block_threads == TUNED_THREADS ? 1 : 2);
    return status;
}

static bool fails_to_run(gpurtc_kernel *kernel, gpurtc_error **error)
{
    int32_t x = 10;
    float y = 0;
    if (gpurtc_buffer_create(device, sizeof y, NULL, &buffer, error))
        return true;
    void *address = gpurtc_buffer_address(buffer);
    const gpurtc_argument arguments[] = {GPURTC_ARGUMENT(x), GPURTC_ARGUMENT(address)};
    gpurtc_launch launch = gpurtc_launch_over(1);
    return gpurtc_kernel_launch(kernel, &launch, arguments, 2, error) ||
           gpurtc_buffer_read(buffer, 0, &y, sizeof y, NULL, error) || printf("y %g\n", y) < 0;
}

static bool fails(const char *action, const gpurtc_program_desc *desc, gpurtc_error **error)
{
    const gpurtc_bounds bounds = {TUNED_THREADS, 0};
    if (strcmp(action, "tune") == 0)
        return gpurtc_tune(
            device, bundle, desc,
            GPURTC_DESC(gpurtc_tune_desc, .run = try_variant, .bounds = &bounds, .bounds_count = 1),
            NULL, error);
    gpurtc_kernel *kernel;
    gpurtc_kernel_info info;
    gpurtc_program_info counts = {.size = sizeof counts};
    if (gpurtc_program_load(device, bundle, desc, &program, error) ||
        describe(program, &kernel, &info, error) ||
        gpurtc_program_get_info(program, &counts, error))
        return true;
    printf("cached %zu, threads %u\n", counts.cached, info.block_threads);
    return strcmp(action, "run") == 0 && fails_to_run(kernel, error);
}

int main(int argc, char **argv)
{
    struct {
        int32_t slope;
        float offset;
    } line = {3, 0.5f};
    float table[TABLE_LENGTH];
    for (int i = 0; i < TABLE_LENGTH; i++)
        table[i] = 100.0f * (float)i;
    const gpurtc_constant constants[] = {{"line", GPURTC_TYPE_DECLARED, &line, sizeof line},
                                         {"table", GPURTC_TYPE_FLOAT, table, sizeof table}};
    gpurtc_error *error = NULL;
    bool has_failed =
        argc != 3 || gpurtc_device_open(NULL, &device, &error) ||
        gpurtc_bundle_read(argv[2], &bundle, &error) ||
        fails(argv[1],
              GPURTC_DESC(gpurtc_program_desc, .constants = constants, .constant_count = 2),
              &error);
    if (has_failed)
        fprintf(stderr, "%s\n", gpurtc_error_message(error));
    gpurtc_error_destroy(error);
    gpurtc_buffer_destroy(buffer);
    gpurtc_program_destroy(program);
    gpurtc_bundle_destroy(bundle);
    gpurtc_device_destroy(device);
    return has_failed;
}
