#include "answer.gpurtc.h"

#include <cstdio>

int main()
{
    gpurtc_device *device = nullptr;
    gpurtc_program *program = nullptr;
    gpurtc_buffer *buffer = nullptr;
    gpurtc_error *error = nullptr;
    gpurtc_launch launch = gpurtc_launch_over(1);
    int result = 0;
    if (gpurtc_device_open(nullptr, &device, &error) ||
        gpurtc_program_load(device, &answer_bundle, nullptr, &program, &error) ||
        gpurtc_buffer_create(device, sizeof result, nullptr, &buffer, &error) ||
        answer_answer(program, &launch, static_cast<int *>(gpurtc_buffer_address(buffer)),
                      &error) ||
        gpurtc_buffer_read(buffer, 0, &result, sizeof result, nullptr, &error))
        std::fprintf(stderr, "%s\n%s", gpurtc_error_message(error), gpurtc_error_log(error));
    std::printf("%d\n", result);
    gpurtc_error_destroy(error);
    gpurtc_buffer_destroy(buffer);
    gpurtc_program_destroy(program);
    gpurtc_device_destroy(device);
}
