"""Reading events of hits.

A file has a row for each hit, or a row for each event with lists as its columns. It is read in
pieces, each a few whole events, which different threads can read at once.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy
from numpy.typing import NDArray

from .. import _columns
from .._errors import Error, FormatError
from ._formats import format_of, need

_ROOT_EVENTS_A_PIECE = 8
_ARROW_MAGIC, _OLD_FEATHER_MAGIC = b"ARROW1", b"FEA1"
_NUMBER_IN_NAME = re.compile(r"event[_ -]*(\d{1,18})(?!\d)", re.IGNORECASE)
_PARTITION = re.compile(r"(.+)=(-?\d+)")

Columns = dict[str, NDArray[Any]]


@dataclass
class Event:
    id: int | None
    columns: Columns


@dataclass
class Source:
    path: Path
    choice: _columns.Choice
    has_lists: bool
    pieces: list[Callable[[], list[Event]]]
    largest_piece_bytes: int


@contextmanager
def blaming(place: object) -> Iterator[None]:
    """The libraries raise all sorts of exceptions for a damaged file."""
    try:
        yield
    except Error as error:
        raise type(error)(f"{place}: {error.cause}", error.remedy, error.log) from error
    except Exception as problem:
        reason = getattr(problem, "strerror", None) or " ".join(str(problem).split())
        raise FormatError(f"cannot read {place}: {reason or type(problem).__name__}") from problem


def _split_rows(columns: Columns) -> list[Event]:
    """Events come by rising id, and their rows may be mixed."""
    if "event_id" not in columns:
        return [Event(None, columns)]
    ids = _columns.integers("event_id", numpy.atleast_1d(columns.pop("event_id")))
    if len(ids) == 1 or (len(ids) and ids.min() == ids.max()):
        return [Event(int(ids[0]), columns)]
    _columns.common_length((name, len(rows)) for name, rows in {**columns, "event_id": ids}.items())
    order = ids.argsort(kind="stable")
    groups = numpy.split(order, numpy.flatnonzero(numpy.diff(ids[order])) + 1) if len(ids) else []
    return [
        Event(int(ids[rows[0]]), {name: column[rows] for name, column in columns.items()})
        for rows in groups
    ]


def _split_lists(
    lists: dict[str, tuple[NDArray[Any], NDArray[Any]]], ids: NDArray[Any] | None
) -> list[Event]:
    """Each list is its values, end to end, and the length of each row."""
    rows = {
        name: [values[start:end] for start, end in pairwise([0, *lengths.cumsum()])]
        for name, (values, lengths) in lists.items()
    }
    numbers: list[int | None] = [None] * len(rows["x"])
    if ids is not None:
        numbers = _columns.integers("event_id", ids).tolist()
    elif "event_id" in rows:  # The tracker checks that all of an event's hits have the same.
        firsts = (_columns.integers("event_id", row[:1]).tolist() for row in rows["event_id"])
        numbers = [first[0] if first else None for first in firsts]
    return [
        Event(number, {name: rows[name][i] for name in rows}) for i, number in enumerate(numbers)
    ]


def _refuse_mixed(name: str) -> FormatError:
    return FormatError(f"x is a column of lists, and {name} is not; only event_id may be so")


# ---- Arrow's tables ----


def _pandas_ranges(schema: Any) -> Columns:
    """pandas stores an index that counts up as a note, and not as a column."""
    indices = (schema.pandas_metadata or {}).get("index_columns", ())
    return {
        index["name"]: numpy.arange(index["start"], index["stop"], index["step"])
        for index in indices
        if isinstance(index, dict) and index["name"]
    }


def _storage(array: Any) -> Any:
    """Once awkward is imported, the columns that it wrote have extension types, at every level."""
    return array.storage if hasattr(array.type, "storage_type") else array


def _is_list(column_type: Any) -> bool:
    types, column_type = need("pyarrow").types, getattr(column_type, "storage_type", column_type)
    return any(
        t(column_type) for t in (types.is_list, types.is_large_list, types.is_fixed_size_list)
    )


def _from_arrow(array: Any) -> NDArray[Any]:
    """A null becomes NaN. to_numpy imports pandas, which takes as long as a hundred events."""
    types = need("pyarrow").types
    tests = {"f": types.is_floating, "i": types.is_signed_integer, "u": types.is_unsigned_integer}
    kind = next((kind for kind, test in tests.items() if test(array.type)), None)
    if kind and len(array) and not array.null_count:
        dtype = numpy.dtype(f"{kind}{array.type.bit_width // 8}")
        return numpy.frombuffer(
            array.buffers()[1], dtype, len(array), array.offset * dtype.itemsize
        )
    values: NDArray[Any] = array.to_numpy(zero_copy_only=False)
    return values


def _whole(column: Any) -> Any:
    if column.num_chunks == 0:  # combine_chunks cannot make an empty array of an extension type.
        return need("pyarrow").nulls(0, column.type)
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def _map_file(path: Path) -> Any:
    """Arrow would take a name with a colon for an address."""
    return need("pyarrow").memory_map(str(path))


@dataclass
class _Layout:
    """Where a table of Arrow has the columns that the tracker takes."""

    choice: _columns.Choice
    labels: dict[str, str]  # of the stored columns, by the tracker's names
    ranges: Columns  # those that pandas stored as a note
    has_lists: bool

    @classmethod
    def of(cls, schema: Any) -> _Layout:
        ranges = _pandas_ranges(schema)
        choice = _columns.choose((*schema.names, *ranges))
        chosen = choice.labels
        return cls(
            choice,
            {name: label for name, label in chosen.items() if label not in ranges},
            {name: ranges[label] for name, label in chosen.items() if label in ranges},
            _is_list(schema.field(chosen["x"]).type),
        )

    def _noted_ids(self, rows: slice, total: int) -> NDArray[Any] | None:
        """As in pandas, a note of another length is void: rows were dropped after it was made."""
        ids = self.ranges.get("event_id")
        return ids[rows] if ids is not None and len(ids) == total else None

    def split(self, table: Any, first: int, total: int) -> list[Event]:
        """The table starts at row `first` of the file's `total`."""
        arrays = {name: _storage(_whole(table[label])) for name, label in self.labels.items()}
        if not self.has_lists:
            columns = {name: _from_arrow(array) for name, array in arrays.items()}
            return _split_rows(columns | self.ranges)
        lists, ids = {}, self._noted_ids(slice(first, first + len(table)), total)
        for name, array in arrays.items():
            if name == "event_id" and not _is_list(array.type):
                ids = _from_arrow(array)
            elif _is_list(array.type):
                lengths = numpy.nan_to_num(_from_arrow(array.value_lengths())).astype(numpy.int64)
                lists[name] = _from_arrow(_storage(array.flatten())), lengths
            else:
                raise _refuse_mixed(self.labels[name])
        return _split_lists(lists, ids)


