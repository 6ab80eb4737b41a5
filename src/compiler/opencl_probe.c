#include "compiler/opencl_probe.h"

#include <stdio.h>
#include <string.h>

#define PROBE_NAME "gpurtc_probe_%zu"

enum {
    TEXT_SIZE = 1024,
    SHORT_TEXT_SIZE = 40,
    NO_CANDIDATE = 1 /* the least size that a block can have */
};

/* A candidate is one of these with one of the suffixes. */
static const struct {
    const char *name, *condition;
} scalars[] = {
    {"char", "1"},
    {"uchar", "1"},
    {"short", "1"},
    {"ushort", "1"},
    {"int", "1"},
    {"uint", "1"},
    {"long", "1"},
    {"ulong", "1"},
    {"float", "1"},
    {"double", "defined cl_khr_fp64"},
    {"half", "defined cl_khr_fp16"},
};
static const char *const suffixes[] = {"", "2", "3", "4", "8", "16"};

static bool add_parameter(cl_kernel kernel, cl_uint index, struct arena *arena,
                          struct signature *signature)
{
    char name[TEXT_SIZE] = "", type[TEXT_SIZE] = "";
    cl_uint space = 0;
    cl_ulong qualifiers = 0;
    opencl.clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_NAME, sizeof name, name, NULL);
    opencl.clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_TYPE_NAME, sizeof type, type, NULL);
    opencl.clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_TYPE_QUALIFIER, sizeof qualifiers,
                              &qualifiers, NULL);
    if (opencl.clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space,
                                  &space, NULL))
        return false;
    if (space == CL_KERNEL_ARG_ADDRESS_LOCAL)
        return true;
    bool is_pointer = space != CL_KERNEL_ARG_ADDRESS_PRIVATE;
    bool is_const = is_pointer && (qualifiers & CL_KERNEL_ARG_TYPE_CONST);
    int length = (int)strcspn(type, "*");
    gpurtc_parameter parameter =
        signature_read_type(arena_format(arena, "%s%.*s%s%s", is_const ? "const " : "", length,
                                         type, type[length] ? " " : "", type + length),
                            GPURTC_BACKEND_OPENCL);
    parameter.name = arena_text(arena, name);
    parameter.passing = is_pointer ? GPURTC_PASSING_POINTER : GPURTC_PASSING_VALUE;
    parameter.is_const = is_const;
    signature->parameters[signature->count++] = parameter;
    return true;
}

void opencl_probe_list(cl_program program, const char *kernel, struct arena *arena,
                       struct signature *signature)
{
    cl_int result;
    cl_uint count = 0;
    cl_kernel handle = opencl.clCreateKernel(program, kernel, &result);
    if (result)
        return;
    opencl.clGetKernelInfo(handle, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
    signature->parameters = arena_array(arena, count, sizeof *signature->parameters);
    bool is_whole = signature->parameters;
    for (cl_uint i = 0; is_whole && i < count; i++)
        is_whole = add_parameter(handle, i, arena, signature);
    if (!is_whole)
        signature->count = 0;
    opencl.clReleaseKernel(handle);
}

/* An image, or a typedef of a pointer, has no element that could be named. */
static bool needs_asking(const gpurtc_parameter *parameter)
{
    const char *star = strchr(parameter->type, '*');
    bool is_named = parameter->passing == GPURTC_PASSING_POINTER
                        ? star && !star[1]
                        : *parameter->type && strcmp(parameter->type, "sampler_t") != 0;
    return !parameter->element && is_named;
}

static void ask_about(const char *type, size_t index, struct bytes *source)
{
    int length = (int)strcspn(type, "*");
    bytes_format(
        source, "\n__kernel __attribute__((reqd_work_group_size(sizeof(%.*s), __alignof__(%.*s),\n",
        length, type, length, type);
    size_t candidate = NO_CANDIDATE;
    for (size_t i = 0; i < COUNT_OF(scalars); i++) {
        bytes_format(source, "#if %s\n", scalars[i].condition);
        for (size_t n = 0; n < COUNT_OF(suffixes); n++)
            bytes_format(source, "__builtin_types_compatible_p(%.*s, %s%s) ? %zu :\n", length, type,
                         scalars[i].name, suffixes[n], ++candidate);
        bytes_append_text(source, "#endif\n");
    }
    bytes_format(source, "%d))) void " PROBE_NAME "(int unused) {}\n", NO_CANDIDATE, index);
}

bool opencl_probe_ask(const struct signature *signature, struct bytes *source)
{
    size_t before = source->size;
    for (size_t i = 0; i < signature->count; i++)
        if (needs_asking(&signature->parameters[i]))
            ask_about(signature->parameters[i].type, i, source);
    return source->size > before;
}

static void take_answer(const size_t answer[3], gpurtc_parameter *parameter)
{
    parameter->element_bytes = (uint32_t)answer[0];
    parameter->alignment = (uint32_t)answer[1];
    parameter->element = GPURTC_ELEMENT_RECORD;
    size_t candidate = answer[2] - NO_CANDIDATE - 1;
    if (candidate >= COUNT_OF(scalars) * COUNT_OF(suffixes))
        return;
    gpurtc_parameter number =
        signature_read_type(scalars[candidate / COUNT_OF(suffixes)].name, GPURTC_BACKEND_OPENCL);
    parameter->element = number.element;
    parameter->number_bytes = number.number_bytes;
}

void opencl_probe_read(cl_program program, cl_device_id device, struct signature *signature)
{
    for (size_t i = 0; i < signature->count; i++) {
        char name[SHORT_TEXT_SIZE];
        snprintf(name, sizeof name, PROBE_NAME, i);
        cl_int result;
        cl_kernel kernel = opencl.clCreateKernel(program, name, &result);
        if (result)
            continue;
        size_t answer[3] = {0};
        opencl.clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                                        sizeof answer, answer, NULL);
        if (answer[0])
            take_answer(answer, &signature->parameters[i]);
        opencl.clReleaseKernel(kernel);
    }
}
