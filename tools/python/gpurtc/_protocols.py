"""Other libraries' arrays and streams, for the C part: see arrays.h.

These are the rules of the CUDA array interface (version 3) and of DLPack (1.x).
"""

from __future__ import annotations

import sys

from ._errors import ArgumentError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    # As struct contents.
    Contents = tuple[int, int, int, int, int]


class Element:
    """As gpurtc_element."""

    UNKNOWN, VOID, BOOL, CHAR, SIGNED, UNSIGNED, FLOAT, BFLOAT, RECORD = range(9)


class Place:
    """As enum place."""

    NONE, HOST, OWN, CUDA, HIP, ELSEWHERE = range(6)


_BY_PYTHON, _BY_BUFFER, _BY_CUPY, _BY_EXCHANGE = range(4)
_ANY_DEVICE, _UNKNOWN_DEVICE = -1, -2
_DLPACK_CUDA, _DLPACK_ROCM, _DLPACK_MANAGED = 2, 10, 13
_DLPACK_ON_GPU = (_DLPACK_CUDA, _DLPACK_ROCM, _DLPACK_MANAGED)
_NO_ORDERING, _CUDA_DEFAULT_STREAM = -1, 1
_KINDS = {
    "b": Element.BOOL,
    "S": Element.CHAR,
    "i": Element.SIGNED,
    "u": Element.UNSIGNED,
    "f": Element.FLOAT,
    "c": Element.FLOAT,
    "V": Element.RECORD,
}


