"""From files of hits to files of tracks.

Three sets of threads work at once: on reading pieces, on tracking events, and on writing. Nearly all
their time is spent in Arrow, NumPy and the library, without the GIL.
"""

from __future__ import annotations

import os
import sys
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from itertools import chain, count
from pathlib import Path

from .._columns import Selection
from .._errors import ArgumentError, Error, FormatError
from .._parallel import in_order
from .._tracks import Tracks
from ._readers import Columns, Event, Source, read_piece
from ._writers import Writer, check_libraries, open_writer

EACH_EVENT = "{event}"
_READ_AHEAD_BYTES = 1 << 31
_WRITES_BEHIND = 8
_MANY_HITS = 100  # with which an event should have a track, as in gpurtc-track

# Which event it is, for a message; its tracks; and what each writer has prepared of them.
_Result = tuple[str, Tracks, dict[str, object]]


def _assignments(tracks: Tracks) -> Columns:
    return {"hit_id": tracks.hit_id, "track_id": tracks.track_id}


_CONTENTS: dict[str, Callable[[Tracks], Columns]] = {"tracks": _assignments, "params": Tracks.table}


def _warn_of_no_tracks(place: str, tracks: Tracks) -> None:
    causes = (
        "another --detector, or a field that is wrong (--field-scale) or off; a beam spot "
        "elsewhere (--beam-spot); hit errors that are too small; planes that are not aligned; "
        "tracks that cross too few layers, or hits that are all noise"
    )
    found = f"no track was found among its {len(tracks.track_id)} hits"
    print(f"warning: {place}: {found}. Likely causes: {causes}", file=sys.stderr)


@dataclass
class Totals:
    events: int = 0
    hits: int = 0
    tracks: int = 0
    seconds: float = 0


@dataclass
class Job:
    sources: Sequence[Source]
    outputs: dict[str, Path]  # by "tracks" and "params"
    has_lists: bool
    threads: int

    def __post_init__(self) -> None:
        self._inputs = {(status.st_dev, status.st_ino) for status in map(os.stat, self._paths())}
        if len({path.resolve() for path in self.outputs.values()}) < len(self.outputs):
            raise ArgumentError(f"{self.outputs['tracks']} is given for two outputs")
        for path in self.outputs.values():
            check_libraries(path)
            self._check_output(path)

    def print_notes(self) -> None:
        """Each comes once, so a thousand files of one kind give one message."""
        first_paths: dict[str, Path] = {}
        for source in self.sources:
            for note in source.choice.notes:
                first_paths.setdefault(note, source.path)
        for note, path in first_paths.items():
            print(f"{path}: {note}", file=sys.stderr)

    def _paths(self) -> Iterator[Path]:
        return (source.path for source in self.sources)

    def _check_output(self, path: Path) -> None:
        if not path.parent.is_dir():
            raise ArgumentError(f"cannot write {path}: there is no folder {path.parent}")
        if not path.exists():
            return
        status = path.stat()
        if (status.st_dev, status.st_ino) in self._inputs:
            raise ArgumentError(f"{path} is an input", "name another file for the output")
        if not path.is_file() or not status.st_mode & 0o222:
            raise ArgumentError(
                f"{path} is write-protected or no plain file, so it is not replaced"
            )

    def _events(self) -> Iterator[tuple[int, Source, Event]]:
        largest = max(source.largest_piece_bytes for source in self.sources)
        readers = max(1, min(self.threads, _READ_AHEAD_BYTES // max(largest, 1)))
        calls = (partial(read_piece, s, piece) for s in self.sources for piece in s.pieces)
        taken: set[int] = set()
        free = (number for number in count() if number not in taken)
        with closing(in_order(calls, readers)) as pieces:
            for source, event in chain.from_iterable(pieces):
                number = next(free) if event.id is None or event.id in taken else event.id
                if event.id not in (None, number):
                    print(
                        f"{source.path}: a second event {event.id} is now {number}", file=sys.stderr
                    )
                taken.add(number)
                yield number, source, event

    def _write_alone(self, name: str, number: int, columns: Columns) -> None:
        pattern = self.outputs[name]
        path = pattern.with_name(pattern.name.replace(EACH_EVENT, f"event{number:09d}"))
        self._check_output(path)
        writer = open_writer(path, name, self.has_lists)
        try:
            writer.append(writer.prepare(number, columns))
            writer.close()
            writer.commit()
        finally:
            writer.discard()

    def _track(
        self,
        track: Callable[[Selection], Tracks],
        writers: dict[str, Writer],
        number: int,
        source: Source,
        event: Event,
    ) -> _Result:
        place = f"{source.path}, event {number}"
        try:
            tracks = track(Selection(event.columns, source.choice, may_change=False))
        except Error as error:
            raise type(error)(f"{place}: {error.cause}", error.remedy, error.log) from error
        prepared = {}
        for name in self.outputs:
            if name in writers:
                prepared[name] = writers[name].prepare(number, _CONTENTS[name](tracks))
            else:
                self._write_alone(name, number, _CONTENTS[name](tracks))
        return place, tracks, prepared

    def _write_all(self, results: Iterable[_Result], writers: dict[str, Writer]) -> Totals:
        totals, barren_events = Totals(), 0
        writes: deque[Future[None]] = deque()
        with ExitStack() as stack:
            threads = {name: stack.enter_context(ThreadPoolExecutor(1)) for name in writers}
            for place, tracks, prepared in results:
                if len(tracks) == 0 and len(tracks.track_id) >= _MANY_HITS:
                    barren_events += 1
                    if barren_events == 1:
                        _warn_of_no_tracks(place, tracks)
                totals.events += 1
                totals.hits += len(tracks.track_id)
                totals.tracks += len(tracks)
                for name, table in prepared.items():
                    writes.append(threads[name].submit(writers[name].append, table))
                while len(writes) > _WRITES_BEHIND:
                    writes.popleft().result()
        for write in writes:
            write.result()
        if barren_events > 1:
            events = f"{barren_events} events of {_MANY_HITS} or more hits"
            print(f"warning: no track was found in {events}", file=sys.stderr)
        return totals

    def run(self, track: Callable[[Selection], Tracks]) -> Totals:
        start = time.perf_counter()
        with ExitStack() as stack:
            writers = {}
            for name, path in self.outputs.items():
                if EACH_EVENT not in path.name:
                    writers[name] = open_writer(path, name, self.has_lists)
                    stack.callback(writers[name].discard)
            calls = (partial(self._track, track, writers, *event) for event in self._events())
            results = stack.enter_context(closing(in_order(calls, self.threads)))
            totals = self._write_all(results, writers)
            if not totals.events:
                raise FormatError(f"there is no event in {', '.join(map(str, self._paths()))}")
            for writer in writers.values():
                writer.close()
            for writer in writers.values():
                writer.commit()
        totals.seconds = time.perf_counter() - start
        return totals
