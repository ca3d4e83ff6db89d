"""Reads a finished recording as a timeline, without the source that made it."""

import functools
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Self

from nucmon.formats.text import clean
from nucmon.metrics.schema import Sample
from nucmon.recording import files
from nucmon.recording.database import open_for_reading
from nucmon.recording.query import copy_query, run_query
from nucmon.recording.store import Store
from nucmon.recording.timeline import Peaks, Problems, Rows, evenly_spaced
from nucmon.source import Change, Event

_SAMPLES_KEPT = 48  # each jump in a replay is diagnosed from much the same evenly spaced samples


class Recording:
    """A `Timeline` on a file. Samples are read on demand, so a long run takes no more memory."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._database = open_for_reading(path)
        self.run = self._database.run
        self.automatic = self._database.automatic
        self._store = Store(self._database)
        self._kept: dict[int, Sample] = {}
        try:
            self._numbers = self._store.extent()
            self._changes = self._store.changes()
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._store.close()
        self._database.close()

    @property
    def closed_cleanly(self) -> bool:
        """False if its run was killed, or its disk filled."""
        return self._database.closed

    @property
    def warning(self) -> str | None:
        """A message if the last samples may be missing, and otherwise None."""
        if self.closed_cleanly or files.has_log(self.path):
            return None
        return (
            f"{clean(str(self.path))} was not closed, and has no .wal file beside it, "
            f"so up to {self._database.chunk_samples} of its last samples may be missing."
        )

    def __len__(self) -> int:
        return len(self._numbers)

    def sample(self, index: int) -> Sample:
        number = self._numbers[index]
        if sample := self._kept.get(number):
            return sample
        # An interval needs the sample before too, and one scan serves both.
        return self._read([n for n in (number - 1, number) if n in self._numbers])[-1]

    def samples(self, indexes: Sequence[int]) -> Sequence[Sample]:
        if len(indexes) == 1:
            return [self.sample(indexes[0])]
        return self._read([self._numbers[index] for index in indexes])

    def index_at(self, t: float) -> int:
        number = self._store.number_at(t)
        return 0 if number is None else number - self._numbers.start

    def totals(self, first: int, last: int, most: int) -> Sequence[Sample]:
        indexes = evenly_spaced(first, min(last, len(self) - 1), most)
        return self._store.samples([self._numbers[i] for i in indexes], totals_only=True)

    def peaks(self, names: Sequence[str], edges_s: Sequence[float]) -> Peaks:
        return self._store.peaks(names, edges_s)

    def events(self, start: int = 0) -> Sequence[Event]:
        return self._events[start:]

    def changes(self) -> Sequence[Change]:
        return self._changes

    def query(self, sql: str, problems: Problems | None = None) -> Rows:
        """The columns and rows of one query, which can change nothing."""
        return run_query(self._database, self._database.connection.cursor(), sql, problems)

    def write_parquet(self, sql: str, target: Path, problems: Problems | None = None) -> None:
        """Write the result of one of nucmon's own queries. A user's must not come here."""
        with closing(open_for_reading(self.path, output=target)) as file:
            copy_query(file, sql, target, problems)

    def _read(self, numbers: Sequence[int]) -> list[Sample]:
        """These samples, of which the ones that were last asked for are still in memory."""
        kept = dict(self._kept)  # replaced whole and never changed, so threads need no lock
        missing = [number for number in numbers if number not in kept]
        kept.update(zip(missing, self._store.samples(missing), strict=True))
        for number in numbers:
            kept[number] = kept.pop(number)
        self._kept = dict([*kept.items()][-_SAMPLES_KEPT:])
        return [kept[number] for number in numbers]

    @functools.cached_property
    def _events(self) -> Sequence[Event]:
        return list(self._store.events(0).values())