# ---- Parquet ----


def _open_parquet_file(path: Path) -> Any:
    return need("pyarrow.parquet").ParquetFile(_map_file(path))


def _read_parquet(path: Path, layout: _Layout, group: int | None, first: int) -> list[Event]:
    """One row group, which starts at row `first`, or all."""
    with _open_parquet_file(path) as file:
        read = file.read if group is None else partial(file.read_row_group, group)
        table = read(list(layout.labels.values()), use_threads=False)
        return layout.split(table, first, file.metadata.num_rows)


def _open_parquet(path: Path) -> Source:
    with _open_parquet_file(path) as file:
        layout, groups = _Layout.of(file.schema_arrow), range(file.num_row_groups)
        sizes = [file.metadata.row_group(group).total_byte_size for group in groups]
        firsts = [0, *accumulate(file.metadata.row_group(group).num_rows for group in groups)]
    if not layout.has_lists:
        whole = partial(_read_parquet, path, layout, None, 0)
        return Source(path, layout.choice, False, [whole], sum(sizes))
    pieces: list[Callable[[], list[Event]]]
    pieces = [partial(_read_parquet, path, layout, group, firsts[group]) for group in groups]
    return Source(path, layout.choice, True, pieces, max(sizes, default=0))


# ---- Arrow's own files (Feather) and streams ----


def _open_arrow_reader(path: Path, fields: list[int] | None = None) -> Any:
    """A stream is often named as a file is, so the first bytes tell which it is."""
    ipc, file = need("pyarrow").ipc, _map_file(path)
    start = file.read(len(_ARROW_MAGIC))
    file.seek(0)
    if start.startswith(_OLD_FEATHER_MAGIC):
        raise FormatError("it has version 1 of Feather", "save it again with version 2")
    options = ipc.IpcReadOptions(included_fields=fields, use_threads=False)
    return (ipc.open_file if start == _ARROW_MAGIC else ipc.open_stream)(file, options=options)


def _read_arrow(path: Path, layout: _Layout, fields: list[int], batch: int | None) -> list[Event]:
    """One record batch, or all."""
    with _open_arrow_reader(path, fields) as reader:
        if batch is None:
            table = reader.read_all()
        else:
            table = need("pyarrow").Table.from_batches([reader.get_batch(batch)])
    # The reader takes the file's sizes and offsets on trust.
    table.validate(full=True)
    return layout.split(table, 0, len(table))


