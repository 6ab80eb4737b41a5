// A cudart application that keeps its own memory and stream, and has one CUB template kernel
// compiled at run time. Exits with 1 if the result is wrong, and with 77 if there is no GPU.
#include "sort.gpurtc.h"

#include <algorithm>
#include <cstdio>
#include <cuda_runtime.h>

constexpr int threads = 128, items = 4, key_count = threads * items;

static bool sort_on_device(float *keys, cudaStream_t native_stream)
{
    gpurtc_device_desc current{};
    current.size = sizeof current;
    current.choice = GPURTC_DEVICE_CURRENT;
    char name[64];
    std::snprintf(name, sizeof name, "sort_tiles<float, %d, %d>", threads, items);
    gpurtc_launch launch = gpurtc_launch_over(threads);
    launch.block[0] = threads;
    gpurtc_argument arguments[] = {GPURTC_ARGUMENT(keys)};

    gpurtc_device *device = nullptr;
    gpurtc_program *program = nullptr;
    gpurtc_kernel *kernel = nullptr;
    gpurtc_error *error = nullptr;
    bool failed = gpurtc_device_open(&current, &device, &error) ||
                  gpurtc_stream_adopt(device, native_stream, &launch.stream, &error) ||
                  gpurtc_program_load(device, &sort_bundle, nullptr, &program, &error) ||
                  gpurtc_program_kernel(program, name, &kernel, &error) ||
                  gpurtc_kernel_launch(kernel, &launch, arguments, 1, &error) ||
                  gpurtc_stream_wait(launch.stream, &error);
    if (failed)
        std::fprintf(stderr, "sort: %s\n%s", gpurtc_error_message(error), gpurtc_error_log(error));

    gpurtc_error_destroy(error);
    gpurtc_program_destroy(program);
    gpurtc_stream_destroy(launch.stream);
    gpurtc_device_destroy(device);
    return !failed;
}

int main()
{
    cudaStream_t stream = nullptr;
    float *keys = nullptr;
    cudaError_t status = cudaStreamCreate(&stream);
    if (status == cudaSuccess)
        status = cudaMallocManaged(&keys, key_count * sizeof *keys);
    if (status != cudaSuccess) {
        std::fprintf(stderr, "sort: %s\n", cudaGetErrorString(status));
        return status == cudaErrorNoDevice || status == cudaErrorInsufficientDriver ? 77 : 1;
    }

    for (int i = 0; i < key_count; i++)
        keys[i] = static_cast<float>(i * 37 % key_count);
    bool is_sorted = sort_on_device(keys, stream) && std::is_sorted(keys, keys + key_count) &&
                     keys[key_count - 1] == key_count - 1;
    std::printf("%d keys are %s\n", key_count, is_sorted ? "sorted" : "not sorted");

    cudaFree(keys);
    cudaStreamDestroy(stream);
    return is_sorted ? 0 : 1;
}
