"""Programs and their kernels."""

from __future__ import annotations

import os

from . import _native
from ._device import Device, bytes_of, default_device, look_up
from ._errors import ArgumentError
from ._protocols import is_plain

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Mapping
    from typing import Any, Self

    from numpy.typing import ArrayLike, DTypeLike, NDArray

    from ._arguments import Parameter
    from ._tuning import Tuning

    Constants = tuple[tuple[str, int, bytes], ...]
    Settings = tuple[str | None, int, int, Constants, tuple[bytes, ...], tuple[bytes, ...]]

_MATH = {None: 0, "default": 1, "fast": 2, "strict": 3}
_TYPE_DECLARED, _TYPE_TEXT = 0, 1
# By gpurtc_type, from GPURTC_TYPE_BOOL on.
_NUMBERS = ("|b1", "|i1", "|u1", "<i2", "<u2", "<i4", "<u4", "<i8", "<u8", "<f4", "<f8")


def type_number(dtype: Any) -> int:
    """The gpurtc_type of a NumPy type."""
    return 2 + _NUMBERS.index(dtype.str) if dtype.str in _NUMBERS else _TYPE_DECLARED


def _spell(name: str, value: object) -> str:
    if isinstance(value, (list, tuple, range)):
        return ",".join(_spell(name, item) for item in value)
    if isinstance(value, str):
        return value
    if hasattr(value, "__index__"):
        return str(value.__index__())
    if hasattr(value, "__float__"):
        return repr(value.__float__())
    raise ArgumentError(
        f"the constant {name} is {value!r}", "give a number, a list of them, or a NumPy array"
    )


def _constant(name: str, value: Any) -> tuple[str, int, bytes]:
    if not hasattr(value, "dtype") or not hasattr(value, "tobytes"):
        return name, _TYPE_TEXT, _spell(name, value).encode()
    kind = type_number(value.dtype)
    if kind != _TYPE_DECLARED and not value.shape:
        return _constant(name, value.item())
    if kind == _TYPE_DECLARED and not (value.dtype.names and is_plain(value.dtype)):
        raise ArgumentError(f"the constant {name} cannot be of type {value.dtype}")
    return name, kind, value.tobytes()


def _constants(values: Mapping[str, object]) -> Constants:
    return tuple(_constant(name, value) for name, value in values.items())


def _options(options: str | Iterable[str]) -> tuple[bytes, ...]:
    if isinstance(options, str):
        import shlex

        options = shlex.split(options)
    return tuple(map(os.fsencode, options))


class Kernel(_native.Launcher):
    """A kernel that is ready to launch. `program["name"]` gives one."""

    __slots__ = ()

    def __repr__(self) -> str:
        return f"<gpurtc.Kernel {self.name}({', '.join(map(str, self.parameters))})>"

    @property
    def name(self) -> str:
        """With its namespaces, and a template's arguments."""
        return str(self.info["name"])

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        """Each one's `name` and `type`, as the compiler sees them."""
        from ._arguments import Parameter

        return tuple(Parameter(*fields) for fields in _native.kernel_parameters(self))

    @property
    def info(self) -> dict[str, Any]:
        """`symbol`, `registers`, `spill_bytes`, `shared_bytes`, `max_threads`, the default
        `block_threads`, and the driver's `native` handle."""
        return _native.kernel_info(self)

    def occupancy(self, block: int, shared_bytes: int = 0) -> int:
        """How many blocks of this size one multiprocessor runs at once."""
        return _native.kernel_occupancy(self, block, shared_bytes)


