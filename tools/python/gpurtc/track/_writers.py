"""Writing a table of results: a row for each hit or track, or for each event with lists as columns.

A file is written under another name, and takes its own only when it is whole.
"""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

import numpy

from .._tracks import FIT_STATUSES
from ._formats import format_of, need
from ._parquet import JoinedFile
from ._readers import Columns

VERSION_KEY, VERSION = "gpurtc_version", 1
# Each of these counts up or stays the same, which this encoding stores in next to nothing.
_STEADY_COLUMNS = ("event_id", "hit_id")


def _with_event(event_id: int, columns: Columns) -> Columns:
    rows = len(next(iter(columns.values())))
    return {"event_id": numpy.full(rows, event_id, numpy.int64), **columns}


def _status_numbers(words: Any) -> Any:
    numbers = numpy.zeros(len(words), numpy.uint8)
    for number, word in enumerate(FIT_STATUSES[1:], 1):
        numbers[words == word] = number
    return numbers


def _to_arrow(values: Any) -> Any:
    """pyarrow.array would import pandas, which takes as long as a hundred events."""
    arrow, values = need("pyarrow"), numpy.ascontiguousarray(values)
    buffers = [None, arrow.py_buffer(values)]
    return arrow.Array.from_buffers(arrow.from_numpy_dtype(values.dtype), len(values), buffers)


def _statuses_to_arrow(words: Any) -> Any:
    arrow = need("pyarrow")
    ends = numpy.cumsum([0, *map(len, FIT_STATUSES)], dtype=numpy.int32)
    buffers = [None, arrow.py_buffer(ends), arrow.py_buffer("".join(FIT_STATUSES).encode())]
    choices = arrow.Array.from_buffers(arrow.string(), len(FIT_STATUSES), buffers)
    numbers = _to_arrow(_status_numbers(words).astype(numpy.int32))
    return arrow.DictionaryArray.from_arrays(numbers, choices)


class Writer(ABC):
    """Any thread may prepare an event, and one at a time may do the rest. It needs an event."""

    library: str | None = None  # the optional one that it needs

    def __init__(self, path: Path, name: str, has_lists: bool) -> None:
        self._path, self._name, self._has_lists = path.resolve(), name, has_lists
        self._draft = self._path.with_name(f".{self._path.name}.{os.getpid()}.part")
        try:
            self._file = self._draft.open("w+b")
        except OSError as problem:
            raise OSError(problem.errno, problem.strerror, str(path)) from None

    @abstractmethod
    def prepare(self, event_id: int, columns: Columns) -> Any:
        """Returns what `append` takes."""

    @abstractmethod
    def append(self, prepared: Any) -> None: ...

    @abstractmethod
    def _flush(self) -> None: ...

    def close(self) -> None:
        self._flush()
        self._file.close()

    def commit(self) -> None:
        self._draft.replace(self._path)

    def discard(self) -> None:
        self._draft.unlink(missing_ok=True)


class _ThroughArrow(Writer):
    library = "pyarrow"

    def prepare(self, event_id: int, columns: Columns) -> Any:
        arrow = need("pyarrow")
        if not self._has_lists:
            columns = _with_event(event_id, columns)
        arrays = {
            name: _statuses_to_arrow(values) if name == "fit_status" else _to_arrow(values)
            for name, values in columns.items()
        }
        if self._has_lists:
            ends = _to_arrow(numpy.array([0, len(arrays["track_id"])], numpy.int32))
            lists = {name: arrow.ListArray.from_arrays(ends, rows) for name, rows in arrays.items()}
            arrays = {"event_id": _to_arrow(numpy.array([event_id], numpy.int64)), **lists}
        fields = [arrow.field(name, array.type, nullable=False) for name, array in arrays.items()]
        schema = arrow.schema(fields, {VERSION_KEY: str(VERSION)})
        return arrow.Table.from_arrays(list(arrays.values()), schema=schema)


