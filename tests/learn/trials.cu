// Each argument is KIND:DIVISOR:LAUNCHES. emulated.c runs the kernels.
#include <cstdio>
#include <cstring>
#include <unistd.h>

extern "C" int cuMemAlloc_v2(float **address, size_t size);

extern "C" __global__ void divide(float *out, const float *in, int divisor)
{
    out[threadIdx.x] = in[threadIdx.x] / divisor;
}

extern "C" __global__ void draw(int *out)
{
    out[threadIdx.x] = atomicAdd(out + 32, 1);
}

int main(int count, char **words)
{
    // malloc puts the two far apart, as the driver does a pool's memory and the rest.
    float *out, *in;
    cudaSetDevice(0);
    cuMemAlloc_v2(&out, 1 << 20);
    cuMemAlloc_v2(&in, 1 << 10);
    for (int i = 0; i < 256; i++)
        in[i] = i + 1;
    for (int word = 1; word < count; word++) {
        char kind[16];
        int divisor = 7, launches = 1;
        sscanf(words[word], "%15[a-z]:%d:%d", kind, &divisor, &launches);
        for (int i = 0; i < launches; i++) {
            if (!strcmp(kind, "same"))
                divide<<<1, 32>>>(out, in, divisor);
            else if (!strcmp(kind, "rising"))
                divide<<<1, 32>>>(out, in, divisor + i);
            else if (!strcmp(kind, "shifting"))
                divide<<<1, 32>>>(out + i % 8, in, divisor);
            else if (!strcmp(kind, "draw"))
                draw<<<1, 32>>>((int *)out);
            else
                _exit(divisor);
        }
    }
    return cudaGetLastError();
}
