/* What the tests of programs share. They take the back end as their one argument. */
#ifndef GPURTC_TESTS_PROGRAM_FIXTURE_H
#define GPURTC_TESTS_PROGRAM_FIXTURE_H

#include "support/support.h"

enum {
    OUTPUT_SIZE = 1024
};

extern gpurtc_device *device;
extern gpurtc_buffer *output; /* OUTPUT_SIZE bytes */

/* Opens the device, or exits as skipped. */
void fixture_start(int argc, char **argv);
/* Closes it and returns `failures`. */
int fixture_end(int failures);

gpurtc_program *load(const gpurtc_bundle *bundle, const gpurtc_program_desc *desc);
gpurtc_program *load_lazily(const gpurtc_bundle *bundle);
gpurtc_kernel *kernel_of(gpurtc_program *program, const char *name);
gpurtc_program_info info_of(gpurtc_program *program);
/* Zeroes the output, launches a kernel whose one parameter is that, and reads `size` bytes. */
void run_shaped(gpurtc_program *program, const char *name, const gpurtc_launch *launch,
                void *result, size_t size);
/* The same with one thread. */
int32_t run_integer(gpurtc_program *program, const char *name);
float run_float(gpurtc_program *program, const char *name);

/* Runs this test program again with `role` as a second argument and one more variable, as in
 * "NAME=VALUE", and asserts that it succeeds. The library reads its environment only once. */
void assert_passes_in_new_process(const char *role, const char *variable);

#endif
