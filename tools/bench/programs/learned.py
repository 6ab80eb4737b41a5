#!/usr/bin/env python3
"""Measure what `gpurtc-cache learn` gains for whole programs, over nvcc's own build.

Each program is built both ways and learned once. Then fresh processes take turns, and CUPTI adds up
their kernels' time. A program that cannot be learned counts as 1.0. If --tolerance lets an inexact
variant in, the program is also learned from nothing without it. Otherwise one result stands for both.
The exit status is 1 if a learned program's output differs, or one fails while it is watched.
"""

import argparse
import json
import math
import statistics
import sys
import tempfile
from dataclasses import asdict, dataclass, field
from html import escape
from pathlib import Path

import programs
from programs import Build, Run

EXACT = "0"
LEFT, WIDTH, ROW = 170, 460, 14


@dataclass
class Gain:
    kernels: float = 1  # nvcc's time over ours
    process: float = 1
    kernel_seconds: float = 0  # of nvcc's build
    process_seconds: float = 0
    learning_seconds: float = 0  # beyond a plain run's
    variants: int = 0
    inexact_variants: int = 0
    reason: str = ""  # why there is no variant
    difference: str = ""
    report: object = None  # of `learn --json`


@dataclass
class Outcome:
    name: str
    gains: dict[str, Gain] = field(default_factory=dict)  # by tolerance


def learn(launched: Build, options: argparse.Namespace, tolerance: str, cache: str) -> Gain:
    words = ["gpurtc-cache", "learn", "--json", f"--budget={options.budget}"]
    words += [f"--tolerance={tolerance}", "--", *launched.program.run]
    limit = 4 * options.limit + 3 * options.budget + 60
    run = programs.execute(words, launched.folder, limit, {"GPURTC_CACHE_DIR": cache})
    gain = Gain(learning_seconds=run.seconds)
    if options.verbose:
        print(run.log, file=sys.stderr)
    if run.status not in (0, 1) or "ended with status" in run.log:
        gain.difference = f"while it was watched, it ended with {run.status}"
    if run.status != 0:
        gain.reason = " ".join(run.log.splitlines()[-1:]) or "learning failed"
        return gain
    gain.report = report = json.loads(run.output)
    variants = [variant for kernel in report["kernels"] for variant in kernel["variants"]]
    gain.variants = len(variants)
    gain.inexact_variants = sum(not variant["exact"] for variant in variants)
    gain.reason = "" if gain.variants else report["kernels"][0]["reason"]
    return gain


def compare(gain: Gain, plain: Build, theirs: list[Run], ours: list[Run]) -> None:
    gain.difference = next(filter(None, (programs.difference(plain.runs, run) for run in ours)), "")
    if not all(run.launches for run in theirs + ours):
        gain.difference = gain.difference or "a run's kernels were not timed"
    for name, figure in (("kernels", "kernel_seconds"), ("process", "seconds")):
        if own := programs.median_of(ours, figure):
            setattr(gain, name, programs.median_of(theirs, figure) / own)
    gain.kernel_seconds = programs.median_of(theirs, "kernel_seconds")
    gain.process_seconds = programs.median_of(theirs, "seconds")


def measure(
    plain: Build, launched: Build, options: argparse.Namespace, tolerances: list[str]
) -> dict[str, Gain]:
    if launched.failure:
        return {tolerance: Gain(reason=launched.failure) for tolerance in tolerances}
    caches = {each: str(launched.folder.parent / f".cache-{each}") for each in tolerances}
    loosest = tolerances[-1]
    gains = {loosest: learn(launched, options, loosest, caches[loosest])}
    if gains[loosest].inexact_variants:
        gains[EXACT] = learn(launched, options, EXACT, caches[EXACT])
    ours: dict[str, list[Run]] = {each: [] for each, gain in gains.items() if gain.variants}
    theirs = []
    for _ in range(options.runs if ours else 0):
        theirs.append(programs.run(plain, options, {}))
        for each, runs in ours.items():
            variables = {"GPURTC_CACHE_DIR": caches[each], "GPURTC_NO_COMPILE": "1"}
            runs.append(programs.run(launched, options, variables))
    for each, gain in gains.items():
        gain.learning_seconds -= programs.median_of(plain.runs, "seconds")
        if each in ours:
            compare(gain, plain, theirs, ours[each])
    return {each: gains.get(each, gains[loosest]) for each in tolerances}


