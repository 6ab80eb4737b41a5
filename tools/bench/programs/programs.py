"""Whole CUDA programs for the benchmarks: finding, drawing, building, running and comparing them.

A source of programs is a folder or a JSON file.

In a folder, each subfolder with a Makefile is a program. `make CC=nvcc ARCH=sm_90` builds it, and
the first command of `make run` runs it.

A JSON file lists objects with a "name", a "folder", the commands to "build" it, the command to
"run" it, and perhaps a "group". Commands are lists of words, and run in a copy of the folder. In
them {launcher} stands for gpurtc-cc or for nothing, and {nvcc} for nvcc with that before it.
"""

import argparse
import json
import os
import random
import re
import shlex
import shutil
import signal
import statistics
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

BUILD_SECONDS = 600
VERDICT = re.compile(r"\b(pass(?:ed)?|fail(?:ed)?|mismatch|incorrect)\b", re.IGNORECASE)
MEASUREMENT = re.compile(
    r"time(?!_? ?step)|elapsed|took|speed|(?<![a-z])(?<!error )rates?\b|\bperf(?:ormance)?\b"
    r"|throughput|bandwidth|flop|/s|\bsec(?:ond)?s?\b|\d ?\(?[mun]?s\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Program:
    name: str
    folder: Path
    build: list[list[str]]
    run: list[str]
    group: str = "all"


@dataclass
class Run:
    status: int | None  # None after a time-out
    output: str
    log: str
    seconds: float
    kernel_seconds: float = 0
    launches: int = 0


@dataclass
class Build:
    program: Program
    folder: Path
    seconds: float = 0
    failure: str = ""
    runs: list[Run] = field(default_factory=list)


def execute(words: list[str], folder: Path, limit: float, variables: dict[str, str]) -> Run:
    """Files take the output, since a pipe stays open for as long as any child lives."""
    stdout, stderr = folder.parent / ".stdout", folder.parent / ".stderr"
    begun = time.monotonic()
    with stdout.open("w") as output, stderr.open("w") as errors:
        try:
            process = subprocess.Popen(
                words,
                cwd=folder,
                env=os.environ | variables,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=errors,
                start_new_session=True,
            )
        except OSError as error:
            return Run(127, "", str(error), 0)
    # Popen.wait with a limit polls, and would round the time up by as much as 50 ms.
    alarm = threading.Timer(limit, os.killpg, (process.pid, signal.SIGKILL))
    alarm.start()
    try:
        process.wait()
    finally:
        alarm.cancel()
    seconds = time.monotonic() - begun
    status = process.returncode if seconds < limit else None
    return Run(
        status, stdout.read_text(errors="replace"), stderr.read_text(errors="replace"), seconds
    )


def made_by_make(folder: Path, arch: str) -> Program:
    plan = subprocess.run(
        ["make", "-n", "run", "LAUNCHER=RUNS:"], cwd=folder, capture_output=True, check=False
    ).stdout.decode(errors="replace")
    found = re.search(r"^RUNS:(.*)", plan.replace("\\\n", " "), re.MULTILINE)
    lines = [found[1]] if found else plan.splitlines()[-1:]
    build = [["make", "CC={nvcc}", f"ARCH={arch}"]]
    return Program(folder.name, folder, build, shlex.split(" ".join(lines), comments=True))


def read_programs(source: Path, arch: str) -> list[Program]:
    if source.is_dir():
        return [made_by_make(file.parent, arch) for file in source.resolve().glob("*/Makefile")]
    entries = json.loads(source.read_text())
    return [
        Program(**entry | {"folder": (source.parent / entry["folder"]).resolve()})
        for entry in entries
    ]


def build(program: Program, scratch: Path, launcher: str) -> Build:
    """Builds in a copy, with links to the folder's neighbours beside it."""
    parent = scratch / program.name / (launcher or "plain")
    made = Build(program, parent / program.folder.name)
    shutil.copytree(program.folder, made.folder, symlinks=True)
    for neighbour in program.folder.parent.iterdir():
        if neighbour != program.folder:
            (parent / neighbour.name).symlink_to(neighbour)
    nvcc = f"{launcher} nvcc".strip()
    for command in program.build:
        words = [word.replace("{launcher}", launcher).replace("{nvcc}", nvcc) for word in command]
        step = execute(words, made.folder, BUILD_SECONDS, {})
        made.seconds += step.seconds
        if step.status != 0:
            made.failure = step.log[-600:] or "the build failed"
            break
    return made


def run(made: Build, options: argparse.Namespace, variables: dict[str, str]) -> Run:
    """Runs it once, with its kernels timed."""
    times = made.folder.parent / ".times"
    times.write_text("")
    variables = variables | {
        "CUDA_INJECTION64_PATH": str(options.timer.resolve()),
        "KERNEL_TIME_FILE": str(times),
    }
    result = execute(made.program.run, made.folder, 4 * options.limit + 30, variables)
    for line in times.read_text().splitlines():
        launches, nanoseconds = map(int, line.split())
        result.launches += launches
        result.kernel_seconds += nanoseconds / 1e9
    made.runs.append(result)
    return result


def try_plainly(program: Program, scratch: Path, limit: float) -> Build:
    """A program counts if nvcc's own build of it ends well, within the limit."""
    made = build(program, scratch, "")
    if not made.failure:
        trial = execute(program.run or ["false"], made.folder, limit, {})
        made.runs.append(trial)
        if trial.status != 0:
            made.failure = "it is too slow" if trial.status is None else f"status {trial.status}"
    return made


def draw_pairs(options: argparse.Namespace, scratch: Path) -> list[tuple[Build, Build]]:
    """Each group's first programs that count, in a seeded order, from nvcc and from gpurtc-cc."""
    if not options.timer.is_file():
        sys.exit(f"there is no {options.timer}; run `meson compile bench-programs`, or give --timer")
    groups: dict[str, list[Program]] = {}
    for source in options.sources:
        for program in read_programs(source, options.arch):
            if re.search(options.match, program.name):
                groups.setdefault(program.group, []).append(program)
    for group, programs in groups.items():
        programs.sort(key=lambda program: program.name)
        random.Random(f"{options.seed} {group}").shuffle(programs)
    waiting = {group: iter(programs) for group, programs in groups.items()}

    def fill_place(group: str) -> tuple[Build, Build] | None:
        for program in waiting[group]:
            plain = try_plainly(program, scratch, options.limit)
            if not plain.failure:
                return plain, build(program, scratch, "gpurtc-cc")
            print(f"not counted: {program.name}: {plain.failure[-80:]!r}", file=sys.stderr)
        return None

    shares = {group: dict(options.share).get(group, len(groups[group])) for group in groups}
    places = [group for group in sorted(groups, key=shares.__getitem__) for _ in range(shares[group])]
    with ThreadPoolExecutor(options.jobs) as pool:
        pairs = [pair for pair in pool.map(fill_place, places) if pair]
    return sorted(pairs, key=lambda pair: pair[0].program.name)


def difference(plain: list[Run], other: Run) -> str:
    """What tells a run from the plain ones, or nothing.

    Lines that are measurements, or that differ between the plain runs, are not compared.
    """
    if other.status != 0:
        return f"it ended with {other.status}: {other.log[-300:]}"
    if VERDICT.findall(other.output) != VERDICT.findall(plain[0].output):
        return f"its own check says {VERDICT.findall(other.output)[:4]}"
    steady = set.intersection(*(set(each.output.splitlines()) for each in plain))
    lost = [line for line in steady - set(other.output.splitlines()) if not MEASUREMENT.search(line)]
    return f"it does not print {min(lost)!r}" if lost else ""


def median_of(runs: list[Run], figure: str) -> float:
    return float(statistics.median(getattr(each, figure) for each in runs))


def group_share(text: str) -> tuple[str, int]:
    group, _, count = text.rpartition("=")
    return group or "all", int(count)


def make_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description,
        epilog=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("sources", type=Path, nargs="+", metavar="SOURCE", help="a folder or a JSON file")
    add(
        "--timer",
        type=Path,
        default=Path("build/tools/bench/programs/libkernel-time.so"),
        help="from `meson compile bench-programs`",
    )
    add("--share", type=group_share, action="append", default=[], metavar="[GROUP=]N")
    add("--seed", type=int, default=0, help="of the draw")
    add("--match", default="", metavar="REGEX", help="take only the programs whose names match")
    add("--arch", default="sm_90", help="the GPU's")
    add("--limit", type=float, default=10, help="seconds that a plain run may take, to count")
    add("--runs", type=int, default=3, help="of each build, for the median")
    add("--jobs", type=int, default=len(os.sched_getaffinity(0)), help="builds at a time")
    add("--json", type=Path, metavar="FILE", help="write each program's figures")
    return parser
