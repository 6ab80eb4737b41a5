"""Devices, and what is made on them: streams, events, graphs and arrays."""

from __future__ import annotations

import os

from . import _native
from ._errors import ArgumentError
from ._protocols import Element, contents_of, stream_number

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Self

    from numpy.typing import ArrayLike, DTypeLike, NDArray

_BACKENDS = {None: 0, "cuda": 1, "hip": 2, "opencl": 3}
_BEST, _BY_INDEX, _CURRENT = range(3)


def look_up(what: str, name: str | None, choices: dict[str | None, int]) -> int:
    """The number that the C API has for a name."""
    key = name.lower() if isinstance(name, str) else name
    if key not in choices:
        known = ", ".join(repr(choice) for choice in choices if choice)
        raise ArgumentError(f"{name!r} is no {what}", f"choose from {known}")
    return choices[key]


def device_count(backend: str | None = None) -> int:
    """How many devices "cuda", "hip" or "opencl" has; by default, the one that would be chosen."""
    return _native.device_count(look_up("back end", backend, _BACKENDS))


class Device(_native.Handle):
    """A GPU, or a CPU through OpenCL.

    With no argument it is the best one, or the one that GPURTC_BACKEND and GPURTC_DEVICE name.
    `current=True` takes the calling thread's, as set by CuPy or PyTorch.
    """

    backend: str
    index: int
    name: str
    target: str
    driver: str
    memory_bytes: int
    multiprocessors: int
    wavefront_size: int
    max_block_threads: int
    max_shared_bytes: int
    is_gpu: bool

    def __new__(
        cls, index: int | None = None, *, backend: str | None = None, current: bool = False
    ) -> Self:
        if index is not None and (current or not hasattr(index, "__index__") or index < 0):
            raise ArgumentError(
                f"cannot open the device {index!r}",
                "give a number from 0 or current=True, and a back end's name as backend=",
            )
        choice = _CURRENT if current else _BEST if index is None else _BY_INDEX
        self = _native.device_open(cls, look_up("back end", backend, _BACKENDS), choice, index or 0)
        vars(self).update(_native.device_info(self))
        return self

    def __repr__(self) -> str:
        return f"<gpurtc.Device {self.backend}:{self.index}, {self.name}>"

    def wait(self) -> None:
        """Waits for all the work on the device, in every stream."""
        _native.device_wait(self)

    def empty(self, shape: int | tuple[int, ...], dtype: DTypeLike) -> Array:
        """An array on this device, with no values yet."""
        return Array(shape, dtype, self)

    def zeros(self, shape: int | tuple[int, ...], dtype: DTypeLike) -> Array:
        """An array of zeros on this device."""
        array = Array(shape, dtype, self)
        _native.buffer_clear(array)
        self.wait()
        return array

    def array(self, values: ArrayLike, dtype: DTypeLike | None = None) -> Array:
        """A copy of the values on this device."""
        import numpy

        host = numpy.asarray(values, dtype)
        array = Array(host.shape, host.dtype, self)
        array.write(host)
        return array


_default: list[Device] = []
# The child then gets the library's own explanation of why it cannot use the device.
os.register_at_fork(after_in_child=_default.clear)


def default_device() -> Device:
    """The device that is used wherever none is named. It is opened at the first call."""
    if not _default:
        _default.append(Device())
    return _default[0]


class Stream(_native.Handle):
    """A queue of work on a device. Work on different streams may overlap."""

    device: Device

    def __new__(cls, device: Device | None = None) -> Self:
        device = device or default_device()
        self = _native.stream_create(cls, device)
        self.device = device
        return self

    @property
    def native(self) -> int:
        """The CUstream, hipStream_t or cl_command_queue."""
        return _native.stream_native(self)

    def __cuda_stream__(self) -> tuple[int, int]:
        if self.device.backend == "opencl":
            raise ArgumentError("the stream is OpenCL's, and not CUDA's")
        return 0, self.native

    def wait(self) -> None:
        """Waits for the work that has been queued so far."""
        _native.stream_wait(self)

    def follow(self, event: Event) -> None:
        """Makes this stream's later work wait for the event. The caller does not wait."""
        _native.stream_follow(self, event)


def _stream_on(device: Device, stream: object) -> _native.Handle | None:
    if stream is None or isinstance(stream, Stream):
        return stream
    if device.backend == "opencl":
        raise ArgumentError(f"{stream!r} is no gpurtc.Stream, and OpenCL takes no other")
    return _native.stream_adopt(_native.Handle, device, stream_number(stream))