def _open_arrow(path: Path) -> Source:
    with _open_arrow_reader(path) as reader:
        # A stream can only be read from its start.
        schema, count = reader.schema, getattr(reader, "num_record_batches", None)
    layout = _Layout.of(schema)
    fields = [schema.names.index(label) for label in layout.labels.values()]
    # Which of pandas' noted ids a batch has is known only from all the batches before it.
    is_read_in_batches = layout.has_lists and "event_id" not in layout.ranges
    batches = range(count) if is_read_in_batches and count else [None]
    pieces: list[Callable[[], list[Event]]]
    pieces = [partial(_read_arrow, path, layout, fields, batch) for batch in batches]
    return Source(path, layout.choice, layout.has_lists, pieces, path.stat().st_size // len(pieces))


# ---- ROOT ----


def _open_root_file(path: Path) -> Any:
    """Given a name, uproot would take a colon for the start of an object's name or an address."""
    return need("uproot").open(path.open("rb"))


def _read_root(path: Path, tree: str, labels: dict[str, str], rows: range) -> list[Event]:
    awkward = need("awkward")
    with _open_root_file(path) as file:
        table = file[tree].arrays(
            filter_name=set(labels.values()).__contains__,
            entry_start=rows.start,
            entry_stop=rows.stop,
        )
    arrays = {name: table[label] for name, label in labels.items()}
    if arrays["x"].ndim == 1:
        return _split_rows({name: array.to_numpy() for name, array in arrays.items()})
    lists, ids = {}, None
    for name, array in arrays.items():
        if name == "event_id" and array.ndim == 1:
            ids = array.to_numpy()
        elif array.ndim == 2:
            lists[name] = awkward.flatten(array).to_numpy(), awkward.num(array).to_numpy()
        else:
            raise _refuse_mixed(labels[name])
    return _split_lists(lists, ids)


def _find_tree(file: Any, wanted: str | None) -> str:
    names: list[str] = file.keys(cycle=False, filter_classname=["TTree", "TNtuple*", "*RNTuple"])
    if wanted in names or (wanted is None and len(names) == 1):
        return wanted or names[0]
    if not names:
        raise FormatError("it holds no TTree or RNTuple")
    cause = "it holds several trees" if wanted is None else f"it has no tree {wanted}"
    raise FormatError(cause, f"name one of {', '.join(names)} with --tree")


def _open_root(path: Path, wanted: str | None) -> Source:
    with _open_root_file(path) as file:
        name = _find_tree(file, wanted)
        tree = file[name]
        branches = tree.keys(recursive=False)
        counters = {f"n{branch}" for branch in branches}  # of the lists in a TTree
        choice = _columns.choose(tuple(branch for branch in branches if branch not in counters))
        labels = choice.labels
        has_lists = tree[labels["x"]].array(entry_stop=1).ndim > 1
        count = tree.num_entries
    step = _ROOT_EVENTS_A_PIECE if has_lists else max(count, 1)
    pieces: list[Callable[[], list[Event]]] = [
        partial(_read_root, path, name, labels, range(start, min(start + step, count)))
        for start in range(0, count, step)
    ]
    return Source(path, choice, has_lists, pieces, path.stat().st_size // max(len(pieces), 1))


# ---- NumPy ----


def _load_numpy(path: Path) -> Any:
    with path.open("rb") as file:
        if not file.read(6).startswith((b"PK", numpy.lib.format.MAGIC_PREFIX)):
            raise FormatError("it is not a NumPy file")
    loaded = numpy.load(path, mmap_mode="r")
    is_archive_of_one = hasattr(loaded, "files") and len(loaded.files) == 1
    return loaded[loaded.files[0]] if is_archive_of_one else loaded


def _read_numpy(path: Path) -> list[Event]:
    return _split_rows(_columns.select(_load_numpy(path)).columns)


def _open_numpy(path: Path) -> Source:
    choice = _columns.choose(_columns.labels_of(_load_numpy(path)))
    return Source(path, choice, False, [partial(_read_numpy, path)], path.stat().st_size)


def open_source(path: Path, tree: str | None) -> Source:
    """Checks that the file is there and has the columns, and reads no hits yet."""
    kind = format_of(path)
    with blaming(path):
        path.open("rb").close()
        if kind == "parquet":
            return _open_parquet(path)
        if kind in ("arrow", "arrows"):
            return _open_arrow(path)
        return _open_root(path, tree) if kind == "root" else _open_numpy(path)


def _id_in_path(source: Source) -> int | None:
    """From a name such as event7-hits.parquet, or a partition's folder such as event_id=7."""
    if not source.has_lists and (number := _NUMBER_IN_NAME.search(source.path.name)):
        return int(number[1])
    for folder in Path(os.path.abspath(source.path)).parents:
        partition = _PARTITION.fullmatch(folder.name)
        if partition and _columns.stands_for(unquote(partition[1]), "event_id"):
            return int(_columns.integers("event_id", [int(partition[2])])[0])
    return None


def read_piece(source: Source, piece: Callable[[], list[Event]]) -> list[tuple[Source, Event]]:
    with blaming(source.path):
        events = piece()
        # awkward's entry only counts, so it says less of a lone event than the file's name does.
        has_own_id = source.choice.labels.get("event_id") not in (None, "entry")
        if len(events) == 1 and not has_own_id and (named := _id_in_path(source)) is not None:
            events[0].id = named
        return [(source, event) for event in events]
