"""Reads files, folders and recordings into reports for a history."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from nucmon.analysis.span import Span
from nucmon.errors import InputError, NucmonError
from nucmon.history.file import is_duckdb
from nucmon.history.rollup import Report, ReportKey, Roller, closing_time_s
from nucmon.history.schema import WHOLE_DATABASE
from nucmon.history.timeline import MemoryTimeline
from nucmon.importing.reports import FoundReport, Importers
from nucmon.metrics.schema import Sample
from nucmon.recording.reader import Recording
from nucmon.recording.timeline import Run, Timeline

_UNDATED = "The report gives no start"  # how the log of an imported recording says so
_LOGS = (".wal", ".wal.checkpoint", ".wal.recovery")


@dataclass(frozen=True, slots=True)
class Identity:
    """What the user says a report is about, for one that does not say so itself."""

    dbid: int | None = None
    nucleus: int | None = None

    def key(self, dbid: object, nucleus: object, started: datetime, origin: str) -> ReportKey:
        own_dbid, own_nucleus = (n if isinstance(n, int) else None for n in (dbid, nucleus))
        if not (known := own_dbid or self.dbid):
            raise InputError(f"{origin} does not say which database it is about. Add --dbid N")
        member = own_nucleus or self.nucleus or WHOLE_DATABASE
        return ReportKey(known, member, started.replace(tzinfo=None))

    def key_of_run(self, run: Run, origin: str) -> ReportKey:
        return self.key(run.settings.get("DBID"), run.settings.get("NUCID"), run.started, origin)


class Gatherer:
    """Whatever cannot be used is passed to `refuse`, and the rest goes on."""

    def __init__(
        self,
        identity: Identity,
        importer: str | None,
        refuse: Callable[[str], None],
        warn: Callable[[str], None],
    ) -> None:
        self._identity = identity
        self._importers = Importers(importer)
        self._refuse = refuse
        self._warn = warn
        self._roller = Roller()

    def files(self, paths: Iterable[Path], history: Path) -> list[Path]:
        """The paths, with each folder replaced by its files. The history itself is left out."""
        found: list[Path] = []
        for path in paths:
            inside = list(self._walk(path)) if os.path.isdir(path) else [path]  # noqa: PTH112
            if not inside:
                self._refuse(f"{path} is a folder with no files in it")
            found += inside
        target = history.resolve()
        return [each for each in found if each.name != target.name or each.resolve() != target]

    def reports(self, path: Path) -> Iterator[Report]:
        try:
            yield from self._of_recording(path) if is_duckdb(path) else self._of_listing(path)
        except OSError as error:
            self._refuse(f"cannot read {path}: {error.strerror}")
        except NucmonError as error:
            self._refuse(str(error) if str(path) in str(error) else f"{path}: {error}")

    def _walk(self, folder: Path) -> Iterator[Path]:
        def unreadable(error: OSError) -> None:
            self._refuse(f"cannot read {error.filename}: {error.strerror}")

        for parent, folders, names in os.walk(folder, onerror=unreadable):
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            wanted = (n for n in sorted(names) if not n.startswith(".") and not n.endswith(_LOGS))
            yield from (path for name in wanted if not (path := Path(parent, name)).is_fifo())

    def _of_listing(self, path: Path) -> Iterator[Report]:
        with self._importers.read(path, most=None) as found:
            for each in found.reports:
                place = f", {each.imported.unit} {each.imported.first_line:,},"
                origin = f"{path}{place * (len(found.reports) > 1)}"
                try:
                    yield self._imported(each, origin)
                except InputError as error:
                    self._refuse(str(error))
                    continue
                for warning in each.imported.warnings:
                    self._warn(f"{path}: {warning}")
        for problem in found.problems:
            self._refuse(str(problem))

    def _imported(self, found: FoundReport, origin: str) -> Report:
        imported = found.imported
        if found.started is None or imported.started is None:
            raise _undated(origin)
        key = self._identity.key(imported.dbid, imported.nucleus, imported.started, origin)
        spans = _streamed_spans(found, found.started, key.started)
        return self._roller.report(key, key.started, spans, origin.rstrip(","))

    def _of_recording(self, path: Path) -> Iterator[Report]:
        with Recording(path) as recording:
            if len(recording) < 2:
                raise InputError(f"{path} holds no interval: its run ended before its first")
            if any(event.text.startswith(_UNDATED) for event in recording.events()):
                raise _undated(str(path))
            if recording.warning:
                self._warn(recording.warning)
            key = self._identity.key_of_run(recording.run, str(path))
            yield self._roller.report(key, key.started, _spans(recording, key.started), str(path))


def _spans(timeline: Timeline, clock: datetime) -> Iterator[Span]:
    first, end = 0, len(timeline) - 1
    while first < end:
        closing_s = closing_time_s(clock, timeline.sample(first).t)
        last = min(max(timeline.index_at(closing_s - 1e-6), first) + 1, end)
        yield Span(timeline, first, last)
        first = last


def _streamed_spans(found: FoundReport, started: datetime, clock: datetime) -> Iterator[Span]:
    """The same spans as `_spans` gives, with only one of them in memory at a time."""
    imported, samples = found.imported, found.samples()
    window = [next(samples)]

    def span(window: Sequence[Sample]) -> Span:
        interval_s = window[1].t - window[0].t or 1.0
        run = Run("", started, interval_s, 0, imported.description, imported.settings)
        return Span(MemoryTimeline(run, window, list(imported.changes)), 0, len(window) - 1)

    for sample in samples:
        window.append(sample)
        if sample.t >= closing_time_s(clock, window[0].t):
            yield span(window)
            window = [sample]
    if len(window) > 1:
        yield span(window)


def _undated(origin: str) -> InputError:
    return InputError(
        f"{origin} does not say when it was taken, so it has no place in a history. Save the "
        "output with its opening lines"
    )
