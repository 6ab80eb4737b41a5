#include "fixture.h"

#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

gpurtc_device *device;
gpurtc_buffer *output;

static char *backend;

void fixture_start(int argc, char **argv)
{
    if (argc < 2) {
        fprintf(stderr, "usage: %s BACKEND\n", argv[0]);
        exit(2);
    }
    backend = argv[1];
    if (argc == 2)
        scratch_start();
    setenv("GPURTC_BACKEND", backend, 1);
    if (gpurtc_device_open(NULL, &device, &test_error)) {
        printf("no device: %s\n", gpurtc_error_message(test_error));
        exit(gpurtc_error_status(test_error) == GPURTC_ERROR_NO_DEVICE ? EXIT_SKIP : EXIT_FAILURE);
    }
    assert_ok(gpurtc_buffer_create(device, OUTPUT_SIZE, NULL, &output, &test_error));
}

int fixture_end(int failures)
{
    gpurtc_buffer_destroy(output);
    gpurtc_device_destroy(device);
    return failures;
}

gpurtc_program *load(const gpurtc_bundle *bundle, const gpurtc_program_desc *desc)
{
    gpurtc_program *program = NULL;
    assert_ok(gpurtc_program_load(device, bundle, desc, &program, &test_error));
    return program;
}

gpurtc_program *load_lazily(const gpurtc_bundle *bundle)
{
    return load(bundle, GPURTC_DESC(gpurtc_program_desc, .loading = GPURTC_LOAD_LAZY));
}

gpurtc_kernel *kernel_of(gpurtc_program *program, const char *name)
{
    gpurtc_kernel *kernel = NULL;
    assert_ok(gpurtc_program_kernel(program, name, &kernel, &test_error));
    return kernel;
}

gpurtc_program_info info_of(gpurtc_program *program)
{
    gpurtc_program_info info = {.size = sizeof info};
    assert_ok(gpurtc_program_get_info(program, &info, &test_error));
    return info;
}

void run_shaped(gpurtc_program *program, const char *name, const gpurtc_launch *launch,
                void *result, size_t size)
{
    void *address = gpurtc_buffer_address(output);
    gpurtc_argument argument = GPURTC_ARGUMENT(address);
    assert_ok(gpurtc_buffer_fill(output, 0, 0, OUTPUT_SIZE, NULL, &test_error));
    assert_ok(gpurtc_kernel_launch(kernel_of(program, name), launch, &argument, 1, &test_error));
    assert_ok(gpurtc_buffer_read(output, 0, result, size, NULL, &test_error));
}

int32_t run_integer(gpurtc_program *program, const char *name)
{
    int32_t result;
    run_shaped(program, name, GPURTC_DESC(gpurtc_launch, .grid = {1}, .block = {1}), &result,
               sizeof result);
    return result;
}

float run_float(gpurtc_program *program, const char *name)
{
    int32_t bits = run_integer(program, name);
    float result;
    memcpy(&result, &bits, sizeof result);
    return result;
}

void assert_passes_in_new_process(const char *role, const char *variable)
{
    size_t count = 0;
    while (environ[count])
        count++;
    char *variables[count + 2];
    variables[0] = (char *)variable;
    memcpy(variables + 1, environ, (count + 1) * sizeof *variables);
    char *arguments[] = {"/proc/self/exe", backend, (char *)role, NULL};
    pid_t child;
    int status;
    assert_int_equal(posix_spawn(&child, arguments[0], NULL, NULL, arguments, variables), 0);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}
