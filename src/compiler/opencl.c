/* Compiling OpenCL C with the compiler of the device that the target names. */
#include "compiler/backend.h"

#include "compiler/opencl_nvidia.h"
#include "compiler/opencl_probe.h"
#include "compiler/pocl_binary.h"
#include "compiler/spirv.h"
#include "vendor/opencl.h"

#include <stdlib.h>
#include <string.h>

#define ROUNDED_OPTION "-cl-fp32-correctly-rounded-divide-sqrt"

enum {
    NAME_SIZE = 1024
};

/* A toolchain is one device, so one context serves every compile. */
struct platform {
    cl_device_id device;
    cl_context context;
};

static const struct {
    const char *name;
    uint32_t size;
} scalar_types[] = {
    {"char", 1}, {"uchar", 1}, {"short", 2}, {"ushort", 2}, {"int", 4},    {"uint", 4},
    {"long", 8}, {"ulong", 8}, {"half", 2},  {"float", 4},  {"double", 8},
};

/* A platform refuses the options of another vendor's extension. */
static const struct {
    const char *prefix, *platform;
} vendor_options[] = {{"-cl-nv-", "NVIDIA"}, {"-cl-intel-", "Intel"}};

static gpurtc_status open_opencl(void *state, const struct toolchain *toolchain,
                                 gpurtc_error **error)
{
    struct platform *platform = state;
    const struct opencl_device *devices;
    size_t count;
    if (opencl_devices(&devices, &count, error))
        return GPURTC_ERROR_NO_COMPILER;
    for (const struct opencl_device *device = devices; device < devices + count; device++) {
        struct target target = target_opencl(device->platform_name, device->name, device->driver);
        struct digest digest = digest_of((struct view){target.identity, strlen(target.identity)});
        if (!digest_equal(&digest, &toolchain->digest))
            continue;
        cl_int result;
        platform->device = device->id;
        platform->context = opencl_create_context(device, &result);
        return opencl_check("clCreateContext", result, error);
    }
    struct bytes seen = {0};
    for (size_t i = 0; i < count; i++)
        bytes_format(&seen, "%s%s (%s %s)", i ? ", " : "", devices[i].name,
                     devices[i].platform_name, devices[i].driver);
    error_set(error, GPURTC_ERROR_NO_COMPILER, "the compiling process lacks that device; it has %s",
              bytes_text(&seen));
    bytes_free(&seen);
    return GPURTC_ERROR_NO_COMPILER;
}

/* Options are one string there, with no sure way to quote, so definitions go in the text. */
static bool write_definition(const char *option, struct bytes *source)
{
    if (strncmp(option, "-D", 2) != 0 && strncmp(option, "-U", 2) != 0)
        return false;
    const char *name = option + 2;
    int length = (int)strcspn(name, "=");
    bytes_format(source, "#undef %.*s\n", (int)strcspn(name, "(="), name);
    /* The comment keeps a backslash at the end of the value from joining the next line. */
    if (option[1] == 'D')
        bytes_format(source, "#define %.*s %s /**/\n", length, name,
                     name[length] ? name + length + 1 : "1");
    return true;
}

static bool can_round(const struct platform *platform)
{
    cl_ulong abilities = 0;
    opencl.clGetDeviceInfo(platform->device, CL_DEVICE_SINGLE_FP_CONFIG, sizeof abilities,
                           &abilities, NULL);
    return abilities & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
}

static bool is_platform(const struct target *target, const char *vendor)
{
    return strncmp(target->identity, vendor, strlen(vendor)) == 0;
}

static bool is_for_another_vendor(const char *option, const struct target *target)
{
    for (size_t i = 0; i < COUNT_OF(vendor_options); i++) {
        const char *prefix = vendor_options[i].prefix;
        if (strncmp(option, prefix, strlen(prefix)) == 0)
            return !is_platform(target, vendor_options[i].platform);
    }
    return false;
}

static void write_inputs(const struct platform *platform, struct job *job, struct bytes *source,
                         struct bytes *options)
{
    job_start_command(job);
    strings_add(&job->arena, &job->command, "-cl-kernel-arg-info");
    for (size_t i = 0; i < job->command.count; i++) {
        const char *option = job->command.items[i];
        if (is_for_another_vendor(option, &job->request->target))
            continue;
        if (strcmp(option, ROUNDED_OPTION) == 0 && !can_round(platform))
            job->binary.warning = "this OpenCL device cannot round single-precision division and "
                                  "square root as IEEE 754 does, so strict results may differ";
        else if (!write_definition(option, source))
            bytes_format(options, "%s ", option);
    }
    /* No option turns contraction off. */
    if (job->request->math == GPURTC_MATH_STRICT)
        bytes_append_text(source, "#pragma OPENCL FP_CONTRACT OFF\n");
    if (is_platform(&job->request->target, "NVIDIA"))
        opencl_nvidia_add_specials(job->rendering->mains->text, source);
    job_append_source(job->rendering->mains, source);
}

