"""Compiling and loading; constants, streams, graphs, tuning and the cache."""

import gc
import pickle
import re
import time
import weakref
from concurrent.futures import ThreadPoolExecutor

import gpurtc
import numpy as np
import pytest
from conftest import SAXPY, program, python, run

CONSTANTS = """
#include <gpurtc/kernel.h>
GPURTC_CONSTANT(float, gain);
GPURTC_CONSTANT(int32_t, name[2]);
GPURTC_KERNEL void show(GPURTC_GLOBAL float *out) { *out = gain * (float)name[1]; }
"""


def shown(loaded):
    out = np.zeros(1, "f4")
    loaded["show"].launch(out, grid=1, block=1)
    return out[0]


def test_constants_are_keywords_and_can_be_changed():
    first = gpurtc.compile(CONSTANTS, gain=0.1, constants={"name": [1, 2]})
    assert shown(first) == np.float32(0.1) * 2
    assert shown(first.specialize(name=np.int32([0, 4]))) == np.float32(0.1) * 4
    assert shown(first.specialize(gain=np.float64(0.3))) == np.float32(0.3) * 2
    with pytest.raises(TypeError, match="but given as float"):
        first.specialize(name=np.float32([0, 4]))
    with pytest.raises(KeyError, match="no constant named loss"):
        first.specialize(loss=1)
    with pytest.raises(TypeError, match="the constant gain is None"):
        first.specialize(gain=None)


ALIASES = """
#include <gpurtc/kernel.h>
typedef float real;
typedef uint8_t small;
typedef int64_t whole;
typedef uint64_t large;
typedef bool flag;
typedef enum { OFF, ON } state;
#define WIDE double
#ifndef GPURTC_OPENCL
enum class level : short { LOW };
using index_t = int;
#endif
"""


def with_constants(declared, body="", device=None):
    """`declared` has the type, the dimensions and the value of g0, g1 and so on."""
    lines = [f"GPURTC_CONSTANT({row[0]}, g{i}{row[1]});\n" for i, row in enumerate(declared)]
    kernel = f"GPURTC_KERNEL void show(GPURTC_GLOBAL float *out) {{ {body} }}"
    values = {f"g{i}": row[2] for i, row in enumerate(declared)}
    return gpurtc.compile(ALIASES + "".join(lines) + kernel, device=device, constants=values)


FITTING = [
    ("real", "", 1.5, " == 1.5f"),
    ("real", "", np.float64(0.1), " == 0.1f"),
    ("real", "", 2**24 + 1, " == 16777216"),
    ("real", "[]", [-(2**63), 2**64 - 1], "[1] == 18446744073709551616.0f"),
    ("real", "", -np.inf, " < -3e38f"),
    ("real", "[2]", np.float32([1, 2]), "[1] == 2"),
    ("real", "[]", [1, -2.5, 2**70, np.nan], "[1] == -2.5f"),
    ("small", "[][2]", np.int64([[0, 1], [255, 3]]), "[1][0] == 255"),
    ("small", "[2][2]", [[0, 1], [2.0, 3]], "[1][0] == 2"),
    ("whole", "[]", [-(2**63), 2**63 - 1], "[1] == 0x7fffffffffffffff"),
    ("large", "", 2**64 - 1, " == 0xffffffffffffffff"),
    ("flag", "", "true", ""),
    ("state", "", 1, " == ON"),
    ("WIDE", "", 1e300, " == 1e300"),
]
UNFITTING = [
    ("whole", "", np.float32(2.7)),
    ("whole", "", 2**63),
    ("small", "", np.int64(300)),
    ("small", "[]", np.int8([1, -1, 2])),
    ("large", "", -1),
    ("flag", "", 2),
    ("state", "", 0.5),
    ("real", "", 1e39),
]


def test_a_constant_is_converted_to_a_type_that_only_the_compiler_knows():
    body = "".join(f"out[{i}] = g{i}{row[3]};" for i, row in enumerate(FITTING))
    loaded, out = with_constants(FITTING, body), np.zeros(len(FITTING), "f4")
    loaded["show"].launch(out, grid=1, block=1)
    assert out.tolist() == [1] * len(FITTING)
    assert "warning" not in loaded.info["log"]
    with pytest.raises(TypeError, match=r"real\[2\], which takes 8 bytes, but 12"):
        loaded.specialize(g5=np.float32([1, 2, 3]))