class Event(_native.Handle):
    """A mark in a stream, to wait for or to time."""

    device: Device

    def __new__(cls, device: Device | None = None) -> Self:
        device = device or default_device()
        self = _native.event_create(cls, device)
        self.device = device
        return self

    def record(self, stream: object = None) -> Self:
        """Marks how far the stream has been queued, and returns the event."""
        _native.event_record(self, _stream_on(self.device, stream))
        return self

    def wait(self) -> None:
        """Waits until the mark is reached."""
        _native.event_wait(self)

    @property
    def is_reached(self) -> bool:
        """Whether the stream has got as far as the mark."""
        return _native.event_query(self)

    def milliseconds_since(self, start: Event) -> float:
        """Waits for this event, and gives the device's time from `start` to it."""
        return _native.event_elapsed(start, self)


class Graph:
    """Launches that are recorded once and then queued as one.

        with gpurtc.Graph() as graph:
            kernel.launch(x, n, items=n, stream=graph.stream)
        graph.launch()

    The graph keeps its kernels and arrays alive.
    """

    def __init__(self, device: Device | None = None) -> None:
        self.stream = Stream(device)
        self._recording: _native.Handle | None = None

    def __enter__(self) -> Self:
        _native.graph_begin(self.stream)
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        recording = _native.graph_end(self.stream)
        if kind is None:
            self._recording = recording

    def launch(self, stream: object = None) -> None:
        """Queues the recording on that stream, or on the default one."""
        if self._recording is None:
            raise ArgumentError("the graph has no recording", "launch it after its `with` block")
        _native.graph_launch(self._recording, _stream_on(self.stream.device, stream))


def bytes_of(array: NDArray[Any]) -> NDArray[Any]:
    """A contiguous array's memory, whatever its type and shape."""
    return array.reshape(-1).view("u1")


class Array(_native.Handle):
    """Memory on a device, with a NumPy type and shape. It does no arithmetic.

    It keeps data on the device between launches where there is no CuPy or PyTorch.
    """

    device: Device
    shape: tuple[int, ...]
    dtype: Any

    def __new__(
        cls, shape: int | tuple[int, ...], dtype: DTypeLike, device: Device | None = None
    ) -> Self:
        import numpy

        # This checks the shape as NumPy does, and allocates nothing.
        item = numpy.empty((), dtype)  # A type such as ("f4", 3) adds a dimension.
        model = numpy.broadcast_to(item, numpy.broadcast_to(0, shape).shape + item.shape)
        contents = contents_of(model.dtype, model.shape)
        if contents[0] == Element.UNKNOWN:
            raise ArgumentError(f"a device cannot hold elements of type {model.dtype}")
        device = device or default_device()
        self = _native.buffer_create(cls, device, contents)
        self.device, self.shape, self.dtype = device, model.shape, model.dtype
        return self

    def __repr__(self) -> str:
        place = f"{self.device.backend}:{self.device.index}"
        return f"<gpurtc.Array of {self.dtype} {self.shape} on {place}>"

    def __len__(self) -> int:
        return self.shape[0] if self.shape else 1

    def read(self) -> NDArray[Any]:
        """Waits for the device, and copies the values to a new NumPy array."""
        import numpy

        host = numpy.empty(self.shape, self.dtype)
        self.device.wait()
        _native.buffer_read(self, bytes_of(host))
        return host

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ArgumentError("an array on a device cannot become NumPy's without a copy")
        host = self.read()
        return host if dtype is None else host.astype(dtype, copy=False)

    def write(self, values: ArrayLike) -> None:
        """Waits for the device, and replaces the values, as `array[...] = values` would."""
        import numpy

        host = numpy.broadcast_to(numpy.asarray(values, self.dtype), self.shape)
        self.device.wait()
        _native.buffer_write(self, bytes_of(numpy.ascontiguousarray(host)))

    @property
    def __cuda_array_interface__(self) -> dict[str, object]:
        if self.device.backend != "cuda":
            raise AttributeError("the array is not on a CUDA device")
        # An array does not know which streams work on it.
        self.device.wait()
        return {
            "version": 3,
            "shape": self.shape,
            "typestr": self.dtype.str,
            "descr": self.dtype.descr,
            "data": (_native.buffer_address(self) if all(self.shape) else 0, False),
            "strides": None,
            "stream": None,
        }
