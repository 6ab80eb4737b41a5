"""The trials of Program.tune."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy

from . import _native
from ._device import Array
from ._errors import ArgumentError, Error
from ._program import Program, type_number


@dataclass(frozen=True)
class Tuning:
    """What a search found. `program` is the fastest variant, which later loads get too."""

    program: Program
    untuned_milliseconds: float
    tuned_milliseconds: float
    variants: int
    rejected: int
    is_stored: bool


def _on_host(output: Any) -> Any:
    if isinstance(output, Array):
        return output.read()
    if hasattr(output, "cpu"):  # PyTorch
        return output.detach().cpu().numpy()
    if hasattr(output, "__cuda_array_interface__") and hasattr(output, "get"):  # CuPy
        return output.get()
    host = numpy.asarray(output)
    if host.dtype.hasobject:
        raise TypeError(f"a trial must return an array or a tuple of arrays, not {output!r}")
    return host


def _pack(name: str, values: Iterable[int]) -> bytes:
    array = numpy.array(list(values))
    if array.ndim != 1 or array.dtype.kind not in "iu":
        raise ArgumentError(f"{name} must be a list of integers")
    return bytes(array.astype(numpy.int64).data)


def tune(
    program: Program,
    run: Callable[[Program], object],
    blocks: Iterable[int] | None,
    tolerance: float,
    repeats: int,
    constants: Mapping[str, Iterable[int]],
) -> Tuning:
    def trial(variant: Program) -> str | tuple[float, tuple[tuple[int, bytes], ...]]:
        variant._start(program.device, program._bundle, program._settings)
        try:
            start = time.perf_counter()
            result = run(variant)
            program.device.wait()
            milliseconds = 1e3 * (time.perf_counter() - start)
        except Error as error:
            return str(error)
        outputs = map(_on_host, result if isinstance(result, tuple) else (result,))
        return milliseconds, tuple((type_number(out.dtype), out.tobytes()) for out in outputs)

    sizes = () if blocks is None else blocks
    bounds = numpy.array([(threads, 0) for threads in sizes], numpy.uint32)
    found = _native.tune(
        Program,
        program.device,
        program._bundle,
        program._settings,
        trial,
        tuple((name, _pack(name, values)) for name, values in constants.items()),
        bounds.tobytes(),
        blocks is not None and not len(bounds),
        tolerance,
        repeats,
    )
    return Tuning(program._reload(), *found)
