/* A hipRTC that hands every call to NVRTC and gives back a cubin, for the forwarding HIP runtime.
 * FORWARD_ARCH names the NVIDIA GPU (default sm_90). */
#include "vendor/hiprtc.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DECLARE(need, result, name, parameters) result name parameters;
HIPRTC_FUNCTIONS(DECLARE)

/* NVRTC's functions take the same arguments as hipRTC's and number their results alike. */
static struct hiprtc_api nvrtc;

static void find(void *library, const char *hip_name, void *function)
{
    /* hipRTC's "Code" is NVRTC's "CUBIN". */
    const char *code = strstr(hip_name, "GetCode");
    char name[64];
    snprintf(name, sizeof name, code ? "nvrtcGetCUBIN%s" : "nvrtc%s",
             code ? code + strlen("GetCode") : hip_name + strlen("hiprtc"));
    void *address = dlsym(library, name);
    memcpy(function, &address, sizeof address);
}

static bool load_nvrtc(void)
{
    static const char *const NAMES[] = {"libnvrtc.so.13", "/usr/local/cuda/lib64/libnvrtc.so"};
    void *library = NULL;
    for (size_t i = 0; !library && i < COUNT_OF(NAMES); i++)
        library = dlopen(NAMES[i], RTLD_LAZY);
    if (!library)
        return false;
#define FIND(need, result, name, parameters) find(library, #name, &nvrtc.name);
    HIPRTC_FUNCTIONS(FIND)
    return true;
}

hiprtcResult hiprtcCreateProgram(hiprtcProgram *program, const char *source, const char *name,
                                 int count, const char **texts, const char **names)
{
    return load_nvrtc() ? nvrtc.hiprtcCreateProgram(program, source, name, count, texts, names) : 1;
}

/* NULL for what only clang takes. */
static const char *translate(const char *option)
{
    static const char *const PAIRS[][2] = {
        {"-ffast-math", "--use_fast_math"},
        {"-ffp-contract=off", "--fmad=false"},
        {"-fgpu-flush-denormals-to-zero", "--ftz=true"},
    };
    for (size_t i = 0; i < COUNT_OF(PAIRS); i++)
        if (strcmp(option, PAIRS[i][0]) == 0)
            return PAIRS[i][1];
    bool is_common = strncmp(option, "-std=", 5) == 0 || option[1] == 'D' || option[1] == 'U';
    return is_common ? option : NULL;
}

/* AMD's functions for a wavefront, which the tracker calls. */
static const char *const BUILTINS[] = {
    "-D__ballot(yes)=__ballot_sync(~0u,yes)",
    "-D__builtin_amdgcn_ds_bpermute(byte,value)=__shfl_sync(~0u,value,(byte)/4)",
    "-D__builtin_amdgcn_fence(order,scope)=",
    "-D__builtin_amdgcn_wave_barrier=__syncwarp",
};

hiprtcResult hiprtcCompileProgram(hiprtcProgram program, int count, const char **options)
{
    char architecture[64];
    const char *named = getenv("FORWARD_ARCH");
    snprintf(architecture, sizeof architecture, "-arch=%s", named ? named : "sm_90");
    const char *command[count + 4 + COUNT_OF(BUILTINS)];
    int used = 0;
    command[used++] = architecture;
    command[used++] = "-default-device";
    command[used++] = "--no-cache";
    command[used++] = "-D__HIPCC_RTC__=1";
    for (size_t i = 0; i < COUNT_OF(BUILTINS); i++)
        command[used++] = BUILTINS[i];
    for (int i = 0; i < count; i++)
        if ((command[used] = translate(options[i])))
            used++;
    return nvrtc.hiprtcCompileProgram(program, used, command);
}

#define FORWARD(result, name, parameters, arguments) \
    result name parameters                           \
    {                                                \
        return nvrtc.name arguments;                 \
    }

/* clang-format off */
FORWARD(const char *, hiprtcGetErrorString, (hiprtcResult code), (code))
FORWARD(hiprtcResult, hiprtcDestroyProgram, (hiprtcProgram *program), (program))
FORWARD(hiprtcResult, hiprtcAddNameExpression, (hiprtcProgram program, const char *name),
        (program, name))
FORWARD(hiprtcResult, hiprtcGetLoweredName,
        (hiprtcProgram program, const char *name, const char **symbol), (program, name, symbol))
FORWARD(hiprtcResult, hiprtcGetProgramLogSize, (hiprtcProgram program, size_t *size),
        (program, size))
FORWARD(hiprtcResult, hiprtcGetProgramLog, (hiprtcProgram program, char *log), (program, log))
FORWARD(hiprtcResult, hiprtcGetCodeSize, (hiprtcProgram program, size_t *size), (program, size))
FORWARD(hiprtcResult, hiprtcGetCode, (hiprtcProgram program, char *code), (program, code))
/* clang-format on */
