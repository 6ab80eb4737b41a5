"""The package as it is installed. These tests need only NumPy and pytest."""

import importlib.util
import os
import shlex
import sys
from pathlib import Path

import gpurtc
import numpy as np
import pytest
from conftest import ROOT, SAXPY, python, read_csv, run

WORK = f"""
import gpurtc, multiprocessing, numpy

def work(factor):
    y = numpy.ones(2, "f4")
    gpurtc.compile({SAXPY!r})["saxpy"].launch(factor, y.copy(), y, 2, items=2)
    return int(y[0])

def in_pool(method):
    with multiprocessing.get_context(method).Pool(2) as pool:
        return pool.map(work, [1, 2])
"""


def test_a_kernel_runs_on_numpy_arrays():
    x, y = np.arange(1000, dtype="f4"), np.ones(1000, "f4")
    gpurtc.compile(SAXPY)["saxpy"].launch(2.0, x, y, 999, items=1000)
    assert y.tolist() == [*range(1, 1999, 2), 1]


def test_the_tracker_gives_the_tracks_and_parameters_of_gpurtc_track(tracker, events, simulated):
    hits, track_ids = events[0]
    tracks = gpurtc.Tracker("trackml").run(hits)
    assert np.array_equal(tracks.track_id, track_ids)
    expected = read_csv(simulated / "params.csv")
    expected, table = expected[expected["event_id"] == 1], tracks.table()
    assert ("event_id", *table) == expected.dtype.names
    for name, column in table.items():
        assert np.array_equal(column, expected[name].astype(column.dtype)), name


def test_importing_it_imports_nothing_heavy():
    code = "import sys; had = set(sys.modules); import gpurtc; print(*set(sys.modules) - had)"
    foreign = {name for name in python(code).split() if not name.startswith("gpurtc")}
    assert foreign <= {"__future__"}


@pytest.mark.parametrize("name", ["gpurtc-cache", "gpurtc-cc", "gpurtc-embed", "gpurtc-track"])
def test_each_program_is_a_command(name):
    assert gpurtc.__version__ in run(Path(sys.executable).with_name(name), "--version").stdout


def test_it_compiles_in_its_own_worker_and_uses_its_own_libraries(tmp_path):
    code = f"import gpurtc; gpurtc.compile({SAXPY!r}); print(open('/proc/self/maps').read())"
    done = run(sys.executable, "-c", code, GPURTC_CACHE_DIR=tmp_path, PATH="/usr/bin:/bin")
    assert "compiling in this process" not in done.stderr
    for library in ("libgpurtc", "libsodium", "libjansson"):
        [path] = {line.split(maxsplit=5)[5] for line in done.stdout.splitlines() if library in line}
        assert path.startswith(str(Path(gpurtc.prefix()).resolve()))


def test_it_carries_the_licence_of_each_library():
    notice = (ROOT / "tools/python/NOTICE").read_text().lower()
    texts = " ".join(path.name for path in Path(gpurtc.prefix(), "licenses").iterdir())
    for library in Path(gpurtc.prefix() + ".libs").iterdir():
        name = library.name.split("-")[0].removeprefix("lib").replace("crypto", "ssl")
        assert name in notice
        assert name in texts
    assert "LGPL" in texts


def test_a_c_program_builds_against_it(tmp_path):
    example = ROOT / "docs/examples/saxpy"
    variables = {"PKG_CONFIG_PATH": Path(gpurtc.prefix(), "lib/pkgconfig"), "cwd": tmp_path}
    embed = run("pkg-config", "--variable=gpurtc_embed", "gpurtc", **variables).stdout.strip()
    flags = shlex.split(run("pkg-config", "--cflags", "--libs", "gpurtc", **variables).stdout)
    run(embed, example / "saxpy.cu", "--name", "saxpy", "-o", ".", cwd=tmp_path)
    run("cc", example / "main.c", "saxpy.gpurtc.c", "-I.", *flags, cwd=tmp_path)
    assert run(tmp_path / "a.out").stdout == "y = 12 24 36 48\n"


def test_it_finds_nvidias_wheels_without_being_activated(standin_folder, tmp_path):
    """The stand-in driver is too old for the toolkit's NVRTC 13."""
    if not importlib.util.find_spec("nvidia") or not importlib.util.find_spec("nvidia.cuda_nvrtc"):
        pytest.skip("needs the extra cuda12")
    code = """
import gpurtc
print(gpurtc.compile("#include <cuda_fp16.h>\\n__global__ void k(__half *x) {}")["k"])"""
    variables = {"VIRTUAL_ENV": "", "PYTHONPATH": "", "CONDA_PREFIX": "", "PATH": os.defpath}
    variables |= {"LD_LIBRARY_PATH": standin_folder, "STANDIN_DRIVER": 12090, "STANDIN_GPUS": 90}
    variables |= {"GPURTC_BACKEND": "cuda", "GPURTC_LOG": "debug", "GPURTC_CACHE_DIR": tmp_path}
    done = run(sys.executable, "-c", code, **variables)
    assert "k(__half *x)" in done.stdout
    assert str(Path(gpurtc.prefix()).resolve().parent / "nvidia/cuda_nvrtc") in done.stderr


def test_children_work_after_an_early_fork_and_after_spawn(tmp_path):
    main = 'if __name__ == "__main__": print(in_pool("fork"), work(3), in_pool("spawn"))'
    (tmp_path / "job.py").write_text(WORK + main)
    assert run(sys.executable, tmp_path / "job.py").stdout == "[2, 3] 4 [2, 3]\n"


def test_a_late_fork_is_an_error_in_the_child_alone():
    code = """
work(1)
try:
    in_pool("fork")
except gpurtc.DeviceError as error:
    print(work(4), error)"""
    answer = python(WORK + code)
    assert answer.startswith("5 ")
    assert "fork" in answer