def _element(typestr: str) -> tuple[int, int, int]:
    kind, digits = typestr[1], typestr[2:]
    size = int(digits) if digits.isdigit() else 0
    is_swapped = typestr[0] == ">" and size > 1
    element = Element.UNKNOWN if is_swapped else _KINDS.get(kind, Element.UNKNOWN)
    return element, {"c": size // 2, "S": 1, "V": 0}.get(kind, size), size


def _is_plain_layout(layout: Any) -> bool:
    """`layout` is an array interface's `descr`, or the type of one of its fields."""
    if isinstance(layout, list):
        return all(_is_plain_layout(field[1]) for field in layout)
    typestr = layout[0] if isinstance(layout, tuple) else layout  # NumPy may add metadata.
    return not typestr.startswith((">", "|O"))


def is_plain(dtype: Any) -> bool:
    """Whether a NumPy type has no objects and no numbers in the other byte order. Its own
    `isnative` overlooks the fields that are arrays."""
    base = dtype.base
    fields = (base[name] for name in base.names or ())
    return base.isnative and not base.hasobject and all(map(is_plain, fields))


def element_of(dtype: Any) -> tuple[int, int, int]:
    """What a NumPy type's items are made of, the bytes of a number, and those of an item."""
    if not is_plain(dtype):
        return Element.UNKNOWN, 0, dtype.itemsize
    if dtype.kind == "V" and dtype.name == "bfloat16":
        return Element.BFLOAT, 2, 2
    return _element(dtype.str)


def _contents(element: tuple[int, int, int], shape: tuple[int, ...]) -> Contents:
    size = element[2]
    for length in shape:
        size *= length
    return *element, element[2] * (shape[-1] if shape else 1), size


def contents_of(dtype: Any, shape: tuple[int, ...]) -> Contents:
    return _contents(element_of(dtype), shape)


def _is_of(kind: type, module: str, name: str) -> bool:
    return issubclass(kind, getattr(sys.modules.get(module), name, ()))


def protocol_of(kind: type) -> tuple[int, object]:
    """The quickest way to read arrays of a type."""
    if _is_of(kind, "cupy", "ndarray") and hasattr(kind, "_c_contiguous"):
        cuda = sys.modules["cupy"].cuda
        if not cuda.runtime.is_hip:
            return _BY_CUPY, cuda.get_current_stream
    table = getattr(kind, "__dlpack_c_exchange_api__", None)
    return _BY_PYTHON if table is None else _BY_EXCHANGE, table


def stream_number(stream: Any) -> int:
    """The CUstream or hipStream_t of another library's stream."""
    if hasattr(stream, "__cuda_stream__"):
        answer = stream.__cuda_stream__
        return int((answer() if callable(answer) else answer)[1])
    for name in ("cuda_stream", "ptr"):
        if hasattr(stream, name):
            return int(getattr(stream, name))
    raise ArgumentError(f"{stream!r} is no stream of gpurtc, CuPy, PyTorch or cuda.core")


def _is_contiguous(shape: tuple[int, ...], strides: tuple[int, ...] | None, step: int) -> bool:
    if strides is None or 0 in shape:
        return True
    for length, stride in zip(reversed(shape), reversed(strides), strict=True):
        if length > 1 and stride != step:
            return False
        step *= length
    return True


def _from_interface(array: Any, interface: dict[str, Any]) -> tuple[object, int | None, bool]:
    if interface.get("mask") is not None:
        raise BufferError("it has a mask, which the kernel would not see")
    if interface.get("stream") == 0:
        raise BufferError("its __cuda_array_interface__ names stream 0, which is not allowed")
    shape, element = tuple(interface["shape"]), _element(interface["typestr"])
    if element[0] == Element.RECORD and hasattr(getattr(array, "dtype", None), "hasobject"):
        element = element_of(array.dtype)
    elif element[0] == Element.RECORD and not _is_plain_layout(interface.get("descr", [])):
        element = Element.UNKNOWN, 0, element[2]
    address, is_read_only = interface["data"]
    place, index = Place.CUDA, _UNKNOWN_DEVICE
    if hasattr(array, "__dlpack_device__"):
        kind, number = array.__dlpack_device__()
        place = Place.HIP if kind == _DLPACK_ROCM else Place.CUDA
        index = number if kind in (_DLPACK_CUDA, _DLPACK_ROCM) else _ANY_DEVICE
    is_contiguous = _is_contiguous(shape, interface.get("strides"), element[2])
    source = (address, _contents(element, shape), place, index, is_contiguous, is_read_only)
    # Before version 3 an array cannot name its stream. Then the default one is the best guess.
    is_old = interface["version"] < 3
    return source, _CUDA_DEFAULT_STREAM if is_old else interface.get("stream"), False


def _capsule(array: Any, stream: int | None) -> object:
    try:
        return array.__dlpack__(stream=stream, max_version=(1, 0))
    except TypeError:
        return array.__dlpack__(stream=stream)


def _from_dlpack(array: Any, stream: int) -> tuple[object, int | None, bool]:
    """The producer makes our stream wait for its work. Nothing makes its own wait for ours, so the
    launch is waited for."""
    kind = array.__dlpack_device__()[0]
    if kind not in _DLPACK_ON_GPU:
        return _capsule(array, None), None, False
    number = stream if stream or kind == _DLPACK_ROCM else _CUDA_DEFAULT_STREAM
    return _capsule(array, number), stream, True


def _from_torch(tensor: Any) -> tuple[object, int | None, bool]:
    """PyTorch's array interface names no stream, and its DLPack refuses a tensor with a gradient."""
    if not tensor.is_cuda:
        return _from_dlpack(tensor.detach(), 0)
    stream = sys.modules["torch"].cuda.current_stream(tensor.device).cuda_stream
    return _capsule(tensor.detach(), _NO_ORDERING), stream, False


def describe(array: Any, stream: int) -> tuple[object, int | None, bool] | None:
    """An array's source, its stream, and whether a launch must be waited for; None for no array.

    The source is a DLPack capsule, a tuple of facts, or a memoryview. `stream` is the launch's.
    """
    if _is_of(type(array), "torch", "Tensor"):
        return _from_torch(array)
    interface = getattr(array, "__cuda_array_interface__", None)
    has_dlpack = hasattr(array, "__dlpack__")
    if interface and (interface["version"] >= 3 or not has_dlpack):
        return _from_interface(array, interface)
    if has_dlpack:
        return _from_dlpack(array, stream)
    try:
        return memoryview(array), None, False
    except TypeError:
        return None
