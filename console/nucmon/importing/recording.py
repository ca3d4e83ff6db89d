"""Turns the reports of a file into recordings, which every other command reads like any run's."""

from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from datetime import datetime
from pathlib import Path

from nucmon.errors import InputError, RunError
from nucmon.importing.reports import FoundReport
from nucmon.metrics.schema import Sample
from nucmon.recording.files import check_target
from nucmon.recording.folder import start_recording
from nucmon.recording.recorder import Recorder
from nucmon.recording.timeline import Run
from nucmon.source import Event

_READ = "IMP001"
_SKIPPED = "IMP002"
_UNDATED = "The report gives no start, so the run is dated by its import"


def record_reports(
    reports: Sequence[FoundReport],
    origin: Path,
    record: Path | None,
    max_bytes: int,
    overwrite: bool,
) -> Iterator[tuple[FoundReport, Recorder]]:
    """Record each report. The last gets the plain name, and the others have their number added."""
    tags = [*(f"-{report.number}" for report in reports[:-1]), ""]
    targets = [record and _tagged(record, tag) for tag in tags]
    for named in filter(None, targets):
        check_target(named, overwrite)
        if named.exists() and named.samefile(origin):
            raise InputError(f"--record: {named} is the listing itself. Choose another name")
    for report, tag, target in zip(reports, tags, targets, strict=True):
        run = _run(report, origin.stem[:32] + tag)
        now = datetime.now().astimezone()
        with closing(start_recording(run, target, max_bytes, overwrite, filed=now)) as recorder:
            for event in _events(report, origin):
                recorder.log(event)
            for sample in (Sample(0.0, {}), *report.imported.samples):
                recorder.add(sample)
        if recorder.stopped:
            raise RunError(recorder.stopped)
        yield report, recorder


def start_of(report: FoundReport) -> datetime | None:
    """The report's start with a time zone, or None if it gives no usable start."""
    started = report.imported.started
    with suppress(OverflowError, OSError, ValueError):
        if started and 1901 < started.year < 8999:
            return started if started.tzinfo else started.astimezone()
    return None


def warnings_on(report: FoundReport) -> list[str]:
    return [*report.imported.warnings, *[_UNDATED] * (start_of(report) is None)]


def _tagged(path: Path, tag: str) -> Path:
    return path.parent / f"{path.stem}{tag}{path.suffix}" if tag else path


def _run(report: FoundReport, name: str) -> Run:
    imported = report.imported
    started = start_of(report) or datetime.now().astimezone()
    interval_s = imported.samples[-1].t / len(imported.samples)
    return Run(name, started, interval_s, 0, imported.description, dict(imported.settings))


def _events(report: FoundReport, origin: Path) -> Iterator[Event]:
    """Log what was read and skipped. Warnings become alerts, so that reports repeat them."""
    imported = report.imported
    lines = f"lines {imported.first_line} to {imported.last_line} of {origin.name}"
    yield Event(0.0, _READ, "info", f"Imported from {lines}: {', '.join(imported.read)}")
    for each in report.skipped:
        text = f"Skipped lines {each.first_line} to {each.last_line}: {each.text}"
        yield Event(0.0, _SKIPPED, "info", text)
    for number, text in enumerate(warnings_on(report), 1):
        yield Event(0.0, f"import_{number}", "warning", text, "alert")
