"""The tracker."""

from __future__ import annotations

import os
import sys
import warnings
from collections.abc import Callable, Generator, Iterable, Sequence
from functools import partial
from typing import Any

from . import _columns, _native
from ._device import Device, default_device
from ._device_hits import Staging, is_on_device
from ._errors import ArgumentError
from ._hits import ARRAYS, Detector, Hits, read_hits
from ._parallel import in_order
from ._tracks import Conditions, Results, Tracks

__all__ = ["Tracker", "Tracks"]

MOST_IN_FLIGHT = 64


def _warn(note: str) -> None:
    """In the name of the first caller outside the package, so that each line warns once."""
    level = 1
    frame = sys._getframe()
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(note, stacklevel=level)


class Tracker:
    """Finds and fits the tracks of charged particles in one detector.

    `detector` is the name of a built-in one, or a detector file. Making a tracker compiles its
    kernels, or takes them from the cache. Several threads may use it at once.
    """

    def __init__(
        self, detector: str | os.PathLike[str] = "trackml", *, device: Device | None = None
    ) -> None:
        self._detector = Detector(detector)
        self.device = device or default_device()
        self._handle = _native.tracker_create(self.device, self._detector.handle)
        self._idle_lanes: list[_native.Handle] = []
        self._idle_stagings: list[Staging] = []

    def __repr__(self) -> str:
        return f"<gpurtc.Tracker for {self._detector.name} on {self.device.name}>"

    def run(
        self, hits: Any, *, beam_spot: Sequence[float] | None = None, field_scale: float = 1
    ) -> Tracks:
        """Tracks one event: a DataFrame, an Arrow table, a record array or a dict of columns.

        The columns are x, y and z, volume_id and layer_id, and may be on the device.
        hit_id, error_rphi, error_along and error_angle are optional. Names and units are read as
        by gpurtc-track: "x" is in mm, and "x [cm]" is converted. A column that looks meant for the
        tracker and is not used gives a warning.

        `beam_spot` is (x, y, z) or (x, y, z, sigma_xy, sigma_z). `field_scale` multiplies the
        field, and reverses it if it is negative.
        """
        return self._prepare(hits, self._conditions(beam_spot, field_scale))()

    def run_many(
        self,
        events: Iterable[Any],
        *,
        in_flight: int = 4,
        beam_spot: Sequence[float] | None = None,
        field_scale: float = 1,
    ) -> Generator[Tracks, None, None]:
        """Yields each event's tracks in order, and keeps several events on the device meanwhile.

        An event's arrays must be left alone until its tracks have been yielded.
        """
        if not 1 <= in_flight <= MOST_IN_FLIGHT:
            raise ArgumentError(f"in_flight is {in_flight}, and not from 1 to {MOST_IN_FLIGHT}")
        conditions = self._conditions(beam_spot, field_scale)
        return in_order((self._prepare(hits, conditions) for hits in events), in_flight)

    def _conditions(self, beam_spot: Sequence[float] | None, field_scale: float) -> Conditions:
        given = () if beam_spot is None else tuple(map(float, beam_spot))
        if beam_spot is not None and len(given) not in (3, 5):
            raise ArgumentError(
                f"beam_spot has {len(given)} numbers", "give x, y, z, and perhaps sigma_xy, sigma_z"
            )
        # The C API would read 0 as its default, which is 1.
        if field_scale == 0:
            raise ArgumentError("field_scale is 0", "describe a detector with no field instead")
        beam = given + self._detector.beam_spot[len(given) :]
        return Conditions(self._detector, beam, field_scale)

    def _prepare(self, table: Any, conditions: Conditions) -> Callable[[], Tracks]:
        """Does what must be done in the caller's thread, whose current stream is its own."""
        if isinstance(table, _columns.Selection):  # from a file, whose notes have been printed
            return partial(self._track_host_columns, table, conditions)
        selection = _columns.select(table)
        for note in selection.choice.notes:
            _warn(note)
        if not is_on_device(selection.columns["x"]):
            return partial(self._track_host_columns, selection, conditions)
        try:
            staging = self._idle_stagings.pop()
        except IndexError:
            staging = Staging(self._detector, self.device)
        return partial(self._track_staged, staging, *staging.fill(selection), conditions)

    def _on_lane(
        self, count: int, addresses: dict[str, int], is_on_device: bool, conditions: Conditions
    ) -> Results:
        try:
            lane = self._idle_lanes.pop()
        except IndexError:
            lane = _native.lane_create(self._handle)
        listed = tuple(addresses.get(name, 0) for name in ARRAYS)
        try:
            return _native.lane_run(
                lane, count, listed, is_on_device, conditions.beam_spot, conditions.field_scale
            )
        finally:
            self._idle_lanes.append(lane)

    def _track_staged(
        self, staging: Staging, count: int, addresses: dict[str, int], conditions: Conditions
    ) -> Tracks:
        try:
            return Tracks(self._on_lane(count, addresses, True, conditions), None, None, conditions)
        finally:
            self._idle_stagings.append(staging)

    def _track_rows(self, hits: Hits, rows: Any, conditions: Conditions) -> Results:
        arrays = {name: array[rows] for name, array in hits.arrays.items()}
        addresses = {name: array.ctypes.data for name, array in arrays.items()}
        return self._on_lane(len(hits), addresses, False, conditions)

    def _track_host_columns(self, selection: _columns.Selection, conditions: Conditions) -> Tracks:
        hits = read_hits(selection, self._detector)
        order = hits.order()
        if order is not None:
            try:
                return Tracks(self._track_rows(hits, order, conditions), hits, order, conditions)
            except ArgumentError:
                pass  # The message names a hit by its index, so it must come from the caller's order.
        return Tracks(self._track_rows(hits, slice(None), conditions), hits, None, conditions)
