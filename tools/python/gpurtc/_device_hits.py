"""One event's hits from arrays that are already on the device.

Two small kernels give the columns the tracker's types. They are launched as any other, so each
array's device, layout and stream are looked after there.
"""

from __future__ import annotations

from typing import Any

import numpy

from . import _columns, _native
from ._columns import ERRORS, POSITIONS
from ._device import Array, Device, Stream, bytes_of
from ._errors import ArgumentError
from ._hits import LAYER_MASK, LAYER_SHIFT, VOLUME_MASK, VOLUME_SHIFT, Detector
from ._program import Kernel, compile
from ._protocols import Element, Place

_CONVERT = """
#include <gpurtc/kernel.h>

GPURTC_KERNEL void convert(GPURTC_GLOBAL const FIRST *column, GPURTC_GLOBAL float *out,
                           uint32_t count, float factor, int32_t clears_nan)
{
    uint32_t hit = gpurtc_global_index();
    if (hit < count)
        out[hit] = clears_nan && column[hit] != column[hit] ? 0.0f : factor * (float)column[hit];
}
"""
_FIND_LAYERS = f"""
#include <gpurtc/kernel.h>

GPURTC_KERNEL void find_layers(GPURTC_GLOBAL const FIRST *volumes,
                               GPURTC_GLOBAL const SECOND *layers, int32_t is_packed,
                               GPURTC_GLOBAL const int64_t *known, uint32_t known_count,
                               GPURTC_GLOBAL uint32_t *out, uint32_t count,
                               GPURTC_GLOBAL uint32_t *first_unknown)
{{
    uint32_t hit = gpurtc_global_index(), index = 0;
    if (hit >= count)
        return;
    int64_t layer = (int64_t)layers[hit], volume = volumes ? (int64_t)volumes[hit] : 0;
    if (is_packed) {{
        volume = layer >> {VOLUME_SHIFT} & {VOLUME_MASK};
        layer = layer >> {LAYER_SHIFT} & {LAYER_MASK};
    }}
    while (index < known_count &&
           (known[2 * index + 1] != layer || (volumes && known[2 * index] != volume)))
        index++;
    out[hit] = index;
    if (index == known_count)
        gpurtc_atomic_min(first_unknown, hit);
}}
"""
_NO_HIT = numpy.array([2**32 - 1], numpy.uint32)
_C_TYPES = {(Element.FLOAT, 4): "float", (Element.FLOAT, 8): "double"} | {
    (element, size): f"{prefix}int{8 * size}_t"
    for element, prefix in ((Element.SIGNED, ""), (Element.UNSIGNED, "u"))
    for size in (1, 2, 4, 8)
}


def is_on_device(column: Any) -> bool:
    may_be = (
        isinstance(column, Array)
        or hasattr(type(column), "__cuda_array_interface__")
        or (hasattr(column, "__dlpack__") and not hasattr(column, "__array__"))
    )
    facts = _native.array_describe(column) if may_be else None
    return facts is not None and facts[0] != Place.HOST


def _inspect(name: str, column: Any) -> tuple[str, int]:
    """Its type in C, and its length."""
    facts = _native.array_describe(column)
    if facts is None:
        raise ArgumentError(f"the column {name} is no array, though x is one on the device")
    _, element, number_bytes, item_bytes, size, is_contiguous = facts
    if not is_contiguous:
        raise ArgumentError(f"the column {name} is not contiguous", "copy it first")
    c_type = _C_TYPES.get((element, number_bytes))
    is_id = name not in POSITIONS + ERRORS
    if not c_type or number_bytes != item_bytes or (is_id and element == Element.FLOAT):
        raise ArgumentError(f"the column {name} does not hold {'integers' if is_id else 'numbers'}")
    return c_type, size // item_bytes


class Staging:
    """Room on the device for one event, which is kept for the next."""

    def __init__(self, detector: Detector, device: Device) -> None:
        self._detector, self._device = detector, device
        self._stream = Stream(device)
        self._known = device.array(detector.ids)
        self._first_unknown = device.array(_NO_HIT)
        self._kernels: dict[tuple[str, str, str], Kernel] = {}
        self._arrays: dict[str, Array] = {}

    def _kernel(self, text: str, first: str, second: str = "") -> Kernel:
        if (text, first, second) not in self._kernels:
            options = [f"-DFIRST={first}", f"-DSECOND={second}"]
            program = compile(text, name="columns.cu", device=self._device, options=options)
            self._kernels[text, first, second] = program[next(iter(program))]
        return self._kernels[text, first, second]

    def _room(self, name: str, count: int) -> Array:
        if name not in self._arrays or len(self._arrays[name]) < count:
            dtype = numpy.uint32 if name == "layer" else numpy.float32
            self._arrays[name] = self._device.zeros(count + count // 8 + 1, dtype)
        return self._arrays[name]

    def _find_layers(self, columns: dict[str, Any], types: dict[str, str], count: int) -> Array:
        is_packed = "geometry_id" in columns
        volumes, layers = ("geometry_id",) * 2 if is_packed else ("volume_id", "layer_id")
        if volumes not in columns:
            self._detector.require_one_volume_a_layer()
        out = self._room("layer", count)
        self._kernel(_FIND_LAYERS, types.get(volumes, "int"), types[layers]).launch(
            *(columns.get(volumes), columns[layers], is_packed, self._known, len(self._known)),
            *(out, count, self._first_unknown),
            items=count,
            stream=self._stream,
        )
        self._stream.wait()
        row = numpy.empty_like(_NO_HIT)
        _native.buffer_read(self._first_unknown, bytes_of(row))
        if row[0] < count:
            self._first_unknown.write(_NO_HIT)
            raise self._detector.refuse_layer(int(row[0]), "for")
        return out

    def fill(self, selection: _columns.Selection) -> tuple[int, dict[str, int]]:
        """Returns, once they are written, the number of hits and each array's address."""
        given, factors = selection.columns, selection.choice.factors
        columns = {name: given[name] for name in given if name not in ("hit_id", "event_id")}
        facts = {name: _inspect(name, column) for name, column in columns.items()}
        count = _columns.common_length((name, length) for name, (_, length) in facts.items())
        types = {name: c_type for name, (c_type, _) in facts.items()}
        arrays = {name: self._room(name, count) for name in POSITIONS + ERRORS if name in columns}
        for name, out in arrays.items():
            self._kernel(_CONVERT, types[name]).launch(
                *(columns[name], out, count, factors[name], name in ERRORS),
                items=count,
                stream=self._stream,
            )
        if "error_rphi" in arrays or "error_along" in arrays:
            for name in {"error_rphi", "error_along"} - set(arrays):
                arrays[name] = self._room("zeros", count)
        arrays["layer"] = self._find_layers(columns, types, count)
        return count, {name: _native.buffer_address(array) for name, array in arrays.items()}
