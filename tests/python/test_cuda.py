"""What only CUDA has, on the stand-in driver."""

import struct
import sys

import gpurtc
import numpy as np
import pytest
from conftest import HERE, SAXPY, program, python, run

SAMPLE = """
import gpurtc
text = 'typedef double real; extern "C" __global__ void k(const real *in, short n) {}'
print(gpurtc.compile(text)["k"])
"""


@pytest.fixture
def on_standin(standin_folder, tmp_path):
    return {
        "LD_LIBRARY_PATH": standin_folder,
        "GPURTC_BACKEND": "cuda",
        "GPURTC_CACHE_DIR": tmp_path / "cache",
        "STANDIN_GPUS": 90,
    }


def test_a_template_is_checked_by_its_instance(driver):
    text = "template <class T> __global__ void fill(T *out, T value) { *out = value; }"
    templates = gpurtc.compile(text, device=driver.device)
    out = driver.device.zeros(1, "i2")
    templates["fill<short>"].launch(out, -7, items=1)
    assert driver.parameters("Ph")[1] == -7
    with pytest.raises(TypeError, match=r"argument 1 of fill<double> is `double \*out`"):
        templates["fill<double>"].launch(out, 1.0, items=1)


def test_halves_bools_and_complex_numbers_are_packed(driver):
    text = """
        #include <cuda_bf16.h>
        #include <cuda_fp16.h>
        __global__ void k(__half a, __nv_bfloat16 b, bool c, double2 d, const __half *e) {}"""
    kernel = gpurtc.compile(text, device=driver.device)["k"]
    kernel.launch(1.5, 1.01, np.True_, 3 + 4j, np.zeros(2, "f2"), items=1)
    bfloat = struct.unpack("<I", struct.pack("<f", 1.0078125))[0] >> 16
    assert driver.parameters("<eH?11xdd") == (1.5, bfloat, True, 3.0, 4.0)
    with pytest.raises(TypeError, match="`bool c`.*range"):
        kernel.launch(1.5, 1.0, 2, 3 + 4j, None, items=1)
    with pytest.raises(TypeError, match="`__half a`.*range"):
        kernel.launch(1e6, 1.0, True, 3 + 4j, None, items=1)


def test_variables_are_written_and_read(driver):
    text = "__device__ float gains[3]; __global__ void k(float *out) { *out = gains[0]; }"
    loaded = gpurtc.compile(text, device=driver.device)
    loaded.write("gains", np.float32([1, 2, 3]))
    loaded.write("gains", np.float32(9), offset=4)
    assert loaded.read("gains", "f4", 3).tolist() == [1, 9, 3]
    with pytest.raises(TypeError, match="NumPy value"):
        loaded.write("gains", 1.0)
    swapped = [("gains", ">f4", 3)]
    with pytest.raises(TypeError, match="NumPy value"):
        loaded.write("gains", np.zeros(1, swapped))
    with pytest.raises(TypeError, match="cannot be of type"):
        loaded.read("gains", swapped)
    with pytest.raises(KeyError, match="losses"):
        loaded.read("losses", "f4")


def test_without_known_types_only_exact_sizes_serve(driver, tmp_path):
    (tmp_path / "k.ptx").write_text(
        ".version 8.0\n.target sm_90\n.address_size 64\n"
        ".visible .entry k(.param .u64 a, .param .u32 b) { ret; }\n"
    )
    kernel = gpurtc.load(tmp_path / "k.ptx", device=driver.device)["k"]
    kernel.launch(np.zeros(2), np.int32(5), items=1)
    assert "launch default" in driver.calls()
    with pytest.raises(TypeError, match="argument 2 of k is `4 bytes`.*NumPy scalar"):
        kernel.launch(None, 5, items=1)


def test_a_stored_signature_opens_under_its_key(on_standin, tmp_path):
    """The sample is of the binary format's version 2, and is never changed."""
    archive = tmp_path / "archive"
    archive.write_bytes((HERE / "signature-2.archive").read_bytes())
    run(program("gpurtc-cache"), "import", archive, **on_standin)
    assert "signature of k" in python(
        "import gpurtc, subprocess\n"
        "[entry] = (e for e in gpurtc.cache.entries() if e['format'] == 'signature')\n"
        f"subprocess.run([{str(program('gpurtc-cache'))!r}, 'show', entry['key']])",
        **on_standin,
    )


def test_a_recording_warms_the_signature_too(on_standin, tmp_path):
    python(SAMPLE, GPURTC_RECORD=tmp_path / "recording", **on_standin)
    on_standin["GPURTC_CACHE_DIR"] = tmp_path / "warmed"
    run(program("gpurtc-cache"), "warm", tmp_path / "recording", "--arch=sm_90", **on_standin)
    assert "k(const double *in, short n)" in python(SAMPLE, GPURTC_NO_COMPILE=1, **on_standin)


def test_ctrl_c_stops_a_compile_and_other_threads_run_meanwhile(on_standin):
    """The compile would take minutes, and the thread that sends the signal needs the GIL."""
    code = f"""
import gpurtc, os, signal, threading
signal.signal(signal.SIGINT, signal.default_int_handler)
slow = '''
template <int N, int M> __device__ __noinline__ float f(float x) {{
    if constexpr (N) return f<N - 1, 2 * M>(x) * f<N - 1, 2 * M + 1>(x + 1); else return x + M;
}}
__global__ void k(float *x) {{ *x = f<20, 0>(*x); }}'''
gpurtc.default_device()
threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    gpurtc.compile(slow)
except KeyboardInterrupt:
    print("stopped, then", *gpurtc.compile({SAXPY!r}))
"""
    stopped = run("timeout", 30, sys.executable, "-c", code, **on_standin)
    assert stopped.stdout.strip() == "stopped, then saxpy"
