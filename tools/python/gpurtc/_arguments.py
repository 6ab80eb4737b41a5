"""The slow parts of a launch, which the C part calls: unusual values, and errors."""

from __future__ import annotations

import math
import numbers
import reprlib
import struct
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

from ._errors import ArgumentError
from ._protocols import Element

if TYPE_CHECKING:
    from ._program import Kernel

_PASSED_BY_VALUE = 1
_ADDRESS_BYTES = struct.calcsize("P")
_CODES = {
    Element.BOOL: {1: "?"},
    Element.CHAR: {1: "b"},
    Element.SIGNED: {1: "b", 2: "h", 4: "i", 8: "q"},
    Element.UNSIGNED: {1: "B", 2: "H", 4: "I", 8: "Q"},
    Element.FLOAT: {2: "e", 4: "f", 8: "d"},
}
_EXTENT = "a number, or up to three, that are not negative"
_BLOCK = "a positive number, or up to three"
_KEYWORDS = {
    "items": _EXTENT,
    "grid": _EXTENT,
    "block": _BLOCK,
    "cluster": _BLOCK,
    "stream": "a stream on the program's device, of gpurtc, CuPy, PyTorch or cuda.core",
    "shared_bytes": "a number of bytes",
    "cooperative": "True or False",
}


class Parameter(NamedTuple):
    """One of a kernel's parameters. What is not known is empty or 0."""

    name: str
    type: str
    passing: int
    element: int
    number_bytes: int
    element_bytes: int
    argument_bytes: int

    def __str__(self) -> str:
        gap = "" if self.type.endswith("*") else " "
        return f"{self.type}{gap}{self.name}".strip() or f"{self.argument_bytes} bytes"


def _summary(value: Any) -> str:
    if hasattr(value, "to_numpy"):  # A column or a table, of pandas, Polars or Arrow.
        return f"a {type(value).__name__}, whose to_numpy() gives an array"
    if getattr(value, "shape", ()) and hasattr(value, "dtype"):
        return f"an array of {value.dtype} with the shape {tuple(value.shape)}"
    if hasattr(value, "__cuda_array_interface__") or hasattr(value, "__dlpack__"):
        return f"a {type(value).__name__}"
    return f"the {type(value).__name__} {reprlib.repr(value)}"


def refuse(
    kernel: Kernel, index: int, value: object, reason: str, cause: Exception | None = None
) -> NoReturn:
    what = f"argument {index + 1} of {kernel.name} is `{kernel.parameters[index]}`"
    first_line = str(cause).partition("\n")[0]
    detail = f" ({first_line})" if cause else ""
    raise ArgumentError(f"{what}, but got {_summary(value)}: {reason}{detail}") from cause


def refuse_count(kernel: Kernel, given: int) -> NoReturn:
    parameters = kernel.parameters
    missing = f": nothing for `{parameters[given]}`" if given < len(parameters) else ""
    raise ArgumentError(
        f"{kernel.name}({', '.join(map(str, parameters))}) takes {len(parameters)} arguments, "
        f"but got {given}{missing}"
    )


def refuse_keyword(kernel: Kernel, name: str | None, value: object) -> NoReturn:
    what = f"the launch of {kernel.name}"
    if name is None:
        raise ArgumentError(f"{what} needs either items= or grid=")
    if name not in _KEYWORDS:
        raise ArgumentError(
            f"{what} has no keyword {name}",
            f"give the kernel's arguments by position, and choose from {', '.join(_KEYWORDS)}",
        )
    raise ArgumentError(f"{name}= in {what} is {reprlib.repr(value)}", f"give {_KEYWORDS[name]}")


def _is_number(value: Any, is_real: bool) -> bool:
    is_numpy_bool = type(value).__module__ == "numpy" and type(value).__name__.startswith("bool")
    return is_numpy_bool or isinstance(value, numbers.Real if is_real else numbers.Integral)


def _bfloat(value: float) -> bytes:
    (bits,) = struct.unpack("<I", struct.pack("<f", value))
    nearest_even = bits + 0x7FFF + (bits >> 16 & 1)
    return struct.pack("<H", (bits if math.isnan(value) else nearest_even) >> 16)


def _pack_numbers(parameter: Parameter, value: Any) -> bytes:
    """A half, or a vector from a sequence or a complex number."""
    lanes = parameter.element_bytes // parameter.number_bytes
    is_real = parameter.element in (Element.FLOAT, Element.BFLOAT)
    if lanes == 2 and isinstance(value, numbers.Complex) and not isinstance(value, numbers.Real):
        value = (value.real, value.imag)
    items = list(value) if lanes > 1 and hasattr(value, "__iter__") else [value]
    if lanes == 4 and len(items) == 3 and parameter.type.endswith("3"):
        items.append(0)  # OpenCL pads a vector of three.
    if len(items) != lanes or not all(_is_number(item, is_real) for item in items):
        kind = "number" if is_real else "integer"
        raise ValueError(f"pass {lanes} {kind}s" if lanes > 1 else f"pass one {kind}")
    plain = [(float if is_real else int)(item) for item in items]
    try:
        if parameter.element == Element.BFLOAT:
            return b"".join(map(_bfloat, plain))
        return struct.pack(f"<{lanes}{_CODES[parameter.element][parameter.number_bytes]}", *plain)
    except (struct.error, OverflowError):
        raise ValueError("it is out of that type's range") from None


def _pack_bytes(parameter: Parameter, value: Any) -> bytes:
    """A struct, or a value whose type is not known."""
    advice = f"pass {parameter.argument_bytes} bytes, as a NumPy scalar or record or through ctypes"
    try:
        view = memoryview(value)
    except TypeError:
        raise ValueError(advice) from None
    codes = "".join(view.format.split(":")[::2])  # Fields' names stand between colons.
    if set(codes) & set("O>!"):
        raise ValueError("a device cannot read objects, or numbers in the other byte order")
    packed = view.tobytes()
    if parameter.argument_bytes not in (0, len(packed)):
        raise ValueError(f"it has {len(packed)} bytes; {advice}")
    return packed


def pack(kernel: Kernel, index: int, value: Any) -> bytes | None:
    """The argument's bytes. None leaves it to the C part, as a plain number or as an array."""
    parameter = kernel.parameters[index]
    may_be_pointer = not parameter.passing and parameter.argument_bytes == _ADDRESS_BYTES
    is_array = getattr(value, "shape", ()) or hasattr(value, "__cuda_array_interface__")
    if may_be_pointer and (is_array or value is None):
        return None
    is_real = parameter.element == Element.FLOAT
    is_plain = (
        parameter.element in _CODES
        and parameter.number_bytes == parameter.element_bytes
        and not (is_real and parameter.number_bytes == 2)
    )
    if is_plain and isinstance(value, numbers.Real if is_real else numbers.Integral):
        return None
    try:
        is_numeric = parameter.passing == _PASSED_BY_VALUE and parameter.number_bytes
        return (_pack_numbers if is_numeric else _pack_bytes)(parameter, value)
    except ValueError as problem:
        reason = str(problem)
    refuse(kernel, index, value, reason)
