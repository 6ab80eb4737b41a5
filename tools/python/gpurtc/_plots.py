"""The event display and the efficiency plots, which the program gpurtc-track draws."""

from __future__ import annotations

import csv
import json
import os
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy

from . import _columns
from ._errors import ArgumentError, Error
from ._programs import path_of
from ._tracks import Tracks


@dataclass(frozen=True)
class Picture:
    """An SVG picture. A notebook shows it."""

    svg: str = field(repr=False)

    def _repr_svg_(self) -> str:
        return self.svg

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes it to a file."""
        Path(path).write_text(self.svg, encoding="utf-8")


@dataclass(frozen=True)
class Score(Picture):
    """The efficiency plots, with the `figures` that `gpurtc-track score --json` prints."""

    figures: dict[str, Any]


def _write(path: Path, columns: dict[Any, Any]) -> str:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(columns)
        lists = [numpy.asarray(column).tolist() for column in columns.values()]
        writer.writerows(zip(*lists, strict=True))
    return str(path)


def _as_file(table: Any, path: Path) -> str:
    if isinstance(table, (str, os.PathLike)):
        return os.path.abspath(table)
    labels = _columns.labels_with_index(table)
    return _write(path, dict(zip(labels, _columns.take(table, labels), strict=True)))


def _run(*arguments: str) -> str:
    command = [path_of("gpurtc-track"), *arguments]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    cause, is_foreign, _ = done.stderr.partition("; track it with the Python package")
    if done.returncode and is_foreign:
        raise Error(cause, "read it into a table, as with pandas.read_parquet, and give that")
    if done.returncode:
        raise Error(done.stderr.strip() or f"gpurtc-track ended with status {done.returncode}")
    return done.stdout


def display(tracks: Tracks) -> Picture:
    """The program finds the same tracks again, from the same hits."""
    if tracks._hits is None:
        raise ArgumentError("the display needs the hits, and they were given on the device")
    columns = {"hit_id": tracks.hit_id, **tracks._hits.arrays}
    columns["volume_id"], columns["layer_id"] = tracks._layer_ids[columns.pop("layer")].T
    with tempfile.TemporaryDirectory() as folder:
        hits = _write(Path(folder, "hits.csv"), columns)
        found, plot = Path(folder, "tracks.csv"), Path(folder, "event.svg")
        _run("run", hits, f"--output={found}", f"--plot={plot}", *tracks._options)
        return Picture(plot.read_text(encoding="utf-8"))


def score(tracks: Tracks, truth: Any, particles: Any) -> Score:
    if tracks._hits is None:
        raise ArgumentError("a score needs the hits' ids, and the hits were given on the device")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        found = {"hit_id": tracks.hit_id, "track_id": tracks.track_id}
        arguments = [
            _as_file(truth, folder / "truth.csv"),
            _write(folder / "tracks.csv", found),
            f"--params={_write(folder / 'params.csv', tracks.table())}",
            f"--plot={folder / 'score.svg'}",
        ]
        if particles is not None:
            arguments.append(f"--particles={_as_file(particles, folder / 'particles.csv')}")
        figures = json.loads(_run("score", "--json", *arguments, *tracks._options))
        return Score((folder / "score.svg").read_text(encoding="utf-8"), figures)