/* Of "float" or "uint4"; 0 for a struct or a typedef. */
static uint32_t size_of_type(const char *type)
{
    size_t length = strcspn(type, "0123456789");
    char *end;
    uint32_t lanes = (uint32_t)strtoul(type + length, &end, 10);
    for (size_t i = 0; !*end && i < COUNT_OF(scalar_types); i++)
        if (strlen(scalar_types[i].name) == length && !strncmp(type, scalar_types[i].name, length))
            return scalar_types[i].size * (lanes == 3 ? 4 : lanes + !lanes);
    return 0;
}

static cl_int add_parameter(struct job *job, cl_kernel handle, cl_uint index,
                            struct binary_kernel *kernel)
{
    char name[NAME_SIZE] = "";
    char type[NAME_SIZE] = "";
    cl_uint space = 0, access = CL_KERNEL_ARG_ACCESS_NONE;
    opencl.clGetKernelArgInfo(handle, index, CL_KERNEL_ARG_ACCESS_QUALIFIER, sizeof access, &access,
                              NULL);
    opencl.clGetKernelArgInfo(handle, index, CL_KERNEL_ARG_NAME, sizeof name, name, NULL);
    opencl.clGetKernelArgInfo(handle, index, CL_KERNEL_ARG_TYPE_NAME, sizeof type, type, NULL);
    cl_int result = opencl.clGetKernelArgInfo(handle, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER,
                                              sizeof space, &space, NULL);
    struct binary_parameter parameter = {arena_text(&job->arena, name), sizeof(void *),
                                         PARAMETER_BUFFER};
    bool is_image = access != CL_KERNEL_ARG_ACCESS_NONE && !strchr(type, '*');
    if (is_image && space == CL_KERNEL_ARG_ADDRESS_GLOBAL)
        parameter.size = 0;
    else if (space == CL_KERNEL_ARG_ADDRESS_PRIVATE)
        parameter = (struct binary_parameter){parameter.name, size_of_type(type), PARAMETER_VALUE};
    else if (space == CL_KERNEL_ARG_ADDRESS_LOCAL)
        parameter = (struct binary_parameter){parameter.name, 0, PARAMETER_DYNAMIC};
    job_add_parameter(job, kernel, parameter);
    return result;
}

