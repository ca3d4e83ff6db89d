"""Writes a recording: a commit for each live sample, or for each chunk of an import."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import pairwise
from typing import Any

import duckdb

from nucmon.formats.text import clean
from nucmon.metrics.figures import figures
from nucmon.metrics.interval import Interval
from nucmon.metrics.schema import Sample
from nucmon.recording import files
from nucmon.recording.database import RecordingFile, reopen, used_bytes
from nucmon.recording.schema import write_value
from nucmon.recording.series import Packed, to_series
from nucmon.source import Change, Event

_DROPPED_AT_ONCE = 1 / 8
_CHUNKS_A_CHECKPOINT = 10  # when they come whole; each checkpoint rewrites the last row groups


class Writer:
    """One thread calls it at a time. Every method raises duckdb.Error if the disk fails it.

    A sample goes to `pending` whole. When a chunk is full, one transaction moves it to the series,
    so that at any moment each sample is in exactly one place.
    """

    def __init__(self, database: RecordingFile) -> None:
        self.database = database
        self._cursor = database.connection.cursor()
        self._cursor.execute("USE recording")
        # Nothing here needs a good plan, and looking for one takes a quarter of each insert's time.
        self._cursor.execute("SET SESSION enable_optimizer = false")
        self.file = database.path.resolve()
        self._identity = files.identity(self.file)
        self.chunks_held = 0
        self._tables = database.run.description.tables
        self._latest = Sample(0.0, {})
        self._pending: list[Packed] = []
        self._samples = 0
        self._events = 0
        self._changes = 0

    def add(
        self, sample: Sample, packed: Packed, events: Sequence[Event], changes: Sequence[Change]
    ) -> None:
        """Make a sample durable, with what happened since the one before."""
        values = figures(Interval(self._tables, self._latest, sample)).values()
        text = json.dumps(packed, separators=(",", ":"))
        self.database.memory.fit(len(text) * self.database.chunk_samples)
        with self._transaction():
            self._insert("intervals", self._samples, sample.t, *values)
            self._insert("pending", self._samples, text)
            self._append_history(events, changes)
        self._latest = sample
        self._pending.append(packed)
        self._samples += 1

    def add_chunk(
        self,
        samples: Sequence[Sample],
        packed: Sequence[Packed],
        events: Sequence[Event],
        changes: Sequence[Change],
    ) -> None:
        """Make a chunk durable in one commit. Only a recording's last chunk may be short."""
        steps = enumerate(pairwise([self._latest, *samples]), self._samples)
        intervals = [
            (number, after.t, *figures(Interval(self._tables, before, after)).values())
            for number, (before, after) in steps
        ]
        self.database.memory.fit(len(json.dumps(packed[-1])) * len(packed))
        with self._transaction():
            self._append("intervals", intervals)
            self._append_series(self._samples // self.database.chunk_samples, packed)
            self._append_history(events, changes)
        self._latest = samples[-1]
        self._samples += len(samples)
        self.chunks_held += 1
        if self.chunks_held % _CHUNKS_A_CHECKPOINT == 0:
            self._checkpoint()

    @property
    def chunk_is_full(self) -> bool:
        return len(self._pending) == self.database.chunk_samples

    def seal(self) -> None:
        with self._transaction():
            self._move_pending()
        self._checkpoint()
        self.chunks_held += 1

    def forget_chunks(self) -> None:
        """Free the memory of the sealed chunks. Nothing may be reading the database.

        DuckDB keeps a description of each block that it has written until the file is closed.
        A file that was moved or replaced meanwhile could not be opened again, so it stays open.
        """
        if self._identity and files.identity(self.file) == self._identity:
            reopen(self._cursor, self.file)
        self.chunks_held = 0

    def finish(self, events: Sequence[Event], changes: Sequence[Change]) -> None:
        with self._transaction():
            self._append_history(events, changes)
        with self._transaction():
            self._move_pending()
            self._cursor.execute("UPDATE run SET closed = true")
        self._checkpoint()

    def used_bytes(self) -> int:
        return used_bytes(self._cursor)

    def oldest_to_keep(self, first: int) -> int:
        """The first sample to keep when some must be dropped. The last chunk always stays."""
        size = self.database.chunk_samples
        chunks = (self._samples - first) // size
        return first + min(max(int(chunks * _DROPPED_AT_ONCE), 1), max(chunks - 1, 0)) * size

    def drop_before(self, number: int) -> None:
        """Delete older samples and messages. Commands, alerts and marks stay."""
        chunk = number // self.database.chunk_samples
        with self._transaction():
            self._cursor.execute(
                "DELETE FROM events WHERE kind IN ('message', 'reply') AND id NOT LIKE 'REC%' "
                "AND t < (SELECT t FROM intervals WHERE sample = ?)",
                [number],
            )
            self._cursor.execute("DELETE FROM intervals WHERE sample < ?", [number])
            for table in ("totals", "details"):
                self._cursor.execute(f"DELETE FROM {table} WHERE chunk < ?", [chunk])
        self._checkpoint()

    def close(self) -> None:
        with suppress(duckdb.Error):
            self._cursor.close()
            self.database.close()

    def _move_pending(self) -> None:
        if self._pending:
            self._append_series((self._samples - 1) // self.database.chunk_samples, self._pending)
            self._cursor.execute("DELETE FROM pending")
            self._pending = []

    def _append_series(self, chunk: int, samples: Sequence[Packed]) -> None:
        for table, series in to_series(self._tables, chunk, samples).items():
            self._append(table, series)

    def _append_history(self, events: Sequence[Event], changes: Sequence[Change]) -> None:
        self._append(
            "events",
            [
                (number, e.t, clean(e.id), e.level, e.kind, e.nucleus, clean(e.text))
                for number, e in enumerate(events, self._events)
            ],
        )
        self._append(
            "changes",
            [
                (
                    n,
                    c.t,
                    clean(c.author),
                    clean(c.name),
                    *map(write_value, (c.old, c.new)),
                    c.nucleus,
                )
                for n, c in enumerate(changes, self._changes)
            ],
        )
        self._events += len(events)
        self._changes += len(changes)

    def _insert(self, table: str, *row: object) -> None:
        """For a single row, this takes half the time of an appender."""
        self._cursor.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", row)

    def _append(self, table: str, rows: Sequence[Iterable[Any]]) -> None:
        if rows:
            with self._cursor.appender(table) as appender:
                for row in rows:  # one by one, so that the screen's thread can get the GIL
                    appender.append_row(*row)

    def _checkpoint(self) -> None:
        # A running query can block a checkpoint. The log then keeps all until the next one.
        with suppress(duckdb.TransactionException):
            self._cursor.execute("CHECKPOINT recording")

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        """After a failure the connection is closed, which rolls back."""
        self._cursor.begin()
        yield
        self._cursor.commit()
