"""The timeline of a live run. It keeps the newest samples in memory, and records all to disk."""

import threading
from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from itertools import islice
from operator import itemgetter
from pathlib import Path

import duckdb

from nucmon.errors import InputError, RunError
from nucmon.formats.text import clean
from nucmon.metrics.schema import Sample
from nucmon.recording import database, files
from nucmon.recording.heap import return_freed_memory
from nucmon.recording.query import interrupted, run_query
from nucmon.recording.schema import TOTALS
from nucmon.recording.series import Compact, Packed, pack, unpack
from nucmon.recording.store import Store
from nucmon.recording.timeline import Peaks, Problems, Rows, Run, evenly_spaced
from nucmon.recording.writer import Writer
from nucmon.source import Change, Event

CHUNK_SAMPLES = 120

_SAMPLES_KEPT = 120
_EVENTS_KEPT = 10_000
_CHUNKS_HELD = 30
_LONGEST_QUERY_S = 300  # the client may have left, and a query takes CPU from the run
_FULL_AT = 0.75  # of the allowance; the rest is for the log, and what a checkpoint rewrites

_STOPPED = "REC001"
_DROPPING = "REC002"
_GONE = Event(0.0, "REC003", "info", "This message is no longer in the recording")


class Recorder:
    """A `Timeline` that one thread adds samples to, and that any thread logs to and reads.

    If the disk fails, recording stops with a message and the timeline goes on. A sample that is
    neither in memory nor on disk reads as the nearest one that is.
    """

    def __init__(
        self,
        path: Path,
        run: Run,
        overwrite: bool = False,
        *,
        allowance: Callable[[], int] | None = None,
        chunk_samples: int = CHUNK_SAMPLES,
    ) -> None:
        """`allowance` returns the bytes that the file may use. Only automatic runs have one."""
        self.path = path
        self.run = run
        self.failure: str | None = None  # why recording stopped early
        self.stopped: str | None = None  # the same, as a whole message
        self._allowance = allowance
        self._lock = threading.Lock()  # guards the memory below; never held for the disk
        self._count = 0
        self._recent: deque[tuple[float, Packed]] = deque(maxlen=_SAMPLES_KEPT)
        self._newest: dict[int, Sample] = {}
        self._stored = range(0)
        self._event_count = 0
        self._events: deque[Event] = deque(maxlen=_EVENTS_KEPT)
        self._changes: list[Change] = []
        self._unwritten: tuple[list[Event], list[Change]] = ([], [])
        self._writing = threading.Lock()
        self._reading = threading.RLock()
        self._querying = threading.RLock()
        self._writer: Writer | None = None
        self._store: Store | None = None
        self._ending = threading.Event()
        self._created = False
        self._create(overwrite, chunk_samples)

    def add(self, sample: Sample) -> None:
        """Append a sample. It is durable on return, with every event and change before it."""
        packed = Compact(pack(self.run.description.tables, sample))
        with self._writing:
            self._remember(sample, packed)
            if writer := self._writer:
                with self._stopping_on_failure():
                    writer.add(sample, packed, *self._take_unwritten())
                    self._stored = range(self._stored.start, self._count)
                    if writer.chunk_is_full:
                        writer.seal()
                        self._keep_within_allowance(writer, sample.t)
                        self._keep_memory_level(writer)
                        return_freed_memory()
                    self._keep_floor(writer)

    def fill(self, samples: Iterable[Sample]) -> None:
        """Add all the samples of a finished run, in place of `add`. Each chunk is one commit."""
        stream, tables = iter(samples), self.run.description.tables
        with self._writing:
            while (writer := self._writer) and (
                chunk := list(islice(stream, writer.database.chunk_samples))
            ):
                packed = [pack(tables, sample) for sample in chunk]
                for pair in zip(chunk, packed, strict=True):
                    self._remember(*pair)
                with self._stopping_on_failure():
                    writer.add_chunk(chunk, packed, *self._take_unwritten())
                    self._stored = range(self._stored.start, self._count)
                    self._keep_within_allowance(writer, chunk[-1].t)
                    self._keep_memory_level(writer)
                    self._keep_floor(writer)

    def log(self, event: Event) -> None:
        with self._lock:
            self._event_count += 1
            self._events.append(event)
            if self._writer:
                self._unwritten[0].append(event)

    def record_change(self, change: Change) -> None:
        with self._lock:
            self._changes.append(change)
            if self._writer:
                self._unwritten[1].append(change)

    def close(self) -> None:
        """Finish the file and let go of it. The timeline stays readable. Safe to call twice."""
        with self._writing:
            if writer := self._writer:
                self._finish(writer)

    def check_whole(self) -> None:
        """Raise RunError if recording stopped before the run did."""
        if self.failure:
            raise RunError(f"the run was not recorded to its end: {self.failure}")

    def discard(self) -> None:
        """Close and remove the file, so that it does not stand in the way of another attempt."""
        with self._writing:
            self._release()
        if self._created:
            files.remove(self.path.resolve())

    def __len__(self) -> int:
        return self._count

    def sample(self, index: int) -> Sample:
        index = range(self._count)[index]
        return self._newest.get(index) or self._samples([index], totals_only=False)[0]

    def samples(self, indexes: Sequence[int]) -> Sequence[Sample]:
        if len(indexes) == 1:
            return [self.sample(indexes[0])]
        return self._samples(indexes, totals_only=False)

    def index_at(self, t: float) -> int:
        with self._lock:
            position = bisect_right(self._recent, t, key=itemgetter(0))
            oldest = self._count - len(self._recent)
        if position or not oldest:
            return oldest + max(position - 1, 0)
        with suppress(InputError), self._on_disk() as store:
            number = store.number_at(t)
            return self._stored.start if number is None else number
        return oldest

    def totals(self, first: int, last: int, most: int) -> Sequence[Sample]:
        first = max(first, min(self._stored.start, last))
        numbers = evenly_spaced(first, min(last, self._count - 1), most)
        return self._samples(numbers, totals_only=True)

    def peaks(self, names: Sequence[str], edges_s: Sequence[float]) -> Peaks:
        with suppress(InputError), self._on_disk() as store:
            return store.peaks(names, edges_s)
        return [[None] * len(names) for _ in edges_s[1:]]

    def events(self, start: int = 0) -> Sequence[Event]:
        with self._lock:
            oldest = self._event_count - len(self._events)
            wanted = max(self._event_count - max(start, oldest), 0)
            recent = list(islice(reversed(self._events), wanted))[::-1]
        stored: dict[int, Event] = {}
        if start < oldest:
            with suppress(InputError), self._on_disk() as store:
                stored = store.events(start, oldest)
        return [*(stored.get(number, _GONE) for number in range(start, oldest)), *recent]

    def changes(self) -> Sequence[Change]:
        with self._lock:
            return tuple(self._changes)

    def query(self, sql: str, problems: Problems | None = None) -> Rows:
        """The columns and rows of one query, which can change nothing. Recording goes on."""
        with self._querying:
            if self._store is None:
                with closing(database.open_for_reading(self.path)) as finished:
                    return run_query(finished, finished.connection.cursor(), sql, problems)
            cursor = self._store.database.connection.cursor()
            with interrupted(cursor, _LONGEST_QUERY_S, self._ending):
                return run_query(self._store.database, cursor, sql, problems)

    def _create(self, overwrite: bool, chunk_samples: int) -> None:
        automatic = self._allowance is not None
        if not automatic:
            files.check_target(self.path, overwrite)
        if why := files.lack_of_room(self.path.resolve()):
            if not automatic:
                raise RunError(f"cannot record to {clean(str(self.path))}: {why}")
            self._stop(why)
            return
        try:
            with files.creating(self.path, overwrite):
                created = database.create(self.path, self.run, chunk_samples, automatic)
        except (duckdb.Error, OSError, UnicodeError) as error:
            if not automatic:
                refusal = RunError if _is_full(error) else InputError
                raise refusal(f"cannot record to {clean(str(self.path))}: {_why(error)}") from None
            self._stop(_why(error))
            return
        self._created = True
        self._writer, self._store = Writer(created), Store(created)
        files.WRITING.add(self._writer.file)

    def _remember(self, sample: Sample, packed: Packed) -> None:
        with self._lock:
            self._recent.append((sample.t, packed))
            self._newest[self._count] = sample
            self._newest.pop(self._count - 2, None)
            self._count += 1

    def _take_unwritten(self) -> tuple[list[Event], list[Change]]:
        with self._lock:
            taken, self._unwritten = self._unwritten, ([], [])
        return taken

    def _keep_within_allowance(self, writer: Writer, t: float) -> None:
        if self._allowance is None or writer.used_bytes() <= self._allowance() * _FULL_AT:
            return
        first = writer.oldest_to_keep(self._stored.start)
        if first and not self._stored.start:
            text = "The recording has reached the size cap, so its oldest samples are now dropped"
            self.log(Event(t, _DROPPING, "warning", f"{text}. Use --record to keep a whole run."))
        with self._reading:
            self._stored = range(first, self._stored.stop)
        writer.drop_before(first)

    def _keep_floor(self, writer: Writer) -> None:
        """Stop while there is still room to close the file properly, with the reason in it."""
        if why := files.lack_of_room(writer.file):
            self._stop(why)
            self._finish(writer)

    def _finish(self, writer: Writer) -> None:
        self._ending.set()
        with self._querying, self._reading:
            with self._stopping_on_failure():
                writer.finish(*self._take_unwritten())
            self._release()

    def _keep_memory_level(self, writer: Writer) -> None:
        """Reopen the file to free memory. While a query runs, this waits for the next chunk."""
        if writer.chunks_held >= _CHUNKS_HELD and self._querying.acquire(blocking=False):
            try:
                with self._reading:
                    writer.forget_chunks()
            finally:
                self._querying.release()

    def _samples(self, numbers: Sequence[int], *, totals_only: bool) -> list[Sample]:
        tables = [t for t in self.run.description.tables if t.name in TOTALS or not totals_only]
        with self._lock:
            oldest = self._count - len(self._recent)
            recent = list(self._recent)
        older = [number for number in numbers if number < oldest]
        found = self._older_samples(older, totals_only) if older else []
        rest = numbers[len(found) :]
        return found + [unpack(tables, *recent[max(number - oldest, 0)]) for number in rest]

    def _older_samples(self, numbers: Sequence[int], totals_only: bool) -> list[Sample]:
        with suppress(InputError), self._on_disk() as store:
            if kept := self._stored:
                nearest = [min(max(number, kept[0]), kept[-1]) for number in numbers]
                return store.samples(nearest, totals_only=totals_only)
        return []

    @contextmanager
    def _on_disk(self) -> Iterator[Store]:
        """Once writing has ended, the file is opened for each read and closed again."""
        with self._reading:
            if self._store:
                yield self._store
                return
            with (
                closing(database.open_for_reading(self.path)) as file,
                closing(Store(file)) as store,
            ):
                yield store

    @contextmanager
    def _stopping_on_failure(self) -> Iterator[None]:
        try:
            yield
        except duckdb.Error as error:
            self._stop(_why(error))
            self._release()

    def _stop(self, why: str) -> None:
        self.failure = why
        kept = f"The first {self._stored.stop:,} samples are kept" if self._stored else "Nothing is"
        kept += "" if self._stored else " recorded"
        self.stopped = f"Recording to {clean(str(self.path))} has stopped: {why}. {kept}."
        self.log(
            Event(self._recent[-1][0] if self._recent else 0.0, _STOPPED, "error", self.stopped)
        )

    def _release(self) -> None:
        self._ending.set()
        with self._querying, self._reading:
            writer, store, self._writer, self._store = self._writer, self._store, None, None
            if writer and store:
                store.close()
                writer.close()
                files.WRITING.discard(writer.file)


def _why(error: Exception) -> str:
    if "File too large" in str(error):
        return "the file has reached the limit on its size (ulimit -f)"
    return "the disk is full" if _is_full(error) else database.cause(error)


def _is_full(error: Exception) -> bool:
    return any(words in str(error) for words in ("No space left", "quota exceeded"))
