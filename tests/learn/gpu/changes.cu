// Launches each kernel in its usual way. With an argument, it then changes one fact at a time.
#include "kernels.cu"

#include <cstdio>
#include <vector>

enum {
    BLOCKS = 2048,
    THREADS = 256,
    COUNT = BLOCKS * THREADS
};

static unsigned *out, *in;

static void show(const char *what)
{
    static std::vector<unsigned> host(COUNT);
    cudaMemcpy(host.data(), out, COUNT * sizeof *out, cudaMemcpyDeviceToHost);
    unsigned long long sum = 0;
    for (unsigned each : host)
        sum = sum * 1000003 + each;
    unsigned count = 0;
    cudaMemcpyFromSymbol(&count, launches, sizeof count);
    printf("%s: %llx after %u, error %d\n", what, sum, count, cudaGetLastError());
}

#define SHOW(...) (__VA_ARGS__, show(#__VA_ARGS__))

static void set_moduli(unsigned first, unsigned second)
{
    const unsigned given[] = {first, second};
    void *address;
    cudaGetSymbolAddress(&address, moduli);
    cudaMemcpy(address, given, sizeof given, cudaMemcpyHostToDevice);
}

static void launch_as_usual()
{
    cudaMalloc(&out, COUNT * sizeof *out);
    cudaMalloc(&in, COUNT * sizeof *in);
    set_moduli(7, 13);
    by_constants<<<BLOCKS, THREADS>>>(in);
    for (int i = 0; i < 4; i++) {
        SHOW(by_values<<<BLOCKS, THREADS>>>(out, 7, 100));
        SHOW(by_values<<<BLOCKS, THREADS>>>(out, 11, 100));
        SHOW(by_fields<<<BLOCKS, THREADS>>>(Grid{-3, 9, out, 5}));
        SHOW(by_constants<<<BLOCKS, THREADS>>>(out));
        SHOW(by_alignment<<<BLOCKS, THREADS>>>(out, in));
        SHOW(by_aliasing<<<BLOCKS, THREADS>>>(out, in));
        SHOW(by_merging<<<COUNT / 4 - 3, 4>>>(out, in, COUNT));
        SHOW(by_tiles<<<dim3(4, COUNT / 16 - 1), 4>>>(out, in));
        SHOW(by_repacking<<<2, dim3(16, 64)>>>(out, in));
        SHOW(by_transposing<<<dim3(16, 64), dim3(32, 16)>>>(out, in));
        SHOW(by_joining<<<BLOCKS, THREADS>>>(out, in, 2));
    }
}

static void launch_in_a_graph()
{
    cudaGraph_t graph;
    cudaGraphNode_t node;
    cudaKernelNodeParams parameters = {};
    size_t count = 1;
    cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal);
    by_values<<<BLOCKS, THREADS, 0, cudaStreamPerThread>>>(out, 7, 100);
    cudaStreamEndCapture(cudaStreamPerThread, &graph);
    cudaGraphGetNodes(graph, &node, &count);
    cudaGraphKernelNodeGetParams(node, &parameters);
    printf("the graph has the original: %d\n", parameters.func == (void *)by_values);
}

static void change_each_fact()
{
    SHOW(by_values<<<BLOCKS, THREADS>>>(out, 8, 100));
    SHOW(by_values<<<BLOCKS, THREADS>>>(out, 7, 99));
    SHOW(by_values<<<BLOCKS, THREADS / 2>>>(out, 7, 100));
    SHOW(by_values<<<BLOCKS, dim3(THREADS / 2, 2)>>>(out, 7, 100));
    SHOW(by_values<<<BLOCKS / 2, THREADS>>>(out, 7, 100));
    SHOW(by_values<<<BLOCKS, THREADS, 1 << 20>>>(out, 7, 100));
    SHOW(by_fields<<<BLOCKS, THREADS>>>(Grid{4, 9, out, 5}));
    SHOW(by_fields<<<BLOCKS, THREADS>>>(Grid{-3, 10, out, 5}));
    SHOW(by_fields<<<BLOCKS, THREADS>>>(Grid{-3, 9, out, 6}));
    SHOW(by_alignment<<<BLOCKS, THREADS>>>(out, in + 1));
    SHOW(by_aliasing<<<BLOCKS, THREADS>>>(out, out));
    SHOW(by_merging<<<COUNT / 4 - 3, 4>>>(out, in, COUNT / 2));
    SHOW(by_merging<<<COUNT / 4 - 2, 4>>>(out, in, COUNT));
    SHOW(by_tiles<<<dim3(4, COUNT / 16), 4>>>(out, in));
    SHOW(by_repacking<<<3, dim3(16, 64)>>>(out, in));
    SHOW(by_repacking<<<2, dim3(32, 32)>>>(out, in));
    SHOW(by_transposing<<<dim3(8, 64), dim3(32, 16)>>>(out, in));
    SHOW(by_joining<<<BLOCKS, THREADS>>>(out, in, 3));
    set_moduli(7, 14);
    SHOW(by_constants<<<BLOCKS, THREADS>>>(out));
    unsigned divisor = 7, rounds = 100;
    void *arguments[] = {&out, &divisor, &rounds};
    SHOW(cudaLaunchKernel((void *)by_values, BLOCKS, THREADS, arguments));
    launch_in_a_graph();
    cudaDeviceReset();
    launch_as_usual();
}

int main(int count, char **)
{
    launch_as_usual();
    if (count > 1)
        change_each_fact();
}
