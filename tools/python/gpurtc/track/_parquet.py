"""Joining Parquet files of one schema, without decoding them.

pyarrow encodes a file in one thread, which is slower than a GPU tracks. So each event is encoded as
a file of its own, in memory, and its pages are copied. Only the footer must change, where it says
at which bytes the pages lie. pyarrow has no call for that. A file is

    "PAR1", pages, footer, the footer's size in four bytes, "PAR1"

and the footer is a struct in Thrift's compact protocol.
"""

from __future__ import annotations

from typing import Any, BinaryIO

from ._formats import need

_MAGIC = b"PAR1"
_TRAILER_SIZE = 8
_BYTE, _I16, _I32, _I64, _DOUBLE, _BINARY, _LIST, _SET, _STRUCT = 3, 4, 5, 6, 7, 8, 9, 10, 12
_LONG_LIST = 15


class _UnlessZero(int):
    """To add to an offset that only older versions of pyarrow fill in."""


def _fields_to_move(distance: int, groups_before: int) -> dict[int, Any]:
    """By the field numbers of parquet.thrift: what to add to each, or the same for its struct."""
    column_metadata = {9: distance, 11: distance}  # its data page and its dictionary
    ordinal = min(groups_before, (1 << 14) - 1)  # has 16 bits, and matters only for encryption
    row_group = {1: {2: _UnlessZero(distance), 3: column_metadata}, 5: distance, 7: ordinal}
    return {4: row_group}


class _Footer:
    """Walks through one, and copies it with some numbers raised."""

    def __init__(self, data: bytes, changes: dict[int, Any]) -> None:
        self._data, self._at, self._copied = data, 0, 0
        self._out = bytearray()
        self._struct(changes)
        self.changed = bytes(self._out) + data[self._copied :]

    def _varint(self) -> int:
        value = shift = 0
        while True:
            byte = self._data[self._at]
            self._at += 1
            value |= (byte & 0x7F) << shift
            shift += 7
            if byte < 0x80:
                return value

    def _raise_number(self, by: int) -> None:
        self._out += self._data[self._copied : self._at]
        value = self._varint()
        if value or not isinstance(by, _UnlessZero):
            value += 2 * by  # The lowest bit is the sign.
        self._copied = self._at
        while value >= 0x80:
            self._out.append(value & 0x7F | 0x80)
            value >>= 7
        self._out.append(value)

    def _list(self, change: Any) -> None:
        count, kind = divmod(self._data[self._at], 16)
        self._at += 1
        for _ in range(self._varint() if count == _LONG_LIST else count):
            self._value(max(kind, _BYTE), change)  # Here a bool takes a byte.

    def _value(self, kind: int, change: Any) -> None:
        if kind in (_I16, _I32, _I64) and change:
            self._raise_number(change)
        elif kind in (_I16, _I32, _I64):
            self._varint()
        elif kind == _STRUCT:
            self._struct(change or {})
        elif kind in (_LIST, _SET):
            self._list(change)
        elif kind >= _BYTE:
            size = self._varint() if kind == _BINARY else {_BYTE: 1, _DOUBLE: 8}[kind]
            self._at += size

    def _struct(self, changes: dict[int, Any]) -> None:
        field = 0
        while header := self._data[self._at]:
            self._at += 1
            step, kind = divmod(header, 16)
            field = field + step if step else self._varint() // 2
            self._value(kind, changes.get(field))
        self._at += 1


class JoinedFile:
    """The parts must have no page index and no Bloom filter."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self._size = file, file.write(_MAGIC)
        self._metadata: Any = None

    def append(self, part: memoryview) -> None:
        footer_size = int.from_bytes(part[-_TRAILER_SIZE : -len(_MAGIC)], "little")
        pages = part[len(_MAGIC) : -_TRAILER_SIZE - footer_size]
        groups = self._metadata.num_row_groups if self._metadata else 0
        footer = _Footer(
            bytes(part[-_TRAILER_SIZE - footer_size : -_TRAILER_SIZE]),
            _fields_to_move(self._size - len(_MAGIC), groups),
        ).changed
        self._size += self._file.write(pages)
        alone = _MAGIC + footer + len(footer).to_bytes(4, "little") + _MAGIC
        metadata = need("pyarrow.parquet").read_metadata(need("pyarrow").BufferReader(alone))
        if self._metadata:
            self._metadata.append_row_groups(metadata)
        else:
            self._metadata = metadata

    def finish(self) -> None:
        sink = need("pyarrow").BufferOutputStream()
        self._metadata.write_metadata_file(sink)
        self._file.write(memoryview(sink.getvalue())[len(_MAGIC) :])
