/* A job on the stand-in GPU: loads a bundle, launches each of its kernels, which take one int, and
 * prints what it compiled. Usage: store-job BUNDLE_FILE */
#include "standin.h"

#include <gpurtc/gpurtc.h>
#include <stdio.h>
#include <stdlib.h>

static gpurtc_status launch_all(gpurtc_program *program, gpurtc_error **error)
{
    gpurtc_status status = GPURTC_OK;
    const char *name;
    for (size_t i = 0; !status && (name = gpurtc_program_kernel_name(program, i)); i++) {
        gpurtc_kernel *kernel;
        gpurtc_launch launch = {sizeof launch, .items = {1}};
        status = gpurtc_program_kernel(program, name, &kernel, error);
        if (!status)
            status = gpurtc_kernel_launch(kernel, &launch,
                                          &(gpurtc_argument){&(int){0}, sizeof(int)}, 1, error);
    }
    return status;
}

int main(int count, char **arguments)
{
    gpurtc_device_desc cuda = {sizeof cuda, .backend = GPURTC_BACKEND_CUDA};
    gpurtc_device *device = NULL;
    gpurtc_bundle *bundle = NULL;
    gpurtc_program *program = NULL;
    gpurtc_program_info info = {.size = sizeof info};
    gpurtc_error *error = NULL;
    bool has_failed = gpurtc_bundle_read(arguments[count - 1], &bundle, &error) ||
                      gpurtc_device_open(&cuda, &device, &error) ||
                      gpurtc_program_load(device, bundle, NULL, &program, &error) ||
                      launch_all(program, &error) ||
                      gpurtc_program_get_info(program, &info, &error);
    if (has_failed)
        fprintf(stderr, "%s\n", gpurtc_error_message(error));
    else
        printf("{\"compiled\": %zu, \"launched\": %ld}\n", info.compiled, standin()->launches);
    gpurtc_error_destroy(error);
    gpurtc_program_destroy(program);
    gpurtc_bundle_destroy(bundle);
    gpurtc_device_destroy(device);
    return has_failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