class Program(_native.Handle):
    """Code that is loaded on a device. `gpurtc.compile` and `gpurtc.load` make one.

    `program["name"]` is a kernel, and `program["name<float, 4>"]` an instance of a template,
    which is compiled if need be. Iterating gives the kernels' names.
    """

    device: Device
    _bundle: _native.Handle
    _settings: Settings
    _kernels: dict[str, Kernel]

    def _start(self, device: Device, bundle: _native.Handle, settings: Settings) -> Self:
        self.device, self._bundle, self._settings, self._kernels = device, bundle, settings, {}
        return self

    def _reload(self) -> Program:
        return _load(self.device, self._bundle, self._settings)

    def __repr__(self) -> str:
        return f"<gpurtc.Program {self.info['name']} for {self.info['target']}>"

    def __getitem__(self, name: str) -> Kernel:
        try:
            return self._kernels[name]
        except KeyError:
            pass
        return self._kernels.setdefault(name, _native.program_kernel(Kernel, self, name))

    def __iter__(self) -> Iterator[str]:
        index = 0
        while name := _native.program_kernel_name(self, index):
            yield name
            index += 1

    @property
    def info(self) -> dict[str, Any]:
        """Its `name`, `target` and the compiler's `log`; and how many of its compile units this
        process `compiled`, and found `cached`."""
        return _native.program_info(self)

    def specialize(self, /, **constants: object) -> Program:
        """The same program with other values for some constants. Each set is compiled once."""
        changed = _constants(constants)
        targets, math, loading, earlier, options, instances = self._settings
        kept = tuple(constant for constant in earlier if constant[0] not in constants)
        settings = (targets, math, loading, kept + changed, options, instances)
        program = _native.program_specialize(Program, self, changed)
        return program._start(self.device, self._bundle, settings)

    def write(self, variable: str, values: ArrayLike, offset: int = 0) -> None:
        """Waits for the device, and sets a __device__ or __constant__ variable, from `offset`
        bytes on. The values are a NumPy scalar or array of the variable's type. That type is not
        checked: their bytes are copied."""
        import numpy

        host = numpy.ascontiguousarray(values)
        if not hasattr(values, "dtype") or not is_plain(host.dtype):
            raise ArgumentError(
                f"cannot write a {type(values).__name__} to the variable {variable}",
                "give a NumPy value of the variable's type, such as numpy.float32(1)",
            )
        self.device.wait()
        _native.variable_write(self, variable, offset, bytes_of(host))

    def read(
        self, variable: str, dtype: DTypeLike, shape: int | tuple[int, ...] = (), offset: int = 0
    ) -> NDArray[Any]:
        """Waits for the device, and reads a __device__ or __constant__ variable as that type."""
        import numpy

        host = numpy.empty(shape, dtype)
        if not is_plain(host.dtype):
            raise ArgumentError(f"the variable {variable} cannot be of type {host.dtype}")
        self.device.wait()
        _native.variable_read(self, variable, offset, bytes_of(host))
        return host

    def tune(
        self,
        run: Callable[[Program], object],
        /,
        *,
        blocks: Iterable[int] | None = None,
        tolerance: float = 0,
        repeats: int = 5,
        **constants: Iterable[int],
    ) -> Tuning:
        """Finds the fastest variant that gives the same output, and keeps it in the cache.

        `run(program)` does the work once, from the same input each time, and returns an array or a
        tuple of arrays. Its launches should name `items` and no `block`. Each keyword is a
        constant, with the values to try. `blocks` are the block sizes to try: by default a range
        that suits the device, and none if it is empty. `tolerance` is relative.
        """
        from ._tuning import tune

        return tune(self, run, blocks, tolerance, repeats, constants)

    def tuned_value(self, constant: str, untuned: int) -> int:
        """The value that tuning gave a constant, else `untuned`."""
        return _native.tuned_value(self, constant, untuned)


def _load(device: Device, bundle: _native.Handle, settings: Settings) -> Program:
    return _native.program_load(Program, device, bundle, settings)._start(device, bundle, settings)


def _settings(
    targets: str | None,
    math: str | None,
    lazy: bool,
    constants: Mapping[str, object],
    options: tuple[bytes, ...],
    instances: Iterable[str],
) -> Settings:
    names = (instances,) if isinstance(instances, str) else instances
    mode = look_up("math mode", math, _MATH)
    return targets, mode, lazy, _constants(constants), options, tuple(map(str.encode, names))


def compile(
    text: str,
    /,
    *,
    device: Device | None = None,
    name: str = "kernels.cu",
    options: str | Iterable[str] = (),
    headers: Mapping[str, str] | None = None,
    math: str | None = None,
    targets: str | None = None,
    instances: Iterable[str] = (),
    constants: Mapping[str, object] | None = None,
    **keywords: object,
) -> Program:
    """Compiles CUDA, HIP or portable source for a device, or takes it from the cache.

    Every other keyword is the value of a GPURTC_CONSTANT. `constants` takes them as a dict, for
    names that are keywords here.

    name       what messages call the source; one that ends in .cl makes it OpenCL C
    options    nvcc's or hipcc's flags, such as "-I include -DN=4"
    headers    texts that #include finds by name
    math       "default", "fast" or "strict"
    targets    such as "sm_90"; by default the device's own
    instances  template kernels to build with the rest
    """
    if not isinstance(text, str):
        raise ArgumentError(
            f"the source is a {type(text).__name__}", "give a str, or a file's path to gpurtc.load"
        )
    settings = _settings(targets, math, False, {**(constants or {}), **keywords}, (), instances)
    texts = tuple((headers or {}).items())
    bundle = _native.bundle_create(os.fsencode(name), text, _options(options), texts)
    return _load(device or default_device(), bundle, settings)


def load(
    path: str | os.PathLike[str],
    /,
    *,
    device: Device | None = None,
    options: str | Iterable[str] = (),
    math: str | None = None,
    targets: str | None = None,
    instances: Iterable[str] = (),
    lazy: bool = False,
    constants: Mapping[str, object] | None = None,
    **keywords: object,
) -> Program:
    """Loads a source file, or a bundle that gpurtc-embed wrote (NAME.gpurtc).

    The keywords are those of `compile`. With `lazy`, each of a bundle's kernels is compiled when
    it is first asked for.
    """
    file, flags = os.fsencode(path), _options(options)
    if file.lower().endswith(b".gpurtc"):
        bundle = _native.bundle_read(file)
    else:
        bundle, flags = _native.bundle_create(file, None, flags, ()), ()
    settings = _settings(targets, math, lazy, {**(constants or {}), **keywords}, flags, instances)
    return _load(device or default_device(), bundle, settings)
