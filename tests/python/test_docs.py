"""Every Python example of the README and the manual, and the commands of python.md.

A page's blocks run in order, in one namespace and one folder that has two simulated events. A block
that imports CuPy or PyTorch is only compiled where that cannot run. One whose first line says CUDA
runs on the stand-in driver where there is no GPU.
"""

import doctest
import importlib.util
import os
import re
import shlex
import shutil
import sys
from pathlib import Path

import gpurtc
import pytest
from conftest import HAS_CUDA_DRIVER, ROOT, run

FENCE = re.compile(r"^```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
COMMANDS = re.compile(r"python -m gpurtc\.track|acts_sequence\.py|tools/bench/python")
# What makes each benchmark short, and a line that it must print.
BENCHMARKS = {
    "launch_cost.py": ("--rounds 2", r"^gpurtc, own arrays +\d"),
    "warm_start.py": ("--rounds 2", r"^gpurtc +\d"),
    "parquet_rate.py": ("--events 2 --rounds 1 --host-only", r"^tracks, one file +\d"),
}


def blocks():
    for page in [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/*.md"))]:
        text = page.read_text()
        for fence in FENCE.finditer(text):
            language, code = fence.groups()
            if language in ("python", "pycon") or (
                page.name == "python.md" and COMMANDS.search(code)
            ):
                line = text.count("\n", 0, fence.start()) + 1
                yield pytest.param(page, line, language, code, id=f"{page.name}:{line}")


@pytest.fixture(scope="module")
def pages():
    return {}


def run_commands(code):
    if "acts_sequence" in code:
        if not importlib.util.find_spec("acts"):
            pytest.skip("needs pyacts")
        # Its own detector would take a compile. TrackML's has the same layers.
        code = code.strip().replace("docs/", f"{ROOT}/docs/") + " trackml"
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    printed = run("bash", "-ec", code, PATH=path).stdout
    if "acts_sequence" in code:
        counts = re.findall(r"^event \d: (\d+) tracks of 40 muons", printed, re.MULTILINE)
        assert len(counts) == 2
        assert all(36 <= int(count) <= 42 for count in counts)


def run_benchmarks(code: str, request: pytest.FixtureRequest) -> None:
    variables = {}
    if not HAS_CUDA_DRIVER:
        variables["LD_LIBRARY_PATH"] = request.getfixturevalue("standin_folder")
    for line in code.splitlines():
        script, *shown = shlex.split(line, comments=True)
        added, pattern = BENCHMARKS[Path(script).name]
        done = run(sys.executable, "-B", ROOT / script, *shown, *added.split(), **variables)
        assert re.search(pattern, done.stdout, re.MULTILINE), done.stdout


@pytest.mark.parametrize(("page", "line", "language", "code"), list(blocks()))
def test_example(page, line, language, code, pages, request, monkeypatch, tmp_path_factory):
    if page not in pages:
        folder = tmp_path_factory.mktemp("page")
        shutil.copytree(request.getfixturevalue("simulated"), folder, dirs_exist_ok=True)
        shutil.copy(ROOT / "docs/examples/saxpy/saxpy.cu", folder)
        pages[page] = folder, {}
    folder, namespace = pages[page]
    monkeypatch.chdir(folder)
    if "tools/bench/python" in code:
        return run_benchmarks(code, request)
    if language == "sh":
        return run_commands(code)
    if language == "pycon":
        examples = doctest.DocTestParser().get_doctest(code, {}, page.name, str(page), line)
        examples.globs = namespace
        runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
        assert runner.run(examples, clear_globs=False) == (0, len(examples.examples))
        return None
    compiled = compile("\n" * line + code, str(page), "exec")
    for library in re.findall(r"^import (cupy|torch)", code, re.MULTILINE):
        if not HAS_CUDA_DRIVER or not importlib.util.find_spec(library):
            pytest.skip(f"compiled only: needs a GPU and {library}")
    if re.match("#.*CUDA", code) and not HAS_CUDA_DRIVER:
        monkeypatch.setattr(gpurtc._device, "_default", [request.getfixturevalue("driver").device])
    exec(compiled, namespace)  # noqa: S102
    return None
