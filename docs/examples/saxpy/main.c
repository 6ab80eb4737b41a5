#include "saxpy.gpurtc.h"

#include <stdio.h>

int main(void)
{
    float x[] = {1, 2, 3, 4}, y[] = {10, 20, 30, 40};
    gpurtc_device *device = NULL;
    gpurtc_program *program = NULL;
    gpurtc_buffer *device_x = NULL, *device_y = NULL;
    gpurtc_error *error = NULL;
    if (gpurtc_device_open(NULL, &device, &error) ||
        gpurtc_program_load(device, &saxpy_bundle, NULL, &program, &error) ||
        gpurtc_buffer_create(device, sizeof x, x, &device_x, &error) ||
        gpurtc_buffer_create(device, sizeof y, y, &device_y, &error) ||
        saxpy_saxpy(program, GPURTC_DESC(gpurtc_launch, .items = {4}), 2,
                    gpurtc_buffer_address(device_x), gpurtc_buffer_address(device_y), 4, &error) ||
        gpurtc_buffer_read(device_y, 0, y, sizeof y, NULL, &error))
        fprintf(stderr, "saxpy: %s\n", gpurtc_error_message(error));
    else
        printf("y = %g %g %g %g\n", y[0], y[1], y[2], y[3]);
    gpurtc_error_destroy(error);
    gpurtc_buffer_destroy(device_x);
    gpurtc_buffer_destroy(device_y);
    gpurtc_program_destroy(program);
    gpurtc_device_destroy(device);
    return y[0] == 12 && y[1] == 24 && y[2] == 36 && y[3] == 48 ? 0 : 1;
}
