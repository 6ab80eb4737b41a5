#!/usr/bin/env python3
"""Events a second through `python -m gpurtc.track`, from Parquet files to Parquet files.

The input is a file for each event, as pandas would write it, made from simulated events as large as
TrackML's. The clock runs from opening the first input to closing the last output. Each round has
new output files and a new tracker, whose device memory is allocated on the clock. Python's start and loading the
tracker's kernels are not; the last line has the whole command.

With --host-only the device tracks one event, and every other gets a copy of its results. That
measures the host's share alone, on a machine with no GPU.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any

import gpurtc
from gpurtc.track._job import Job
from gpurtc.track._readers import open_source
from pyarrow import csv, parquet

DISTINCT_EVENTS = 4


def make_inputs(folder: Path, count: int, distinct: int) -> list[Path]:
    program = Path(gpurtc.prefix(), "bin/gpurtc-track")
    command = [str(program), "simulate", "-n", str(distinct), "-o", str(folder)]
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    simulated = sorted(folder.glob("*-hits.csv"))
    paths = [folder / f"event{number:09d}-hits.parquet" for number in range(count)]
    for number, path in enumerate(paths):
        if number < distinct:
            parquet.write_table(csv.read_csv(simulated[number]), path)
        else:
            path.write_bytes(paths[number % distinct].read_bytes())
    return paths


class Replaying(gpurtc.Tracker):
    _results: Any = None  # of all instances

    def _on_lane(self, *arguments: Any) -> Any:
        Replaying._results = self._results or super()._on_lane(*arguments)
        return tuple(part and bytearray(part) for part in self._results)


def time_job(
    kind: type[gpurtc.Tracker], inputs: list[Path], outputs: dict[str, Path], threads: int
) -> tuple[float, float, int]:
    """Seconds, CPU seconds, and hits."""
    tracker = kind()
    for path in outputs.values():
        for earlier in path.parent.glob(path.name.replace("{event}", "*")):
            earlier.unlink()
    start, cpu = time.perf_counter(), time.process_time()
    sources = [open_source(path, None) for path in inputs]
    totals = Job(sources, outputs, False, threads).run(tracker.run)
    return time.perf_counter() - start, time.process_time() - cpu, totals.hits


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=100)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--in-flight", type=int, default=min(8, len(os.sched_getaffinity(0))))
    parser.add_argument("--host-only", action="store_true")
    options = parser.parse_args()
    tracker = Replaying if options.host_only else gpurtc.Tracker
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        inputs = make_inputs(folder, options.events, 1 if options.host_only else DISTINCT_EVENTS)
        time_job(tracker, inputs[:1], {"tracks": folder / "first.parquet"}, 1)
        device = "no device" if options.host_only else gpurtc.default_device().name
        print(f"{options.events} events, {options.in_flight} in flight, {device}")
        for title, prefix, kinds in (
            ("tracks, one file", "", ["tracks"]),
            ("tracks and parameters, two files", "", ["tracks", "params"]),
            ("tracks and parameters, files for each event", "{event}-", ["tracks", "params"]),
        ):
            outputs = {kind: folder / f"{prefix}{kind}.parquet" for kind in kinds}
            job = partial(time_job, tracker, inputs, outputs, options.in_flight)
            seconds, cpu, hits = zip(*(job() for _ in range(options.rounds)), strict=True)
            print(
                f"{title:45}{options.events / statistics.median(seconds):7.1f} events/s,"
                f"{1e3 * statistics.median(cpu) / options.events:6.1f} CPU ms an event"
                f" of {hits[0] // options.events} hits"
            )
        if not options.host_only:
            start = time.perf_counter()
            command = [sys.executable, "-m", "gpurtc.track", "-o", str(folder / "tracks.parquet")]
            subprocess.run([*command, *inputs], stdout=subprocess.DEVNULL, check=True)
            print(f"the whole command, for tracks in one file: {time.perf_counter() - start:.2f} s")


if __name__ == "__main__":
    main()
