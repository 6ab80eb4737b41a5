/* A whole program, as nvcc builds it. */
#include "mixed_helpers.h"

#include <cuda_runtime.h>
#include <iostream>
#include <vector>

using std::cout;
using namespace std;

const int TILE = 4;
const std::string title = "shift";
static std::vector<float> history;
int count = 0;

struct Shift {
    float offset;
    int steps[2];

    __host__ __device__ float apply(float value) const;
    void print(std::ostream &out) const
    {
        out << offset << std::endl;
    }
};

float Shift::apply(float value) const
{
    return value + offset * (steps[0] + steps[1]);
}

std::ostream &operator<<(std::ostream &out, const Shift &shift)
{
    shift.print(out);
    return out;
}

constexpr int twice(int value)
{
    return 2 * value;
}

static __global__ void shift_values(float *values, Shift shift, int count)
{
    int index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index < count)
        values[index] = shift.apply(values[index]) + twice(TILE) + floor(M_PI);
}

/* The host's name for it is one that the kernel uses too. */
static void values(std::vector<float> &host)
{
    float *device;
    CHECK(cudaMalloc(&device, host.size() * sizeof(float)));
    shift_values<<<1, 32>>>(device, Shift{1, {2, 3}}, (int)host.size());
    CHECK(cudaFree(device));
}

int main()
{
    std::vector<float> host(32);
    values(host);
    cout << title << '\n';
}
