/* The compiler of the first OpenCL device. */
#include "trial.h"

#include "base/file.h"
#include "compiler/opencl_nvidia.h"
#include "compiler/spirv.h"
#include "vendor/opencl.h"

#include <stdlib.h>
#include <string.h>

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

static void each_kernel_has_the_size_of_its_own_local_variables(void **state)
{
    (void)state;
    struct trial trial = {.text =
                              "#define USE(a) a[get_local_id(0)] = *p, barrier(1), *p = a[*p]\n"
                              "__kernel void none(__global int *p, __local int *a) { USE(a); }\n"
                              "__kernel void one_more(__global int *p)\n"
                              "{ __local int a[256], b[64]; USE(a); USE(b); }\n"
                              "__kernel void one(__global int *p)\n"
                              "{ __local int a[1024]; USE(a); }\n",
                          .device = &device};
    assert_ok(trial_run(&trial));
    /* Some drivers add a few bytes of their own. */
    assert_in_range(trial_kernel(&trial, "none")->shared_bytes, 0, 16);
    assert_in_range(trial_kernel(&trial, "one_more")->shared_bytes, 1280, 1280 + 16);
    assert_in_range(trial_kernel(&trial, "one")->shared_bytes, 4096, 4096 + 16);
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

static void messages_that_ignore_line_directives_are_placed(void **state)
{
    (void)state;
    struct bytes placed = {0};
    opencl_nvidia_place_messages("<kernel>:6:2: a\n<kernel>:3:1: b\n<kernel>:1:1: c\n"
                                 "<kernel>:8:1: d\n<kernel>:99:1: e <kernel>:",
                                 "one\n#line 1 \"main.cl\"\nthree\n#line 7 \"inner.h\"\nfive\nsix\n"
                                 "#line 20\neight",
                                 &placed);
    assert_string_equal(bytes_text(&placed), "inner.h:8:2: a\nmain.cl:1:1: b\n<kernel>:1:1: c\n"
                                             "inner.h:20:1: d\n<kernel>:99:1: e <kernel>:");
    bytes_free(&placed);
}

static void a_kernel_with_no_parameters_compiles_or_is_named_as_the_cause(void **state)
{
    (void)state;
    gpurtc_status status =
        trial_status((struct trial){.text = "__kernel void k() {}\n", .device = &device});
    if (strstr(first->platform_name, "NVIDIA") && status)
        assert_fails(status, GPURTC_ERROR_COMPILE, "a kernel with no parameters");
    else
        assert_ok(status);
}

static void an_option_of_one_vendor_fails_no_platform(void **state)
{
    (void)state;
    assert_ok(
        trial_status((struct trial){.text = "__kernel void k(int n) {}\n",
                                    .flags = "-cl-nv-maxrregcount=32 -cl-intel-no-prera-scheduling",
                                    .device = &device}));
    assert_fails(trial_status((struct trial){.text = "__kernel void k(int n) {}\n",
                                             .flags = "-Xopencl -cl-unheard-of",
                                             .device = &device}),
                 GPURTC_ERROR_COMPILE, "unheard-of");
}

/* main has set PoCL's variable. */
static void options_from_the_vendors_variables_reach_no_compile(void **state)
{
    (void)state;
    assert_ok(trial_status((struct trial){
        .text = "#ifdef UNKEYED\n#error\n#endif\n__kernel void k(int n) {}\n", .device = &device}));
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

/* __kernel void k(__global float *p) { *p = 2; }, an instruction a line. */
/* clang-format off */
static const uint32_t spirv_module[] = {
    0x07230203, 0x00010000, 0, 9, 0,
    0x20011, 4,               /* capability: addresses */
    0x20011, 6,               /* capability: kernel */
    0x3000e, 2, 2,            /* 64-bit addresses, OpenCL's memory model */
    0x4000f, 6, 1, 'k',       /* entry point 1 */
    0x20013, 2,               /* 2: void */
    0x30016, 3, 32,           /* 3: float */
    0x40020, 4, 5, 3,         /* 4: global pointer to it */
    0x40021, 5, 2, 4,         /* 5: the kernel's type */
    0x4002b, 3, 6, 0x40000000, /* 6: the constant */
    0x50036, 2, 1, 0, 5,      /* function 1 */
    0x30037, 4, 7,            /* 7: its parameter */
    0x200f8, 8,               /* label */
    0x3003e, 7, 6,            /* store */
    0x100fd,                  /* return */
    0x10038,                  /* end */
};
/* clang-format on */

static bool takes_spirv(void)
{
    char versions[1024] = "";
    opencl.clGetDeviceInfo(first->id, CL_DEVICE_IL_VERSION, sizeof versions, versions, NULL);
    return strstr(versions, "SPIR-V");
}

static gpurtc_status read_spirv(size_t size, struct trial *trial)
{
    const char *path = scratch_path("module.SPV");
    assert_int_equal(file_replace(path, (struct view){spirv_module, size}, 0600), 0);
    *trial = (struct trial){.device = &device};
    return spirv_read(path, &trial->arena, &trial->text, &test_error);
}

static void a_spirv_module_runs_where_the_device_takes_it(void **state)
{
    (void)state;
    if (!takes_spirv())
        skip();
    struct trial trial;
    float values[4] = {0};
    assert_ok(read_spirv(sizeof spirv_module, &trial));
    assert_ok(trial_run(&trial));
    assert_int_equal(trial_kernel(&trial, "k")->parameters->kind, PARAMETER_BUFFER);
    run_kernel(&trial.binary, values);
    assert_true(values[0] == 2);
    trial_free(&trial);
}

static void spirv_that_is_cut_off_or_not_taken_is_refused(void **state)
{
    (void)state;
    struct trial trial;
    assert_fails(read_spirv(sizeof spirv_module - 1, &trial), GPURTC_ERROR_FORMAT, "module.SPV");
    assert_fails(read_spirv(sizeof spirv_module - 4, &trial), GPURTC_ERROR_FORMAT, "not a whole");
    if (takes_spirv())
        return;
    assert_ok(read_spirv(sizeof spirv_module, &trial));
    assert_fails(trial_status(trial), GPURTC_ERROR_UNSUPPORTED, "takes no SPIR-V");
}

static void another_driver_is_another_toolchain(void **state)
{
    (void)state;
    struct target other = target_opencl(first->platform_name, first->name, "0.0");
    const struct toolchain *ours, *theirs;
    assert_ok(compiler_select(&device, 0, &ours, &test_error));
    assert_ok(compiler_select(&other, 0, &theirs, &test_error));
    assert_false(digest_equal(&ours->digest, &theirs->digest));
    assert_fails(
        trial_status((struct trial){.text = "__kernel void k(int n) {}", .device = &other}),
        GPURTC_ERROR_NO_COMPILER, "lacks that device");
}

int main(void)
{
    scratch_start();
    setenv("POCL_EXTRA_BUILD_FLAGS", "-DUNKEYED", 1);
    size_t count;
    if (!GPURTC_WITH_OPENCL || opencl_devices(&first, &count, NULL))
        return EXIT_SKIP;
    device = target_opencl(first->platform_name, first->name, first->driver);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(parameters_have_their_names_kinds_and_sizes),
        cmocka_unit_test(each_kernel_has_the_size_of_its_own_local_variables),
        cmocka_unit_test(messages_that_ignore_line_directives_are_placed),
        cmocka_unit_test(a_kernel_with_no_parameters_compiles_or_is_named_as_the_cause),
        cmocka_unit_test(an_option_of_one_vendor_fails_no_platform),
        cmocka_unit_test(messages_name_the_original_file_and_line),
        cmocka_unit_test(options_from_the_vendors_variables_reach_no_compile),
        cmocka_unit_test(strict_code_rounds_the_product_and_fast_code_is_relaxed),
        cmocka_unit_test(a_spirv_module_runs_where_the_device_takes_it),
        cmocka_unit_test(spirv_that_is_cut_off_or_not_taken_is_refused),
        cmocka_unit_test(another_driver_is_another_toolchain),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
