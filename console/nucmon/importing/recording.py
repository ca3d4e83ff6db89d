"""Turns the reports of a file into recordings, which every other command reads like any run's."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import chain, islice
from pathlib import Path

from nucmon.errors import RunError
from nucmon.importing.reports import FoundReport
from nucmon.recording.files import check_target
from nucmon.recording.folder import start_recording
from nucmon.recording.recorder import Recorder
from nucmon.recording.timeline import Run
from nucmon.settings.parameter import Value
from nucmon.source import Event

_READ = "IMP001"
_SKIPPED = "IMP002"
_WARNING = "IMP003"
_UNDATED = "The report gives no start, so the run is dated by its import"
_NAME_COLUMNS = 40  # as many as the name of an automatic recording keeps


def record_reports(
    reports: Sequence[FoundReport],
    origin: Path,
    record: Path | None,
    max_bytes: int,
    overwrite: bool,
) -> Iterator[tuple[FoundReport, Recorder]]:
    """Record each report. The last gets the plain name, and the others have a tag added.

    Files named by `record` are tagged with the report's number, so that a script can predict their
    names. Runs are tagged with the database and the start, so that a person can tell them apart.
    """
    numbers = [*(f"-{report.number}" for report in reports[:-1]), ""]
    targets = [record and _tagged(record, tag) for tag in numbers]
    for named in filter(None, targets):
        check_target(named, overwrite, origin)
    for report, name, target in zip(reports, _names(reports, origin), targets, strict=True):
        samples = report.samples()
        opening = list(islice(samples, 2))
        now = datetime.now().astimezone()
        description, interval_s = report.imported.description, opening[1].t or 1.0
        run = Run(name, report.started or now, interval_s, 0, description, settings_of(report))
        recorder = start_recording(run, target, max_bytes, overwrite, filed=now)
        try:
            recorder.fill(chain(opening, samples))
            for event in _events(report, origin):
                recorder.log(event)
            for change in report.imported.changes:
                recorder.record_change(change)
            recorder.close()
            if recorder.failure:
                raise RunError(f"cannot record to {recorder.path}: {recorder.failure}")
        except BaseException:
            recorder.discard()  # a part of a report would mislead, and block the next attempt
            raise
        yield report, recorder


def settings_of(report: FoundReport) -> dict[str, Value]:
    """The report's settings, with DBID and NUCID so that a recording says whose it is."""
    identity = {"DBID": report.imported.dbid, "NUCID": report.imported.nucleus}
    return {**report.imported.settings, **{name: id_ for name, id_ in identity.items() if id_}}


def start_of(report: FoundReport) -> datetime | None:
    """The released name of `FoundReport.started`."""
    return report.started


def warnings_on(report: FoundReport) -> list[str]:
    return [*report.imported.warnings, *[_UNDATED] * (report.started is None)]


def _tagged(path: Path, tag: str) -> Path:
    return path.parent / f"{path.stem}{tag}{path.suffix}" if tag else path


def _names(reports: Sequence[FoundReport], origin: Path) -> list[str]:
    tags = {report.number: _tag(report) for report in reports[:-1]}
    uses = Counter(tags.values())
    distinct = [tag if tag and uses[tag] == 1 else f"{tag}-{n}" for n, tag in tags.items()]
    return [origin.stem[: min(32, _NAME_COLUMNS - len(tag))] + tag for tag in (*distinct, "")]


def _tag(report: FoundReport) -> str:
    imported = report.imported
    database = f"-db{imported.dbid}" if imported.dbid else ""
    nucleus = f"-n{imported.nucleus}" if imported.nucleus else ""
    return database + nucleus + (f"-{report.started:%Y%m%d-%H%M}" if report.started else "")


def _events(report: FoundReport, origin: Path) -> Iterator[Event]:
    """Log what was read, skipped and doubted, and then the report's own messages."""
    imported = report.imported
    place = f"{imported.unit}s {imported.first_line} to {imported.last_line} of {origin.name}"
    yield Event(0.0, _READ, "info", f"Imported from {place}: {', '.join(imported.read)}")
    for each in report.skipped:
        text = f"Skipped {imported.unit}s {each.first_line} to {each.last_line}: {each.text}"
        yield Event(0.0, _SKIPPED, "info", text)
    for text in warnings_on(report):
        yield Event(0.0, _WARNING, "warning", text)
    yield from imported.events