def print_row(name: str, tolerance: str, gain: Gain) -> None:
    print(
        f"{name:<26} tolerance {tolerance:<6} kernels {gain.kernels:5.3f}  "
        f"process {gain.process:4.2f}  learning {gain.learning_seconds:4.1f} s  "
        f"{gain.difference or gain.reason}",
        flush=True,
    )


def print_summary(tolerance: str, gains: list[Gain]) -> None:
    ratios = [gain.kernels for gain in gains]
    print(
        f"tolerance {tolerance}: {len(gains)} programs; kernels {statistics.geometric_mean(ratios):.3f}"
        f" in the geometric mean, from {min(ratios):.3f} to {max(ratios):.3f};"
        f" {sum(ratio > 1.1 for ratio in ratios)} above 1.1;"
        f" processes {statistics.geometric_mean(gain.process for gain in gains):.3f};"
        f" learning adds a median {statistics.median(g.learning_seconds for g in gains):.1f} s"
    )


def chart(outcomes: list[Outcome], tolerances: list[str]) -> str:
    """A bar from 1.0 for each program, on a logarithmic scale. The exact gain lies on top."""
    ratios = [1.0, *(gain.kernels for each in outcomes for gain in each.gains.values())]
    low, high = math.log(min(ratios) / 1.02), math.log(max(ratios) * 1.02)

    def place(ratio: float) -> float:
        return LEFT + WIDTH * (math.log(ratio) - low) / (high - low)

    shapes = []
    ordered = sorted(outcomes, key=lambda each: -each.gains[tolerances[0]].kernels)
    for row, outcome in enumerate(ordered):
        y = ROW * (row + 1)
        shapes.append(f'<text x="{LEFT - 6}" y="{y}" text-anchor="end">{escape(outcome.name)}</text>')
        own = [outcome.gains[tolerance].kernels for tolerance in tolerances]
        for ratio, colour in reversed(list(zip(own, ("#0a7d5a", "#9aa5b1"), strict=False))):
            start, end = sorted((place(1), place(ratio)))
            shapes.append(
                f'<rect x="{start:.0f}" y="{y - 9}" width="{end - start + 1:.0f}" height="10" '
                f'fill="{colour}"/>'
            )
        label = " / ".join(dict.fromkeys(f"{ratio:.2f}" for ratio in own))
        shapes.append(f'<text x="{place(max(1, *own)) + 6:.0f}" y="{y}">{label}</text>')
    bottom = ROW * (len(outcomes) + 2)
    legend = "kernel speed over nvcc's build; green: the same bytes; grey: with a tolerance"
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{LEFT + WIDTH + 80}" height="{bottom + 8}" '
        'font-family="sans-serif" font-size="11">\n<rect width="100%" height="100%" fill="#fff"/>\n'
        + "\n".join([*shapes, f'<text x="{LEFT}" y="{bottom}">{legend}</text>', "</svg>\n"])
    )


def main() -> int:
    parser = programs.make_parser(__doc__)
    parser.add_argument("--budget", type=int, default=60, help="seconds, for each learning run")
    parser.add_argument("--tolerance", help="also learn and measure with this one")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="write the gains as SVG")
    parser.add_argument("--verbose", action="store_true", help="show the learning runs' messages")
    options = parser.parse_args()
    tolerances = [EXACT, options.tolerance] if options.tolerance else [EXACT]
    outcomes = []
    with tempfile.TemporaryDirectory(prefix="learned-") as folder:
        for plain, launched in programs.draw_pairs(options, Path(folder)):
            gains = measure(plain, launched, options, tolerances)
            outcomes.append(Outcome(plain.program.name, gains))
            for tolerance, gain in gains.items():
                print_row(plain.program.name, tolerance, gain)
            if options.json:
                options.json.write_text(json.dumps(list(map(asdict, outcomes)), indent=1) + "\n")
    if not outcomes:
        sys.exit("no program could be built and run")
    for tolerance in tolerances:
        print_summary(tolerance, [each.gains[tolerance] for each in outcomes])
    if options.chart:
        options.chart.write_text(chart(outcomes, tolerances))
    return int(any(gain.difference for each in outcomes for gain in each.gains.values()))


if __name__ == "__main__":
    sys.exit(main())
