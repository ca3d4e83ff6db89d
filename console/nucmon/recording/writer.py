"""Writes a recording: a commit for each live sample, or for each chunk of an import."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext, suppress
from itertools import pairwise
from typing import Any

import duckdb

from nucmon.formats.text import clean
from nucmon.metrics.figures import figures
from nucmon.metrics.interval import Interval
from nucmon.metrics.schema import Sample
from nucmon.recording import files, summaries
from nucmon.recording.database import RecordingFile, reopen, used_bytes
from nucmon.recording.query import create_views
from nucmon.recording.schema import CLOSED_FORMAT, TABLES, column_list, write_value
from nucmon.recording.series import KEYFRAME_SAMPLES, Packed, packed_to_json, to_keyframe, to_series
from nucmon.source import Change, Event

_DROPPED_AT_ONCE = 1 / 8
_CHUNKS_A_CHECKPOINT = 10  # when they come whole; each checkpoint rewrites the last row groups


class Writer:
    """One thread calls it at a time. Every method raises duckdb.Error if the disk fails it.

    A sample goes to `pending` whole, with its figures. When a chunk is full, one transaction moves
    it to the series and to `intervals`, so that at any moment each sample is in exactly one place.
    A row of `intervals` is not written at once because DuckDB takes five times as long to commit
    its many columns.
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
        self._pending_intervals: list[Sequence[Any]] = []
        self._summarized = 0  # the first sample that is in no block yet
        [self._add_pending] = self._cursor.extract_statements(
            "INSERT INTO pending VALUES (?, ?, ?, ?)"
        )
        self._samples = 0
        self._events = 0
        self._changes = 0

    def add(
        self, sample: Sample, packed: Packed, events: Sequence[Event], changes: Sequence[Change]
    ) -> None:
        """Make a sample durable, with what happened since the one before."""
        values = list(figures(Interval(self._tables, self._latest, sample)).values())
        text = packed_to_json(packed)
        self.database.memory.fit(len(text) * self.database.chunk_samples)
        with self._transaction() if events or changes else nullcontext():
            row = [self._samples, text, sample.t, json.dumps(values)]
            self._cursor.execute(self._add_pending, row)
            self._append_history(events, changes)
        self._pending_intervals.append((self._samples, sample.t, *values))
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
        self.database.memory.fit(len(packed_to_json(packed[-1])) * len(packed))
        with self._transaction():
            self._append_chunk(self._samples, packed, intervals)
            self._append_history(events, changes)
        self._latest = samples[-1]
        self._samples += len(samples)
        self._summarize()
        self.chunks_held += 1
        if self.chunks_held % _CHUNKS_A_CHECKPOINT == 0:
            self._checkpoint()

    @property
    def chunk_is_full(self) -> bool:
        return len(self._pending) == self.database.chunk_samples

    def seal(self) -> None:
        with self._transaction():
            self._move_pending()
        self._summarize()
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
            self._cursor.execute(
                f"CREATE OR REPLACE TABLE pending {column_list(TABLES['pending'])};"
                f"UPDATE run SET closed = true, nucmon_format = {CLOSED_FORMAT}"
            )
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
            for table in ("intervals", "keyframes"):
                self._cursor.execute(f"DELETE FROM {table} WHERE sample < ?", [number])
            stored = self._cursor.execute("SELECT DISTINCT name FROM summaries").fetchall()
            for (table,) in (*stored, ("summaries",)):
                self._cursor.execute(f"DELETE FROM {table} WHERE first_sample < ?", [number])
            for table in ("totals", "details"):
                self._cursor.execute(f"DELETE FROM {table} WHERE chunk < ?", [chunk])
        self._checkpoint()

    def close(self) -> None:
        with suppress(duckdb.Error):
            self._cursor.close()
            self.database.close()

    def _move_pending(self) -> None:
        if self._pending:
            first = self._samples - len(self._pending)
            self._append_chunk(first, self._pending, self._pending_intervals)
            self._cursor.execute("DELETE FROM pending")
            self._pending, self._pending_intervals = [], []

    def _append_chunk(
        self, first: int, samples: Sequence[Packed], intervals: Sequence[Sequence[Any]]
    ) -> None:
        self._append("intervals", intervals)
        chunk = first // self.database.chunk_samples
        for table, series in to_series(self._tables, chunk, samples).items():
            self._append(table, series)
        framed = [
            (n, each) for n, each in enumerate(samples, first) if n and not n % KEYFRAME_SAMPLES
        ]
        self._append("keyframes", [(number, to_keyframe(each)) for number, each in framed])

    def _summarize(self) -> None:
        while self._summarized + summaries.BLOCK_SAMPLES <= self._samples:
            store_summaries(self.database, self._summarized)
            self._summarized += summaries.BLOCK_SAMPLES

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


def store_summaries(database: RecordingFile, first: int) -> None:
    """Store the summaries of the block that begins at this sample.

    One that fails is left out, as it is only a shortcut. If the disk is to blame, the next sample
    will find that out.
    """
    last = first + summaries.BLOCK_SAMPLES - 1
    for summary in summaries.summaries_of(database.run.description.tables):
        name = summary.name
        rows = f"SELECT {first}::BIGINT AS first_sample, * FROM {summary.between(first, last)}"
        with (
            suppress(duckdb.Error),
            database.memory.for_a_query(),
            closing(database.connection.cursor()) as cursor,
        ):
            cursor.begin()
            create_views(database, cursor, rows)
            is_new = not cursor.execute(
                "FROM duckdb_tables() WHERE table_name = ?", [name]
            ).fetchall()
            cursor.execute(
                f"CREATE TABLE recording.{name} AS {rows}"
                if is_new
                else f"INSERT INTO recording.{name} {rows}"
            )
            cursor.execute("INSERT INTO recording.summaries VALUES (?, ?, ?)", [name, first, last])
            cursor.commit()
