/* An application to record: it loads the bundle that it is given with tile=8, a macro and launch
 * bounds of its own, and then specialises it for tile=16. */
#include <gpurtc/gpurtc.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    gpurtc_device *device = NULL;
    if (argc != 2 || gpurtc_device_open(NULL, &device, NULL) != GPURTC_OK)
        return 77;
    int tile = 8;
    const gpurtc_constant constant = {"tile", GPURTC_TYPE_INT32, &tile, sizeof tile};
    const char *const option = "-DFROM_THE_JOB=1";
    const gpurtc_kernel_setting setting = {.kernel = "tiled", .max_threads = 64};
    const gpurtc_program_desc desc = {.size = sizeof desc,
                                      .constants = &constant,
                                      .constant_count = 1,
                                      .options = &option,
                                      .option_count = 1,
                                      .kernels = &setting,
                                      .kernel_count = 1};
    gpurtc_error *error = NULL;
    gpurtc_bundle *bundle = NULL;
    gpurtc_program *program = NULL;
    gpurtc_program *specialized = NULL;
    gpurtc_status status = gpurtc_bundle_read(argv[1], &bundle, &error);
    if (status == GPURTC_OK)
        status = gpurtc_program_load(device, bundle, &desc, &program, &error);
    tile = 16;
    if (status == GPURTC_OK)
        status = gpurtc_program_specialize(program, &constant, 1, &specialized, &error);
    if (status != GPURTC_OK)
        fprintf(stderr, "%s\n", gpurtc_error_message(error));
    gpurtc_error_destroy(error);
    gpurtc_program_destroy(program);
    gpurtc_bundle_destroy(bundle);
    gpurtc_device_destroy(device);
    return status != GPURTC_OK;
}
