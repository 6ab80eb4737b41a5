"""Finding and checking the columns of a table, whichever library it is from.

A label is a column's name in the table, such as "X [cm]". The code of gpurtc-track tells which of
the tracker's columns it stands for, and in what unit.
"""

from __future__ import annotations

import functools
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy
from numpy.typing import NDArray

from . import _native
from ._errors import ArgumentError

POSITIONS = ("x", "y", "z")
ERRORS = ("error_rphi", "error_along", "error_angle")
_IDS = ("volume_id", "layer_id", "geometry_id", "hit_id", "event_id")
_LENGTHS = (*POSITIONS, "error_rphi", "error_along")
# How the names begin of the errors that gpurtc-track converts into ERRORS.
_OTHER_ERRORS = ("error_", "var_local")


class _Match(NamedTuple):
    """Of two for one column, the lower is preferred."""

    rank: int
    has_unit: bool
    place: int  # among the labels
    factor: float  # to mm or radians; 0 for a unit that is not known


@dataclass(frozen=True)
class Choice:
    """What is taken from a table of hits, by the tracker's names for the columns."""

    labels: dict[str, Any]
    factors: dict[str, float]  # to mm or radians
    notes: tuple[str, ...]  # for the user, on what may not be read as it was meant


@dataclass(frozen=True)
class Selection:
    """The chosen columns, by the tracker's names and as the table holds them."""

    columns: dict[str, Any]
    choice: Choice
    may_change: bool  # whether the caller can write to the columns later


def labels_of(table: Any) -> tuple[object, ...]:
    """Of a DataFrame, an Arrow table, a record array or a dict."""
    records = getattr(getattr(table, "dtype", None), "names", None)
    for labels in (records, getattr(table, "column_names", None), getattr(table, "fields", None)):
        if isinstance(labels, (tuple, list)):
            return tuple(labels)
    if hasattr(table, "keys"):
        return tuple(table.keys())
    if hasattr(table, "columns"):
        return tuple(table.columns)
    raise ArgumentError(
        f"a {type(table).__name__} has no named columns",
        "give a DataFrame, an Arrow table, a record array or a dict of arrays",
    )


def _read(label: object) -> tuple[list[tuple[str, int, float, bool]], bool]:
    return _native.heading_read(str(label).encode(errors="backslashreplace"))


def stands_for(label: object, column: str) -> bool:
    return any(name == column for name, *_ in _read(label)[0])


def _match_all(labels: tuple[Any, ...], notes: list[str]) -> dict[str, list[_Match]]:
    """By the names of gpurtc-track's columns."""
    # awkward.to_dataframe counts events as entry, and the hits of each as subentry.
    counters = ("entry", "subentry") if "subentry" in labels else ()
    matches: dict[str, list[_Match]] = {}
    for place, label in enumerate(labels):
        found, is_suspect = _read(label)
        for name, rank, factor, has_unit in found:
            matches.setdefault(name, []).append(_Match(rank, has_unit, place, factor))
        names = [name for name, *_ in found]
        if names and all(name.startswith(_OTHER_ERRORS) and name not in ERRORS for name in names):
            notes.append(
                f"the column {label!r} is not used, as only gpurtc-track converts it; "
                "give error_rphi and error_along"
            )
        elif is_suspect and not names and label not in counters:
            notes.append(
                f"the column {label!r} is not used; those that are include "
                "hit_id, event_id, volume_id, error_rphi, error_along and error_angle"
            )
    if counters and "entry" in labels:
        matches.setdefault("event_id", [_Match(1, False, labels.index("entry"), 1)])
    return matches


def _drop_alternatives(matches: dict[str, list[_Match]], notes: list[str]) -> None:
    """Leaves one way to say where a hit is, under x, y and z, and one to say its layer."""
    has_plain = all(axis in matches for axis in POSITIONS)
    has_global = all(f"global_{axis}" in matches for axis in POSITIONS)
    if has_plain and has_global:
        notes.append(
            "the columns global_x, global_y and global_z are not used, since there are x, y and z"
        )
    elif has_global and any(axis in matches for axis in POSITIONS):
        notes.append(
            "the columns x, y and z are not used, "
            "since only global_x, global_y and global_z are all there"
        )
    for axis in POSITIONS:
        is_replaced = axis not in matches or (has_global and not has_plain)
        if is_replaced and f"global_{axis}" in matches:
            matches[axis] = matches[f"global_{axis}"]
    if "layer_id" in matches and "volume_id" in matches:
        matches.pop("geometry_id", None)


def _best(
    column: str, matches: list[_Match], labels: tuple[Any, ...], notes: list[str]
) -> _Match | None:
    best, *others = sorted(matches)
    label = labels[best.place]
    for other in others:
        if (other.rank, other.has_unit) == (best.rank, best.has_unit):
            both = f"{label!r} and {labels[other.place]!r}"
            raise ArgumentError(f"the columns {both} are both {column}", "drop one")
        notes.append(f"the column {labels[other.place]!r} is not used, since there is {label!r}")
    if best.factor:
        return best
    remedy = "use um, mm, cm or m" if column in _LENGTHS else "use mrad, rad or deg"
    if column in POSITIONS:
        raise ArgumentError(f"the unit of the column {label!r} is not known", remedy)
    notes.append(f"the column {label!r} is not used, since its unit is not known; {remedy}")
    return None


