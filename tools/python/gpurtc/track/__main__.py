"""The command line."""

from __future__ import annotations

import argparse
import json
import os
import re
import signal
import sys
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path

from .. import __version__
from .._errors import Error
from .._tracker import MOST_IN_FLIGHT, Tracker
from ._job import Job
from ._readers import open_source

_USUAL_IN_FLIGHT = 8
_INTERRUPTED = 130


def numbers(text: str) -> list[float]:
    return [float(word) for word in text.split(",")]


def _parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m gpurtc.track",
        description="Find and fit the tracks in Parquet, Arrow, ROOT and NumPy files of hits.",
        epilog="A file has the columns x, y, z (mm), volume_id and layer_id, and may have hit_id, "
        "event_id, error_rphi, error_along and error_angle. Other names and units are read as "
        "by gpurtc-track. It has a row for each hit, or a row for each event with lists as "
        "columns. Each name's ending gives the format: .parquet, .arrow or .feather, .arrows for "
        "a stream, .root, .npz or .npy. With {event} in an output's name, each event gets a file.",
    )
    # Otherwise argparse takes -0.1,0,0 and -1e0 for options.
    parser._negative_number_matcher = re.compile(r"-\.?\d")
    add = parser.add_argument
    add("hits", nargs="+", type=Path, metavar="HITS", help="files of one or more events each")
    add("-o", "--output", type=Path, required=True, metavar="FILE", help="for each hit's track")
    add("--params", type=Path, metavar="FILE", help="for each track's parameters and covariance")
    add("-d", "--detector", default="trackml", metavar="NAME|FILE", help="default: trackml")
    add("--beam-spot", type=numbers, metavar="X,Y,Z[,SXY,SZ]", help="its centre and widths in mm")
    add("--field-scale", type=float, default=1, metavar="FACTOR", help="negative reverses it")
    add("--layout", choices=("rows", "lists"), help="of the output; default: the first input's")
    add("--tree", metavar="NAME", help="the TTree or RNTuple, where a ROOT file has several")
    add(
        "-j",
        "--in-flight",
        type=int,
        default=min(_USUAL_IN_FLIGHT, len(os.sched_getaffinity(0))),
        metavar="COUNT",
        help=f"events at once; default: one for each core, up to {_USUAL_IN_FLIGHT}",
    )
    add("--json", action="store_true", help="print the totals as JSON")
    add("--version", action="version", version=f"gpurtc {__version__}")
    options = parser.parse_intermixed_args(arguments)
    if not 1 <= options.in_flight <= MOST_IN_FLIGHT:
        parser.error(f"--in-flight must be from 1 to {MOST_IN_FLIGHT}")
    return options


def _run(options: argparse.Namespace) -> None:
    # A mistyped name or a missing column should not cost a compile.
    sources = [open_source(path, options.tree) for path in options.hits]
    outputs = {"tracks": options.output} | ({"params": options.params} if options.params else {})
    has_lists = options.layout == "lists" if options.layout else sources[0].has_lists
    job = Job(sources, outputs, has_lists, options.in_flight)
    job.print_notes()
    tracker = Tracker(options.detector)
    totals = job.run(
        partial(tracker.run, beam_spot=options.beam_spot, field_scale=options.field_scale)
    )
    device = tracker.device
    if options.json:
        print(json.dumps({"backend": device.backend, "device": device.name, **asdict(totals)}))
    else:
        events = f"{totals.events} event{'' if totals.events == 1 else 's'}"
        print(
            f"{totals.tracks} tracks from {totals.hits} hits in {events}, "
            f"{totals.seconds:.2f} s on {device.name}"
        )


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parse(arguments)
    try:
        _run(options)
    except (Error, OSError) as error:
        print(f"gpurtc.track: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return _INTERRUPTED
    return 0


class _Stopped(BaseException):
    """Unwinds the job as Ctrl-C does, which removes its unfinished files."""


def _stop(number: int, _frame: object) -> None:
    raise _Stopped(number)


def _main_with_clean_up() -> int:
    """The process still ends by the signal. One that is ignored, as under nohup, stays so."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, _stop)
    try:
        return main()
    except _Stopped as stopped:
        signal.signal(stopped.args[0], signal.SIG_DFL)
        signal.raise_signal(stopped.args[0])
        return 1


if __name__ == "__main__":
    sys.exit(_main_with_clean_up())
