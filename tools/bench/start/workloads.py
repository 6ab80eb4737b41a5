#!/usr/bin/env python3
"""The benchmark's kernels. `workloads.py NAME FILE` writes one workload as a single source."""

import sys
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Workload:
    """Every kernel is `extern "C" kernel_N(float *data, int n)`, for one block of 128 threads."""

    prelude: str
    bodies: list[str]

    def kernel(self, index: int) -> str:
        head = f'extern "C" __global__ void kernel_{index}(float *data, int n)'
        return f"{head}\n{{\n    int i = threadIdx.x;\n{self.bodies[index]}}}\n"

    def whole(self) -> str:
        return self.prelude + "\n".join(self.kernel(i) for i in range(len(self.bodies)))

    def alone(self, index: int) -> str:
        """One kernel as a source of its own, for the compilers that libgpurtc is compared with."""
        return self.prelude.replace(OFFSET, "constexpr float offset = 1;") + self.kernel(index)


OFFSET = "GPURTC_CONSTANT(float, offset);"
CUB = f"#include <cub/block/block_radix_sort.cuh>\n{OFFSET}\n"
KNOBS = "".join(f"GPURTC_CONSTANT(float, knob_{k});\n" for k in range(5))


def algebra(seed: int, size: int, products: int) -> str:
    """Unrolled products of small matrices, as in a Kalman filter."""
    return f"""\
    constexpr int N = {size};
    float a[N * N], b[N * N];
#pragma unroll
    for (int k = 0; k < N * N; k++)
        a[k] = data[min(i + k, n - 1)];
#pragma unroll
    for (int step = 0; step < {products}; step++) {{
#pragma unroll
        for (int k = 0; k < N * N; k++) {{
            b[k] = {seed}.5f + step;
#pragma unroll
            for (int j = 0; j < N; j++)
                b[k] += a[k / N * N + j] * a[j * N + k % N];
        }}
#pragma unroll
        for (int k = 0; k < N * N; k++)
            a[k] = b[k] * a[k];
    }}
    data[i] = a[0] + a[N * N - 1];
"""


def sort(seed: int) -> str:
    return f"""\
    using Sort = cub::BlockRadixSort<float, 128, 4>;
    __shared__ typename Sort::TempStorage storage;
    float keys[4];
    for (int k = 0; k < 4; k++)
        keys[k] = data[(4 * i + k) % n] + offset * {seed + 1};
    Sort(storage).Sort(keys);
    data[i] = keys[0];
"""


WORKLOADS = {
    "small": Workload("", ["    if (i < n)\n        data[i] = 2 * data[i] + 1;\n"]),
    "knobs": Workload(KNOBS, ["    data[i % n] = knob_0 + knob_1 + knob_2 + knob_3 + knob_4;\n"]),
    "sort": Workload(CUB, [sort(0)]),
    "sorts": Workload(CUB, [sort(seed) for seed in range(32)]),
    "light": Workload("", [algebra(seed, 4, 3) for seed in range(100)]),
    "heavy": Workload("", [algebra(seed, 5, 14) for seed in range(100)]),
}

if __name__ == "__main__":
    Path(sys.argv[2]).write_text(WORKLOADS[sys.argv[1]].whole())