def _notes_on_bare_lengths(chosen: dict[str, _Match], labels: tuple[Any, ...]) -> list[str]:
    """Whoever writes "x [cm]" and a bare "error_rphi" may well mean cm for both."""
    lengths = [chosen[column] for column in _LENGTHS if column in chosen]
    converted = [labels[match.place] for match in lengths if match.factor != 1]
    return [
        f"the column {labels[match.place]!r} names no unit, so it is read in mm, "
        f"unlike {converted[0]!r}"
        for match in lengths
        if converted and not match.has_unit
    ]


@functools.lru_cache(maxsize=64)
def choose(labels: tuple[Any, ...]) -> Choice:
    notes: list[str] = []
    matches = _match_all(labels, notes)
    _drop_alternatives(matches, notes)
    required = POSITIONS if "geometry_id" in matches else (*POSITIONS, "layer_id")
    if missing := [column for column in required if column not in matches]:
        raise ArgumentError(
            f"the hits have no column {' or '.join(missing)}",
            f"they have {', '.join(map(str, labels[:30])) or 'none'}",
        )
    chosen = {
        column: best
        for column in POSITIONS + _IDS + ERRORS
        if column in matches and (best := _best(column, matches[column], labels, notes))
    }
    return Choice(
        {column: labels[match.place] for column, match in chosen.items()},
        {column: match.factor for column, match in chosen.items()},
        (*notes, *_notes_on_bare_lengths(chosen, labels)),
    )


def labels_with_index(table: Any) -> tuple[object, ...]:
    """The named levels of a DataFrame's index count too, unless a column has the same name."""
    labels = labels_of(table)
    levels = getattr(getattr(table, "index", None), "names", ())
    return labels + tuple(name for name in levels if name and name not in labels)


def take(table: Any, labels: Iterable[object]) -> list[Any]:
    """The columns for some of `labels_with_index`."""
    own = labels_of(table)
    return [
        table[label] if label in own else table.index.get_level_values(label) for label in labels
    ]


def select(table: Any) -> Selection:
    choice = choose(labels_with_index(table))
    columns = take(table, choice.labels.values())
    # NumPy's read-only flag would not tell: pandas sets it on views of memory that it writes to.
    is_arrow = all(type(column).__module__.startswith("pyarrow") for column in columns)
    return Selection(dict(zip(choice.labels, columns, strict=True)), choice, not is_arrow)


def _refuse_value(name: str, value: object, row: int) -> ArgumentError:
    return ArgumentError(
        f"the column {name} holds {type(value).__name__} in row {row}, which is no number",
        "give one event at a time, with a number in each row",
    )


def _from_objects(name: str, values: list[object]) -> NDArray[Any]:
    """None becomes NaN."""
    for row, value in enumerate(values):
        if value is not None and not isinstance(value, (int, float, numpy.integer, numpy.floating)):
            raise _refuse_value(name, value, row)
    array = numpy.array([numpy.nan if value is None else value for value in values])
    # Only integers of more than 64 bits are still objects.
    return array.astype(float) if array.dtype.kind == "O" else array


def _numbers(name: str, column: Any) -> NDArray[Any]:
    array = numpy.asarray(column)
    if numpy.ma.is_masked(column):
        array = column.astype(float).filled(numpy.nan)
    if array.ndim != 1:
        raise ArgumentError(f"the column {name} has {array.ndim} dimensions, not one")
    if array.dtype.kind == "O":
        array = _from_objects(name, array.tolist())
    if array.dtype.kind not in "iuf" and array.size:
        raise _refuse_value(name, array[0], 0)
    return array


def reals(name: str, column: Any, factor: float, copies: bool) -> NDArray[numpy.float32]:
    array = _numbers(name, column)
    if factor != 1:
        array = numpy.multiply(array, factor, dtype=numpy.float64)
    return array.astype(numpy.float32, order="C", copy=copies)


def whole_numbers(name: str, column: Any) -> NDArray[Any]:
    """Floats serve where they are whole numbers that cannot have been rounded."""
    array = _numbers(name, column)
    if array.dtype.kind == "f":
        exact = 2.0 ** (numpy.finfo(array.dtype).nmant + 1)
        is_wrong = ~((array == numpy.floor(array)) & (abs(array) < exact))
        if is_wrong.any():
            row = int(is_wrong.argmax())
            raise ArgumentError(f"{name} is {array[row]} in row {row}, which is no exact integer")
    return array


def integers(name: str, column: Any, copies: bool = False) -> NDArray[numpy.int64]:
    array = whole_numbers(name, column)
    signed = array.astype(numpy.int64, order="C", copy=copies)
    # A geometry_id is a field of bits, so its sign does not matter.
    may_wrap = array.dtype.kind == "u" and array.itemsize == 8 and name != "geometry_id"
    if may_wrap and signed.min(initial=0) < 0:
        row = int((signed < 0).argmax())
        raise ArgumentError(
            f"{name} is {array[row]} in row {row}, which is 2^63 or more",
            "number them anew, or convert the column to int64",
        )
    return signed


def common_length(columns: Iterable[tuple[str, int]]) -> int:
    lengths = dict(columns)
    if len(set(lengths.values())) > 1:
        listed = ", ".join(f"{name} has {length}" for name, length in lengths.items())
        raise ArgumentError(f"the columns differ in length: {listed}")
    return next(iter(lengths.values()))