static cl_int add_kernel(const struct platform *platform, struct job *job, cl_kernel handle)
{
    char name[NAME_SIZE] = "";
    cl_uint count = 0;
    cl_ulong shared = 0;
    cl_int result =
        opencl.clGetKernelInfo(handle, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
    if (!result)
        result = opencl.clGetKernelInfo(handle, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
    opencl.clGetKernelWorkGroupInfo(handle, platform->device, CL_KERNEL_LOCAL_MEM_SIZE,
                                    sizeof shared, &shared, NULL);
    struct binary_kernel *kernel = job_add_kernel(job, name);
    kernel->shared_bytes =
        shared ? (uint32_t)shared : pocl_shared_bytes(bytes_view(&job->code), name);
    for (cl_uint i = 0; !result && i < count; i++)
        result = add_parameter(job, handle, i, kernel);
    return result;
}

static cl_int add_kernels(const struct platform *platform, struct job *job, cl_program program)
{
    cl_uint count = 0;
    cl_int result = opencl.clCreateKernelsInProgram(program, 0, NULL, &count);
    if (result || !count)
        return result;
    cl_kernel *handles = arena_array(&job->arena, count, sizeof *handles);
    result = handles ? opencl.clCreateKernelsInProgram(program, count, handles, NULL)
                     : CL_OUT_OF_HOST_MEMORY;
    for (cl_uint i = 0; handles && i < count && handles[i]; i++) {
        if (!result)
            result = add_kernel(platform, job, handles[i]);
        opencl.clReleaseKernel(handles[i]);
    }
    return result;
}

static cl_int take_code(struct job *job, cl_program program)
{
    size_t size;
    cl_int result =
        opencl.clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
    if (result)
        return result;
    void *code = bytes_extend(&job->code, size);
    job->binary.format = CODE_OPENCL;
    return code ? opencl.clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof code, &code, NULL)
                : CL_OUT_OF_HOST_MEMORY;
}

static void take_log(const struct platform *platform, struct job *job, cl_program program,
                     const char *source)
{
    size_t size = 0;
    opencl.clGetProgramBuildInfo(program, platform->device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = arena_array(&job->arena, size + 1, 1);
    if (log && size &&
        !opencl.clGetProgramBuildInfo(program, platform->device, CL_PROGRAM_BUILD_LOG, size, log,
                                      NULL))
        opencl_nvidia_place_messages(log + strspn(log, " \n"), source, &job->log);
}

static gpurtc_status load_spirv(const struct platform *platform, const struct bytes *module,
                                cl_program *program, gpurtc_error **error)
{
    char versions[NAME_SIZE] = "";
    opencl.clGetDeviceInfo(platform->device, CL_DEVICE_IL_VERSION, sizeof versions, versions, NULL);
    if (!opencl.clCreateProgramWithIL || !strstr(versions, "SPIR-V")) {
        error_set(error, GPURTC_ERROR_UNSUPPORTED, "this OpenCL device takes no SPIR-V");
        error_remedy(error, "give it the OpenCL C source, or use a newer driver");
        return GPURTC_ERROR_UNSUPPORTED;
    }
    cl_int result;
    *program = opencl.clCreateProgramWithIL(platform->context, module->data, module->size, &result);
    if (*program)
        return GPURTC_OK;
    return FAIL(error, GPURTC_ERROR_COMPILE,
                "the device refused the SPIR-V module (error %d); it takes OpenCL kernels in %s",
                result, versions);
}

static gpurtc_status create_program(const struct platform *platform, const char *source,
                                    cl_program *program, gpurtc_error **error)
{
    struct bytes module = {0};
    cl_int result;
    if (!spirv_unwrap(source, &module)) {
        *program = opencl.clCreateProgramWithSource(platform->context, 1, &source, NULL, &result);
        return opencl_check("clCreateProgramWithSource", result, error);
    }
    gpurtc_status status =
        module.failed ? FAIL_MEMORY(error) : load_spirv(platform, &module, program, error);
    bytes_free(&module);
    return status;
}

static gpurtc_status build(const struct platform *platform, struct job *job, const char *source,
                           const char *options, gpurtc_error **error)
{
    cl_program program;
    gpurtc_status status = create_program(platform, source, &program, error);
    if (status)
        return status;
    cl_int result = opencl.clBuildProgram(program, 1, &platform->device, options, NULL, NULL);
    take_log(platform, job, program, source);
    if (result == CL_BUILD_PROGRAM_FAILURE || result == CL_INVALID_BUILD_OPTIONS)
        status = job_fail(job,
                          result == CL_INVALID_BUILD_OPTIONS
                              ? arena_format(&job->arena, "an option is refused: %s", options)
                              : "the build failed",
                          error);
    else
        status = opencl_check("clBuildProgram", result, error);
    if (status && opencl_nvidia_lacks_parameters(bytes_text(&job->log)))
        error_remedy(error, "NVIDIA's OpenCL fails so on a kernel with no parameters; give it one");
    if (!status)
        status = opencl_check("clGetProgramInfo", take_code(job, program), error);
    if (!status)
        status = opencl_check("listing the kernels", add_kernels(platform, job, program), error);
    opencl.clReleaseProgram(program);
    return status;
}

static gpurtc_status compile(void *state, struct job *job, gpurtc_error **error)
{
    if (job->rendering->main_count > 1 || job->rendering->link_count)
        return FAIL(error, GPURTC_ERROR_UNSUPPORTED, "the rdc mode links only CUDA code");
    if (job->request->instances.count)
        return FAIL(error, GPURTC_ERROR_UNSUPPORTED, "OpenCL C has no templates");
    struct bytes source = {0};
    struct bytes options = {0};
    write_inputs(state, job, &source, &options);
    gpurtc_status status = source.failed || options.failed
                               ? FAIL_MEMORY(error)
                               : build(state, job, source.data, bytes_text(&options), error);
    bytes_free(&source);
    bytes_free(&options);
    return status;
}

/* NULL if it does not build. */
static cl_program build_for_probe(const struct platform *platform, const struct bytes *source,
                                  const struct bytes *options)
{
    cl_program program;
    if (source->failed || create_program(platform, source->data, &program, NULL))
        return NULL;
    if (!opencl.clBuildProgram(program, 1, &platform->device, bytes_text(options), NULL, NULL))
        return program;
    opencl.clReleaseProgram(program);
    return NULL;
}

static gpurtc_status describe(void *state, struct job *job, const char *kernel,
                              struct signature *signature, gpurtc_error **error)
{
    const struct platform *platform = state;
    struct bytes source = {0};
    struct bytes options = {0};
    write_inputs(platform, job, &source, &options);
    cl_program program = build_for_probe(platform, &source, &options);
    /* The same text has built before, so this is a passing fault and no answer to be kept. */
    gpurtc_status status =
        program ? GPURTC_OK : FAIL(error, GPURTC_ERROR_DEVICE, "the source no longer builds");
    if (program) {
        opencl_probe_list(program, kernel, &job->arena, signature);
        opencl.clReleaseProgram(program);
    }
    program =
        opencl_probe_ask(signature, &source) ? build_for_probe(platform, &source, &options) : NULL;
    if (program) {
        opencl_probe_read(program, platform->device, signature);
        opencl.clReleaseProgram(program);
    }
    bytes_free(&source);
    bytes_free(&options);
    return status;
}

const struct backend opencl_backend = {
    .state_size = sizeof(struct platform),
    .open = open_opencl,
    .compile = compile,
    .describe = describe,
};
