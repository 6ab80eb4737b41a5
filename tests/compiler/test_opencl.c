/* The compiler of the first OpenCL device. */
#include "trial.h"

#include "vendor/opencl.h"

static const struct opencl_device *first;
static struct target device;

static void parameters_have_their_names_kinds_and_sizes(void **state)
{
    (void)state;
    struct trial trial = {
        .text = "typedef struct { int x[3]; } Triple;\n"
                "__kernel void k(__global float *out, __constant int *in, __local int *tile,\n"
                "                uint n, float3 v, Triple t) { *out = SUM + sizeof TEXT; }\n",
        .flags = "'-DSUM=1 + 2' '-DTEXT=\"a  b\"'",
        .device = &device};
    assert_ok(trial_run(&trial));
    assert_parameters(&trial, "k", "8 8 0 4 16 0");
    const struct binary_parameter *parameters = trial_kernel(&trial, "k")->parameters;
    assert_string_equal(parameters[3].name, "n");
    assert_int_equal(parameters[0].kind, PARAMETER_BUFFER);
    assert_int_equal(parameters[1].kind, PARAMETER_BUFFER);
    assert_int_equal(parameters[2].kind, PARAMETER_DYNAMIC);
    assert_int_equal(parameters[5].kind, PARAMETER_VALUE);
    trial_free(&trial);
}

static void messages_name_the_original_file_and_line(void **state)
{
    (void)state;
    struct trial trial = {.text = "\n#include \"inner.h\"\n__kernel void k() { other; }\n",
                          .header = "\n\nmissing x;\n",
                          .math = GPURTC_MATH_STRICT,
                          .device = &device};
    assert_fails(trial_status(trial), GPURTC_ERROR_COMPILE, "inner.h:3:", "main.cu:3:");
}

/* Runs the kernel k(values) once. */
static void run_kernel(const struct binary *binary, float values[4])
{
    cl_int result;
    const unsigned char *code = binary->code.data;
    cl_context context = opencl_create_context(first, &result);
    cl_program program = opencl.clCreateProgramWithBinary(context, 1, &first->id,
                                                          &binary->code.size, &code, NULL, &result);
    assert_int_equal(opencl.clBuildProgram(program, 1, &first->id, "", NULL, NULL), CL_SUCCESS);
    cl_kernel kernel = opencl.clCreateKernel(program, "k", &result);
    cl_command_queue queue = opencl.clCreateCommandQueue(context, first->id, 0, &result);
    size_t size = 4 * sizeof *values, one = 1;
    cl_mem buffer = opencl.clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, size, values, &result);
    opencl.clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
    opencl.clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, &one, 0, NULL, NULL);
    assert_int_equal(opencl.clEnqueueReadBuffer(queue, buffer, 1, 0, size, values, 0, NULL, NULL),
                     0);
    opencl.clReleaseMemObject(buffer);
    opencl.clReleaseCommandQueue(queue);
    opencl.clReleaseKernel(kernel);
    opencl.clReleaseProgram(program);
    opencl.clReleaseContext(context);
}

static void strict_code_rounds_the_product_and_fast_code_is_relaxed(void **state)
{
    (void)state;
    for (gpurtc_math math = GPURTC_MATH_FAST; math <= GPURTC_MATH_STRICT; math++) {
        struct trial trial = {.text = "__kernel void k(__global float *p) {\n"
                                      "    p[0] = p[1] * p[1] + p[2];\n"
                                      "#ifdef __FAST_RELAXED_MATH__\n    p[3] = 1;\n#endif\n}\n",
                              .flags = "-cl-fast-relaxed-math",
                              .math = math,
                              .device = &device};
        assert_ok(trial_run(&trial));
        /* Fused, the result would be 0x1p-24. */
        float values[] = {9, 1 + 0x1p-12F, -1 - 0x1p-11F, 0};
        run_kernel(&trial.binary, values);
        assert_true(values[3] == (math == GPURTC_MATH_FAST));
        assert_true(values[0] == 0 || math == GPURTC_MATH_FAST);
        trial_free(&trial);
    }
}

static void another_driver_is_another_toolchain(void **state)
{
    (void)state;
    struct target other = target_opencl(first->platform_name, first->name, "0.0");
    const struct toolchain *ours, *theirs;
    assert_ok(compiler_select(&device, 0, &ours, &test_error));
    assert_ok(compiler_select(&other, 0, &theirs, &test_error));
    assert_false(digest_equal(&ours->digest, &theirs->digest));
    assert_fails(trial_status((struct trial){.text = "__kernel void k() {}", .device = &other}),
                 GPURTC_ERROR_NO_COMPILER, "lacks that device");
}

int main(void)
{
    scratch_start();
    size_t count;
    if (!GPURTC_WITH_OPENCL || opencl_devices(&first, &count, NULL))
        return EXIT_SKIP;
    device = target_opencl(first->platform_name, first->name, first->driver);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(parameters_have_their_names_kinds_and_sizes),
        cmocka_unit_test(messages_name_the_original_file_and_line),
        cmocka_unit_test(strict_code_rounds_the_product_and_fast_code_is_relaxed),
        cmocka_unit_test(another_driver_is_another_toolchain),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