def test_nvrtc_converts_such_constants_too(driver):
    rows = [*FITTING, ("level", "", -3, " == (level)-3"), ("index_t", "", 7, " == 7")]
    body = "".join(f'static_assert(g{i}{row[3]}, "");' for i, row in enumerate(rows))
    assert "warning" not in with_constants(rows, body, driver.device).info["log"]


@pytest.mark.parametrize("is_nvrtc", [False, True])
def test_a_constant_that_does_not_fit_such_a_type_fails_the_compile(request, is_nvrtc):
    device = request.getfixturevalue("driver").device if is_nvrtc else None
    with pytest.raises(gpurtc.CompileError) as caught:
        with_constants(UNFITTING, device=device)
    named = set(re.findall(r"constant g(\d+) does not fit its type", caught.value.log))
    assert named == set(map(str, range(len(UNFITTING))))


def test_options_and_headers_reach_the_compiler():
    text = '#include "kernel.h"\n'
    header = CONSTANTS.replace("gain *", "FACTOR * gain *")
    loaded = gpurtc.compile(
        text,
        headers={"kernel.h": header},
        options="-D 'FACTOR=(1 + 2)'",
        gain=1,
        constants={"name": "0,5"},
    )
    assert (list(loaded), shown(loaded)) == (["show"], 15)


def test_a_file_and_a_bundle_load(tmp_path):
    source = tmp_path / "saxpy é.cu"
    source.write_text(SAXPY.replace("\n", "\r\n"), encoding="utf-8-sig")
    run(program("gpurtc-embed"), source, "--name", "saxpy", "-o", tmp_path)
    for path in (source, tmp_path / "saxpy.gpurtc"):
        kernel, y = gpurtc.load(path)["saxpy"], np.ones(2, "f4")
        kernel.launch(2, np.float32([1, 2]), y, 2, items=2)
        assert y.tolist() == [3, 5]
        with pytest.raises(TypeError, match=r"\*x`"):
            kernel.launch(2, np.ones(2), y, 2, items=2)
    (tmp_path / "cut.gpurtc").write_bytes((tmp_path / "saxpy.gpurtc").read_bytes()[:99])
    with pytest.raises(gpurtc.FormatError, match="cut.gpurtc"):
        gpurtc.load(tmp_path / "cut.gpurtc")
    with pytest.raises(gpurtc.NotFoundError, match="absent.cu"):
        gpurtc.load(tmp_path / "absent.cu")


def test_a_compile_error_has_the_log_and_can_be_pickled():
    with pytest.raises(gpurtc.CompileError) as caught:
        gpurtc.compile(SAXPY.replace("a * x[i]", "b * c"), name="mine.cu")
    error = pickle.loads(pickle.dumps(caught.value))
    assert "mine.cu" in error.cause
    assert len([line for line in error.log.splitlines() if "error" in line]) >= 2
    assert error.log.strip() in str(error)


def test_wrong_names_come_with_the_choices():
    with pytest.raises(KeyError, match="no kernel named daxpy; it has saxpy"):
        gpurtc.compile(SAXPY)["daxpy"]
    with pytest.raises(ValueError, match="'metal' is no back end.*'cuda'"):
        gpurtc.Device(backend="metal")
    with pytest.raises(gpurtc.DeviceError):
        gpurtc.Device(gpurtc.device_count())
    with pytest.raises(TypeError, match="gpurtc.load"):
        gpurtc.compile(SAXPY.encode())


def test_arrays_stay_on_the_device_across_streams_and_events(saxpy):
    device = gpurtc.default_device()
    x, y = device.array([[1, 2], [3, 4]], "f4"), device.zeros((2, 2), "f4")
    first, second = gpurtc.Stream(), gpurtc.Stream()
    start = gpurtc.Event().record(first)
    saxpy.launch(1, x, y, 4, items=4, stream=first)
    second.follow(gpurtc.Event().record(first))
    saxpy.launch(2, y, x, 4, items=4, stream=second)
    end = gpurtc.Event().record(second)
    assert end.milliseconds_since(start) >= 0
    assert end.is_reached
    assert x.read().tolist() == [[3, 6], [9, 12]]


@pytest.mark.parametrize("shape", [(), 3, 5, (2, 0)])
def test_an_array_has_the_shape_that_numpy_gives_its_type(shape):
    made, model = gpurtc.default_device().zeros(shape, ("f4", 3)), np.zeros(shape, ("f4", 3))
    assert (made.shape, made.dtype) == (model.shape, model.dtype)


def test_numpy_copies_an_array_from_the_device():
    values = gpurtc.default_device().array([1, 2], "f4")
    assert np.asarray(values).tolist() == [1, 2]
    assert np.asarray(values, "i2").dtype == "i2"
    with pytest.raises(ValueError, match="without a copy"):
        values.__array__(copy=False)


