"""One event's hits on the host, as the tracker takes them."""

from __future__ import annotations

import os
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy
from numpy.typing import NDArray

from . import _columns, _native
from ._columns import ERRORS, POSITIONS
from ._errors import ArgumentError

# In the order of gpurtc_hits.
ARRAYS = (*POSITIONS, "layer", *ERRORS)
# ACTS's geometry_id.
VOLUME_SHIFT, VOLUME_MASK, LAYER_SHIFT, LAYER_MASK = 56, 0xFF, 36, 0xFFF


class Detector:
    def __init__(self, name_or_path: str | os.PathLike[str]) -> None:
        self.name = os.fspath(name_or_path)
        self.handle = _native.detector_load(os.fsencode(self.name))
        self.source = os.path.abspath(self.name) if os.path.isfile(self.name) else self.name
        self.ids = numpy.array(_native.detector_layers(self.handle), numpy.int64)
        self.beam_spot = _native.detector_beam_spot(self.handle)

    def require_one_volume_a_layer(self) -> None:
        [(layer, count)] = Counter(self.ids[:, 1].tolist()).most_common(1)
        if count > 1:
            raise ArgumentError(
                f"the detector {self.name} has a layer_id {layer} in several volumes",
                "add a column volume_id",
            )

    def refuse_layer(self, row: int, which: str) -> ArgumentError:
        return ArgumentError(
            f"the detector {self.name} has no layer {which} the hit in row {row}",
            "name the right detector",
        )

    def layers_of(self, ids: dict[str, NDArray[numpy.int64]]) -> NDArray[numpy.uint32]:
        if "geometry_id" in ids:
            volumes = ids["geometry_id"] >> VOLUME_SHIFT & VOLUME_MASK
            layers = ids["geometry_id"] >> LAYER_SHIFT & LAYER_MASK
        elif "volume_id" in ids:
            volumes, layers = ids["volume_id"], ids["layer_id"]
        else:
            self.require_one_volume_a_layer()
            layers, known = ids["layer_id"], self.ids[self.ids[:, 1].argsort()]
            volumes = known[known[:, 1].searchsorted(layers).clip(max=len(known) - 1), 0]
        indices = numpy.empty(len(layers), numpy.uint32)
        row = _native.layer_indices(self.handle, volumes, layers, indices)
        if row < len(indices):
            which = f"with volume_id {volumes[row]} and layer_id {layers[row]}, for"
            raise self.refuse_layer(row, which)
        return indices


@dataclass
class Hits:
    """`arrays` has those of ARRAYS that the event has, in the order of the caller's rows."""

    arrays: dict[str, NDArray[Any]]
    ids: NDArray[numpy.int64] | None

    def __len__(self) -> int:
        return len(self.arrays["x"])

    def order(self) -> NDArray[numpy.intp] | None:
        """The rows by rising id, so that their order changes no track. None if they are so."""
        if self.ids is None or (self.ids[1:] > self.ids[:-1]).all():
            return None
        order = self.ids.argsort(kind="stable")
        repeats = numpy.flatnonzero(numpy.diff(self.ids[order]) == 0)
        if len(repeats):
            first, second = order[repeats[0] : repeats[0] + 2]
            raise ArgumentError(f"hit_id {self.ids[first]} is in both row {first} and row {second}")
        return order


def _require_one_event(events: NDArray[Any]) -> None:
    if len(events) and events.min() != events.max():
        raise ArgumentError(
            f"the hits are of several events, such as {events.min()} and {events.max()}",
            "give each event's rows to Tracker.run_many",
        )


def read_hits(selection: _columns.Selection, detector: Detector) -> Hits:
    columns = selection.columns
    if "event_id" in columns:
        _require_one_event(
            _columns.whole_numbers("event_id", numpy.atleast_1d(columns["event_id"]))
        )
    arrays: dict[str, NDArray[Any]] = {}
    ids = {}
    for name, column in columns.items():
        # The tracks keep these. They keep the errors and the layers too, but those are made anew.
        copies = selection.may_change and name in (*POSITIONS, "hit_id")
        if name in POSITIONS + ERRORS:
            arrays[name] = _columns.reals(name, column, selection.choice.factors[name], copies)
        elif name != "event_id":
            ids[name] = _columns.integers(name, column, copies)
    count = _columns.common_length((name, len(array)) for name, array in (arrays | ids).items())
    for name in ERRORS:
        if name in arrays:  # An empty cell means the layer's own resolution.
            arrays[name] = numpy.where(numpy.isnan(arrays[name]), numpy.float32(0), arrays[name])
    if "error_angle" in arrays and not arrays["error_angle"].any():
        del arrays["error_angle"]  # As gpurtc-track does: the fit with angles differs slightly.
    if "error_rphi" in arrays or "error_along" in arrays:
        for name in ("error_rphi", "error_along"):
            arrays.setdefault(name, numpy.zeros(count, numpy.float32))
    arrays["layer"] = detector.layers_of(ids)
    return Hits(arrays, ids.get("hit_id"))
