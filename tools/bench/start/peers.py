#!/usr/bin/env python3
"""One start of a Python peer: `peers.py cupy|cuda.core SOURCE CACHE_FOLDER`.

The clock starts after the imports and the device's context, and stops at the end of the first
launch. Exits with 77 if the peer is not installed.
"""

import json
import os
import sys
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

THREADS, ITEMS = 128, 512


def prepare_cupy(source: str, cache: str) -> Callable[[], None]:
    os.environ["CUPY_CACHE_DIR"] = cache
    cupy, numpy = import_module("cupy"), import_module("numpy")
    data = cupy.empty(ITEMS, dtype=numpy.float32)
    cupy.cuda.Device().synchronize()

    def start() -> None:
        kernel = cupy.RawKernel(source, "kernel_0", options=("--std=c++17",))
        kernel((1,), (THREADS,), (data, numpy.int32(ITEMS)))
        cupy.cuda.Device().synchronize()

    return start


def prepare_cuda_core(source: str, cache: str) -> Callable[[], None]:
    core, utils = import_module("cuda.core"), import_module("cuda.core.utils")
    numpy = import_module("numpy")
    device = core.Device()
    device.set_current()
    stream = device.create_stream()
    data = device.allocate(4 * ITEMS, stream=stream)
    stream.sync()

    def start() -> None:
        options = core.ProgramOptions(std="c++17", arch=f"sm_{device.arch}")
        with utils.FileStreamProgramCache(cache) as programs:
            code = core.Program(source, "c++", options=options).compile("cubin", cache=programs)
        shape = core.LaunchConfig(grid=1, block=THREADS)
        core.launch(stream, shape, code.get_kernel("kernel_0"), data, numpy.int32(ITEMS))
        stream.sync()

    return start


def main() -> None:
    prepare = {"cupy": prepare_cupy, "cuda.core": prepare_cuda_core}[sys.argv[1]]
    try:
        start = prepare(Path(sys.argv[2]).read_text(), sys.argv[3])
    except ImportError:
        sys.exit(77)
    begun = time.perf_counter()
    start()
    print(json.dumps({"ms": 1e3 * (time.perf_counter() - begun)}))


if __name__ == "__main__":
    main()