def test_a_graph_replays_and_outlives_its_program():
    device = gpurtc.default_device()
    y = device.zeros(2, "f4")
    with gpurtc.Graph() as graph:
        kernel = gpurtc.compile(SAXPY)["saxpy"]
        kernel.launch(1, device.array([1, 2], "f4"), y, 2, items=2, stream=graph.stream)
        with pytest.raises(TypeError, match="only arrays that are on the device"):
            kernel.launch(1, np.ones(2, "f4"), y, 2, items=2, stream=graph.stream)
    del kernel
    gc.collect()
    assert y.read().tolist() == [0, 0]
    for _ in range(3):
        graph.launch()
    assert y.read().tolist() == [3, 6]


def test_a_program_lasts_as_long_as_its_kernel_and_no_longer():
    loaded = gpurtc.compile(SAXPY)
    kernel, watched = loaded["saxpy"], weakref.ref(loaded)
    del loaded
    gc.collect()
    assert watched() is not None
    del kernel
    gc.collect()
    assert watched() is None


def test_threads_share_a_kernel(saxpy):
    def work(factor):
        y = np.zeros(64, "f4")
        for _ in range(10):
            saxpy.launch(factor, np.ones(64, "f4"), y, 64, items=64)
        return set(y.tolist())

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(8))) == [{10 * factor} for factor in range(8)]


@pytest.fixture
def tunable(tmp_path):
    gpurtc.cache.configure(folder=tmp_path)
    text = """
        #include <gpurtc/kernel.h>
        GPURTC_CONSTANT(int32_t, pace);
        GPURTC_KERNEL void show(GPURTC_GLOBAL float *out) { *out = pace; }"""
    yield lambda: gpurtc.compile(text, pace=1)
    gpurtc.cache.configure()


def test_tuning_keeps_the_fastest_variant_with_the_same_output(tunable):
    lent = []

    def trial(variant):
        pace = shown(variant)
        lent.append(variant["show"])
        time.sleep(0.3 if pace == 1 else 0)
        return np.array([pace == 3])

    tuning = tunable().tune(trial, blocks=[], repeats=1, pace=[2, 3])
    assert (tuning.rejected, shown(tuning.program), tunable().tuned_value("pace", 1)) == (1, 2, 2)
    with pytest.raises(ValueError, match="only as long as its trial"):
        lent[0].launch(None, items=1)


def test_an_exception_in_a_trial_ends_the_tuning_and_keeps_nothing(tunable):
    def trial(variant):
        if shown(variant) == 3:
            raise KeyboardInterrupt
        time.sleep(0.1 if shown(variant) == 1 else 0)
        return np.zeros(1)

    with pytest.raises(KeyboardInterrupt):
        tunable().tune(trial, blocks=[], repeats=1, pace=[2, 3])
    assert shown(tunable()) == 1


def test_tuning_takes_its_candidates_from_arrays(tunable):
    found = tunable().tune(lambda _: np.zeros(1), blocks=np.array([1, 2]), repeats=1)
    assert found.variants > 1


def test_another_process_starts_from_an_exported_cache(tmp_path):
    code = f"""
import gpurtc
from gpurtc import cache
cache.configure(folder="cache", max_size="50M")
gpurtc.compile({SAXPY!r})["saxpy"]
open("archive", "wb").write(cache.export())
print(cache.counts()["stored"], *sorted(entry["format"] for entry in cache.entries()))
print(cache.clear(), cache.entries())"""
    assert re.fullmatch(r"2 \w+ signature\n2 \[\]", python(code, cwd=tmp_path))
    code = f"""
import gpurtc
gpurtc.cache.attach(open("archive", "rb").read())
loaded = gpurtc.compile({SAXPY!r})
print(loaded.info["cached"], loaded["saxpy"].parameters[1])"""
    variables = {"GPURTC_NO_COMPILE": 1, "GPURTC_CACHE_DIR": tmp_path / "cache"}
    assert python(code, cwd=tmp_path, **variables) == "1 const float *x"


def test_objects_of_a_device_refuse_to_be_pickled_or_made_empty(saxpy):
    device = gpurtc.default_device()
    for made in (device, saxpy, gpurtc.compile(SAXPY), gpurtc.Stream(), device.empty(1, "f4")):
        with pytest.raises(TypeError, match="pickle"):
            pickle.dumps(made)
    for kind in (gpurtc.Kernel, gpurtc.Program):
        with pytest.raises(TypeError):
            kind()
