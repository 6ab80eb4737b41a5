/* The baselines, without libgpurtc.
 *
 *   probe-plain driver (FILE SYMBOL)...               load compiled code from files
 *   probe-plain nvrtc THREADS INCLUDE_FOLDER FILE...  compile kernel_N from file N, and load it
 */
#include "probe.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <nvrtc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* NVRTC is opened on the clock, as any program that may not need it would. */
#define NVRTC(function) ((__typeof__(function) *)dlsym(nvrtc, #function))

enum {
    MOST_THREADS = 256
};

static void *nvrtc;
static char architecture[32];
static char *includes[2];
static char **sources;
static char **codes;
static int source_count;
static atomic_int next_source;

static char *read_file(const char *path)
{
    struct stat status;
    int descriptor = open(path, O_RDONLY);
    probe_require(descriptor >= 0 && fstat(descriptor, &status) == 0, path);
    char *data = malloc(status.st_size + 1);
    probe_require(data && read(descriptor, data, status.st_size) == status.st_size, path);
    data[status.st_size] = '\0';
    close(descriptor);
    return data;
}

static CUmodule load(char *code)
{
    CUmodule module;
    probe_check(cuModuleLoadData(&module, code));
    free(code);
    return module;
}

static CUfunction function_of(CUmodule module, const char *symbol)
{
    CUfunction function;
    probe_check(cuModuleGetFunction(&function, module, symbol));
    return function;
}

static void launch(CUfunction function, bool is_copy)
{
    int items = PROBE_ITEMS;
    int zero = 0;
    void *usual[] = {&probe_data, &items};
    void *copy[] = {&probe_data, &probe_data, &zero, &items};
    probe_check(cuLaunchKernel(function, 1, 1, 1, PROBE_THREADS, 1, 1, 0, NULL,
                               is_copy ? copy : usual, NULL));
    probe_check(cuCtxSynchronize());
}

static void load_files(char **pairs, int count)
{
    CUmodule module = NULL;
    CUfunction function = NULL;
    CUfunction copy = NULL;
    for (int i = 0; i + 1 < count; i += 2) {
        if (i == 0 || strcmp(pairs[i], pairs[i - 2]) != 0)
            module = load(read_file(pairs[i]));
        function = function_of(module, pairs[i + 1]);
        if (strcmp(pairs[i + 1], PROBE_TRACKING_KERNEL) == 0)
            copy = function;
    }
    launch(copy ? copy : function, copy);
}

static void *compile_some(void *unused)
{
    const char *options[] = {architecture, "--no-cache", "-std=c++17", includes[0], includes[1]};
    for (int i = next_source++; i < source_count; i = next_source++) {
        char *text = read_file(sources[i]);
        nvrtcProgram program;
        size_t size = 0;
        probe_require(!NVRTC(nvrtcCreateProgram)(&program, text, "kernel.cu", 0, NULL, NULL) &&
                          !NVRTC(nvrtcCompileProgram)(program, 5, options) &&
                          !NVRTC(nvrtcGetCUBINSize)(program, &size) && size,
                      sources[i]);
        codes[i] = malloc(size);
        probe_require(codes[i] && !NVRTC(nvrtcGetCUBIN)(program, codes[i]), sources[i]);
        NVRTC(nvrtcDestroyProgram)(&program);
        free(text);
    }
    return unused;
}

static void compile_files(long thread_count, const char *folder, char **files, int count)
{
    int major;
    int minor;
    probe_check(cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 0));
    probe_check(cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 0));
    snprintf(architecture, sizeof architecture, "-arch=sm_%d%d", major, minor);
    char library[32];
    snprintf(library, sizeof library, "libnvrtc.so.%d", CUDA_VERSION / 1000);
    nvrtc = dlopen(library, RTLD_LAZY);
    sources = files;
    source_count = count;
    codes = calloc(count, sizeof *codes);
    probe_require(nvrtc && codes && thread_count <= MOST_THREADS &&
                      asprintf(&includes[0], "-I%s", folder) > 0 &&
                      asprintf(&includes[1], "-I%s/cccl", folder) > 0,
                  "cannot start NVRTC");
    pthread_t threads[MOST_THREADS];
    for (long i = 1; i < thread_count; i++)
        probe_require(!pthread_create(&threads[i], NULL, compile_some, NULL), "no thread");
    compile_some(NULL);
    for (long i = 1; i < thread_count; i++)
        pthread_join(threads[i], NULL);
    CUfunction function = NULL;
    for (int i = 0; i < count; i++) {
        char symbol[32];
        snprintf(symbol, sizeof symbol, "kernel_%d", i);
        function = function_of(load(codes[i]), symbol);
    }
    launch(function, false);
}

int main(int argc, char **argv)
{
    probe_require(argc >= 4, "too few arguments");
    probe_start();
    double start = probe_milliseconds();
    if (strcmp(argv[1], "driver") == 0)
        load_files(argv + 2, argc - 2);
    else
        compile_files(strtol(argv[2], NULL, 10), argv[3], argv + 4, argc - 4);
    double elapsed = probe_milliseconds() - start;
    printf("{\"ms\": %.4f, \"resident_mb\": %.2f}\n", elapsed, probe_resident_megabytes());
    return 0;
}
