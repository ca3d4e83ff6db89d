"""Finds the reports in a file, by offering it to the installed importers."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from nucmon.errors import InputError, NucmonError
from nucmon.importing.importer import IMPORTERS, Imported, Importer, Line, Listing
from nucmon.importing.listing import open_listing
from nucmon.source.plugins import Plugin, plugin_names

MOST_REPORTS = 100
"""Each becomes a recording, so a file with more is imported one report at a time."""

_LIMIT_S = 120  # for an importer to find its next report
_MAX_DURATION_S = 1e10  # the longest run that a recording can hold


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


@dataclass(frozen=True, slots=True)
class Found:
    reports: list[FoundReport]
    problems: list[NucmonError]  # of importers that failed, or met a report that they cannot use


def find_reports(path: Path, importer: str | None = None, only: int | None = None) -> Found:
    """Find every report in the file, or the one numbered `only`. Raises InputError if none."""
    names = [importer] if importer else plugin_names(IMPORTERS)
    problems: list[NucmonError] = []
    reports: list[FoundReport] = []
    count = 0
    with open_listing(path) as listing:
        streams = [_run_importer(name, listing, path, problems) for name in names]
        in_order = heapq.merge(*streams, key=lambda pair: pair[1].first_line)
        for count, (name, imported) in enumerate(islice(in_order, only or MOST_REPORTS + 1), 1):
            if only in (None, count):
                reports.append(
                    FoundReport(
                        count, name, replace(imported, skipped=()), _skipped_ranges(imported)
                    )
                )
    if len(reports) > MOST_REPORTS:
        raise InputError(f"{path} holds over {MOST_REPORTS} reports. Choose one with --report N")
    if count and not reports:
        raise InputError(f"--report: {path} has no report {only}; its last is {count}")
    if not reports:
        raise problems[0] if problems else _unrecognised(path, names)
    return Found(reports, problems)


def _run_importer(
    name: str, listing: Listing, path: Path, problems: list[NucmonError]
) -> Iterator[tuple[str, Imported]]:
    """Yield one importer's reports. A failure goes to `problems`, so that the others go on."""
    try:
        plugin = Plugin(IMPORTERS, name)
    except NucmonError as error:
        problems.append(error)
        return
    reports = _checked_reports(plugin.target, listing)
    try:
        while imported := plugin.call(lambda: next(reports, None), f"on {path}", _LIMIT_S):
            yield name, imported
    except InputError as error:
        problems.insert(0, InputError(f"{path}: {error}"))
    except NucmonError as error:
        problems.append(error)


def _checked_reports(read: Importer, listing: Listing) -> Iterator[Imported]:
    for imported in read(listing):
        if not imported.samples or not 0 < imported.samples[-1].t < _MAX_DURATION_S:
            raise InputError(f"line {imported.first_line}: the report has no usable duration")
        yield imported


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
        f"{', '.join(names) or '(none is installed)'}. Give a nucleus's end-of-session statistics "
        "with their title line, or adamon's summary. A deck goes to `nucmon check`, or to --deck"
    )


Report = FoundReport  # the released name