class _Parquet(_ThroughArrow):
    def __init__(self, path: Path, name: str, has_lists: bool) -> None:
        super().__init__(path, name, has_lists)
        self._joined = JoinedFile(self._file)

    def prepare(self, event_id: int, columns: Columns) -> Any:
        def stored(name: str) -> str:
            return f"{name}.list.element" if self._has_lists and name != "event_id" else name

        table, sink = super().prepare(event_id, columns), need("pyarrow").BufferOutputStream()
        steady = [stored(name) for name in _STEADY_COLUMNS if name in table.schema.names]
        # Floats do not compress, and dictionaries are slow to make.
        need("pyarrow.parquet").write_table(
            table,
            sink,
            compression="none",
            use_dictionary=[stored("fit_status")],
            column_encoding=dict.fromkeys(steady, "DELTA_BINARY_PACKED"),
            write_statistics=["event_id"],
            write_batch_size=1 << 16,
            write_page_index=False,
        )
        return memoryview(sink.getvalue())

    def append(self, prepared: Any) -> None:
        self._joined.append(prepared)

    def _flush(self) -> None:
        self._joined.finish()


class _ArrowFile(_ThroughArrow):
    _writer: Any = None

    def _start(self, sink: Any, schema: Any) -> Any:
        return need("pyarrow").ipc.new_file(sink, schema)

    def append(self, prepared: Any) -> None:
        if self._writer is None:
            # Arrow's own file needs no GIL.
            self._sink = need("pyarrow").OSFile(str(self._draft), "wb")
            self._writer = self._start(self._sink, prepared.schema)
        self._writer.write_table(prepared)

    def _flush(self) -> None:
        self._writer.close()
        self._sink.close()


class _ArrowStream(_ArrowFile):
    def _start(self, sink: Any, schema: Any) -> Any:
        return need("pyarrow").ipc.new_stream(sink, schema)


class _Root(Writer):
    library = "uproot"
    _root: Any = None

    def prepare(self, event_id: int, columns: Columns) -> Any:
        numbers = {
            name: _status_numbers(values) if name == "fit_status" else values
            for name, values in columns.items()
        }
        branches: dict[str, Any] = _with_event(event_id, numbers)
        if self._has_lists:
            awkward = need("awkward")
            rows = awkward.unflatten(awkward.zip(numbers), [len(numbers["track_id"])])
            branches = {"event_id": numpy.array([event_id], numpy.int64), "rows": rows}
        return branches

    def append(self, prepared: Any) -> None:
        if self._root is None:
            self._root = need("uproot").recreate(self._file)
            self._root[VERSION_KEY] = str(VERSION)
            self._tree = self._root.mktree(
                self._name,
                {k: v.type.content if k == "rows" else v.dtype for k, v in prepared.items()},
                counter_name=lambda _: "count",
                field_name=lambda _, inner: inner,
            )
        self._tree.extend(prepared)

    def _flush(self) -> None:
        self._root.close()


class _NumPy(Writer):
    """These formats cannot be appended to, so the events are held until the end."""

    def __init__(self, path: Path, name: str, has_lists: bool) -> None:
        super().__init__(path, name, has_lists)
        self._is_archive = format_of(path) == "npz"
        self._events: list[Columns] = []

    def prepare(self, event_id: int, columns: Columns) -> Any:
        return _with_event(event_id, columns)

    def append(self, prepared: Any) -> None:
        self._events.append(prepared)

    def _flush(self) -> None:
        whole: dict[str, Any] = {
            name: numpy.concatenate([event[name] for event in self._events])
            for name in self._events[0]
        }
        if self._is_archive:
            whole[VERSION_KEY] = VERSION
            numpy.savez(self._file, **whole)
            return
        records = numpy.empty(len(whole["event_id"]), [(k, v.dtype) for k, v in whole.items()])
        for name, column in whole.items():
            records[name] = column
        numpy.save(self._file, records)


_WRITERS: dict[str, type[Writer]] = {
    "parquet": _Parquet,
    "arrow": _ArrowFile,
    "arrows": _ArrowStream,
    "root": _Root,
    "npz": _NumPy,
    "npy": _NumPy,
}


def check_libraries(path: Path) -> None:
    if library := _WRITERS[format_of(path)].library:
        need(library)


def open_writer(path: Path, name: str, has_lists: bool) -> Writer:
    """`name` is that of a ROOT file's tree."""
    return _WRITERS[format_of(path)](path, name, has_lists)
