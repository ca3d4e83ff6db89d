"""Reads files, folders and recordings into reports for a history."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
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


@dataclass(slots=True)
class Gathered:
    """What one file gave. Each message names the file."""

    reports: list[Report] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # why it, or a part of it, was refused
    warnings: list[str] = field(default_factory=list)


def files_in(paths: Iterable[Path], history: Path, refuse: Callable[[str], None]) -> list[Path]:
    """The paths, with each folder replaced by its files. The history itself is left out."""
    found: list[Path] = []
    for path in paths:
        inside = list(_walk(path, refuse)) if os.path.isdir(path) else [path]  # noqa: PTH112
        if not inside:
            refuse(f"{path} is a folder with no files in it")
        found += inside
    target = history.resolve()
    return [each for each in found if each.name != target.name or each.resolve() != target]


def _walk(folder: Path, refuse: Callable[[str], None]) -> Iterator[Path]:
    def unreadable(error: OSError) -> None:
        refuse(f"cannot read {error.filename}: {error.strerror}")

    for parent, folders, names in os.walk(folder, onerror=unreadable):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        wanted = (n for n in sorted(names) if not n.startswith(".") and not n.endswith(_LOGS))
        yield from (path for name in wanted if not (path := Path(parent, name)).is_fifo())


class Gatherer:
    def __init__(self, identity: Identity, importer: str | None = None) -> None:
        self._identity = identity
        self._importers = Importers(importer)
        self._roller = Roller()

    def read(self, path: Path) -> Gathered:
        """Whatever cannot be used becomes a problem, and the rest is kept."""
        gathered = Gathered()
        try:
            (self._read_recording if is_duckdb(path) else self._read_listing)(path, gathered)
        except OSError as error:
            gathered.problems.append(f"cannot read {path}: {error.strerror}")
        except NucmonError as error:
            gathered.problems.append(str(error) if str(path) in str(error) else f"{path}: {error}")
        return gathered

    def _read_listing(self, path: Path, gathered: Gathered) -> None:
        with self._importers.read(path, most=None) as found:
            for each in found.reports:
                place = f" ({each.imported.unit} {each.imported.first_line:,})"
                origin = f"{path}{place * (len(found.reports) > 1)}"
                try:
                    gathered.reports.append(self._imported(each, origin))
                except InputError as error:
                    gathered.problems.append(str(error))
                else:
                    gathered.warnings += (f"{path}: {text}" for text in each.imported.warnings)
        gathered.problems += map(str, found.problems)

    def _imported(self, found: FoundReport, origin: str) -> Report:
        imported = found.imported
        if found.started is None or imported.started is None:
            raise _undated(origin)
        key = self._identity.key(imported.dbid, imported.nucleus, imported.started, origin)
        spans = _streamed_spans(found, found.started, key.started)
        return self._roller.report(key, key.started, spans, origin)

    def _read_recording(self, path: Path, gathered: Gathered) -> None:
        with Recording(path) as recording:
            if len(recording) < 2:
                raise InputError(f"{path} holds no interval: its run ended before its first")
            if any(event.text.startswith(_UNDATED) for event in recording.events()):
                raise _undated(str(path))
            if recording.warning:
                gathered.warnings.append(recording.warning)
            key = self._identity.key_of_run(recording.run, str(path))
            spans = _spans(recording, key.started)
            gathered.reports.append(self._roller.report(key, key.started, spans, str(path)))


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
