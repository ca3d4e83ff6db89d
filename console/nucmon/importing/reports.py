"""Finds the reports in a file, by offering it to the installed importers. It records nothing."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from itertools import chain, islice
from pathlib import Path

from nucmon.errors import InputError, NucmonError
from nucmon.importing.importer import IMPORTERS, Imported, Importer, Line, Listing
from nucmon.importing.listing import open_listing
from nucmon.metrics.schema import Sample
from nucmon.source.plugins import Plugin, plugin_names

MOST_REPORTS = 100
"""Each becomes a recording, so a file with more is imported one report at a time."""

_LIMIT_S = 120  # for an importer to find its next report, or its next batch of samples
_BATCH_SAMPLES = 64
_MAX_DURATION_S = 1e10  # the longest run that a recording can hold
_YEARS = range(1902, 8999)


@dataclass(frozen=True, slots=True)
class Skipped:
    """Neighbouring lines that were not understood."""

    first_line: int
    last_line: int
    text: str  # of the first line


@dataclass(frozen=True, slots=True)
class FoundReport:
    number: int  # its place in the file, from 1
    importer: str
    imported: Imported
    skipped: list[Skipped]

    @property
    def started(self) -> datetime | None:
        """The report's start with a time zone, or None if it gives no usable start."""
        started = self.imported.started
        if started is None or started.year not in _YEARS:
            return None
        return started if started.tzinfo else started.astimezone()

    def samples(self) -> Iterator[Sample]:
        """The report's samples as a run has them: at least two, and the first at time 0."""
        samples = iter(self.imported.samples)
        opening = list(islice(samples, 2))
        if len(opening) < 2 or opening[0].t > 0:
            opening = [Sample(0.0, {}), *(opening or [Sample(0.0, {})])]
        return chain(opening, samples)


@dataclass(frozen=True, slots=True)
class Found:
    reports: list[FoundReport]
    problems: list[NucmonError]  # of importers that failed, or met a report that they cannot use


@dataclass(slots=True)
class _Reading:
    """One file that is being read."""

    path: Path
    listing: Listing
    problems: list[NucmonError] = field(default_factory=list)


class Importers:
    """The installed importers, or the one named. Load them once to read many files."""

    def __init__(self, name: str | None = None) -> None:
        self._names = [name] if name else plugin_names(IMPORTERS)
        self._plugins: dict[str, Plugin] = {}
        self._not_loaded: list[NucmonError] = []
        for each in self._names:
            try:
                self._plugins[each] = Plugin(IMPORTERS, each)
            except NucmonError as error:
                self._not_loaded.append(error)

    @contextmanager
    def read(
        self, path: Path, only: int | None = None, most: int | None = MOST_REPORTS
    ) -> Iterator[Found]:
        """Find every report in the file, or the one numbered `only`. Raises InputError if none.

        A report's samples may be a stream. It can be read once, within the `with` block, and may
        add to the report's warnings and to the problems.
        """
        with open_listing(path) as listing:
            reading = _Reading(path, listing, list(self._not_loaded))
            streams = [_reports_of(*named, reading) for named in self._plugins.items()]
            in_order = heapq.merge(*streams, key=lambda pair: pair[1].first_line)
            reports, count = [], 0
            wanted = islice(in_order, only or (most and most + 1))
            for count, (name, imported) in enumerate(wanted, 1):
                if only in (None, count):
                    skipped = _skipped_ranges(imported)
                    reports.append(FoundReport(count, name, replace(imported, skipped=()), skipped))
            if most and len(reports) > most:
                raise InputError(f"{path} holds over {most} reports. Choose one with --report N")
            if count and not reports:
                raise InputError(f"--report: {path} has no report {only}; its last is {count}")
            if not reports:
                causes = [*reading.problems, listing.no_text or _unrecognised(path, self._names)]
                raise causes[0]
            yield Found(reports, reading.problems)


def find_reports(path: Path, importer: str | None = None, only: int | None = None) -> Found:
    """Read a file's reports with all their samples into memory. `Importers` streams them."""
    with Importers(importer).read(path, only) as found:
        reports = [
            replace(each, imported=replace(each.imported, samples=list(each.imported.samples)))
            for each in found.reports
        ]
    return Found(reports, found.problems)


def _reports_of(name: str, plugin: Plugin, reading: _Reading) -> Iterator[tuple[str, Imported]]:
    """Yield one importer's reports. A failure is noted, so that the others go on."""
    reports = _checked_reports(plugin.target, reading.listing)
    with _noting_failure(reading):
        while imported := plugin.call(lambda: next(reports, None), f"on {reading.path}", _LIMIT_S):
            if not isinstance(imported.samples, Sequence):
                imported = replace(imported, samples=_guarded(imported.samples, plugin, reading))
            yield name, imported


def _checked_reports(read: Importer, listing: Listing) -> Iterator[Imported]:
    for imported in read(listing):
        samples = imported.samples
        if not isinstance(samples, Sequence):
            yield replace(imported, samples=_checked_samples(imported))
        elif samples or imported.settings:
            yield replace(imported, samples=list(_checked_samples(imported)))
        else:
            raise _no_duration(imported)


def _checked_samples(imported: Imported) -> Iterator[Sample]:
    for sample in imported.samples:
        if not 0 <= sample.t < _MAX_DURATION_S:
            raise _no_duration(imported)
        yield sample


def _no_duration(imported: Imported) -> InputError:
    return InputError(f"{imported.unit} {imported.first_line}: the report has no usable duration")


def _guarded(samples: Iterable[Sample], plugin: Plugin, reading: _Reading) -> Iterator[Sample]:
    """Read a stream on its importer's thread. If it fails, the samples before that are kept."""
    stream, batch = iter(samples), list[Sample]()
    with _noting_failure(reading):
        while True:
            more = islice(stream, _BATCH_SAMPLES)
            plugin.call(partial(batch.extend, more), f"on {reading.path}", _LIMIT_S)
            if len(batch) < _BATCH_SAMPLES:
                break
            yield from batch
            batch.clear()
    yield from batch


@contextmanager
def _noting_failure(reading: _Reading) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        reading.problems.insert(0, InputError(f"{reading.path}: {error}"))
    except NucmonError as error:
        reading.problems.append(error)


def _skipped_ranges(imported: Imported) -> list[Skipped]:
    found: list[Skipped] = []
    for line in imported.skipped:
        if found and _continues(found[-1], line, imported):
            found[-1] = Skipped(found[-1].first_line, line.number, found[-1].text)
        else:
            found.append(Skipped(line.number, line.number, " ".join(line.text.split())))
    return found


def _continues(stretch: Skipped, line: Line, imported: Imported) -> bool:
    """Whether the line extends the range. A range must not span lines that were read."""
    return stretch.last_line > imported.last_line or line.number == stretch.last_line + 1


def _unrecognised(path: Path, names: list[str]) -> InputError:
    return InputError(
        f"{path} holds no report that nucmon knows; it tried the importers "
        f"{', '.join(names) or '(none is installed)'}. Give what Adabas printed or wrote, with "
        "its headings. A deck goes to `nucmon check`, or to --deck"
    )


Report = FoundReport  # the released name
