"""The output of `nucmon import`: each report's figures, what was read, and what was skipped."""

import shlex
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from nucmon.analysis.report.text import paragraph, summary_lines
from nucmon.analysis.span import Span
from nucmon.analysis.summary import summary
from nucmon.diagnosis.verdict import diagnose
from nucmon.formats.text import clean
from nucmon.importing.recording import warnings_on
from nucmon.importing.reports import FoundReport
from nucmon.recording.recorder import Recorder

_STRETCHES_SHOWN = 10
_QUOTED_COLUMNS = 48


def account(report: FoundReport, recorder: Recorder) -> dict[str, Any]:
    """The summary that `report --json` gives, with the details of the import added."""
    imported, started = report.imported, report.started
    return {
        **summary(recorder),
        "verdict": diagnose(Span.between(recorder, None, None)).verdict(),
        "dbid": imported.dbid,
        "nucleus": imported.nucleus,
        "started": started and started.isoformat(),
        "recording": str(recorder.path),
        "report": report.number,
        "importer": report.importer,
        "title": imported.description.title,
        "unit": imported.unit,
        "first_line": imported.first_line,
        "last_line": imported.last_line,
        "read": list(imported.read),
        "skipped": [asdict(stretch) for stretch in report.skipped],
        "warnings": warnings_on(report),
    }


def account_lines(told: dict[str, Any], *, numbered: bool) -> Iterator[str]:
    number = f"Report {told['report']}: " * numbered
    started = f", started {told['started'][:16].replace('T', ' ')}" if told["started"] else ""
    unit = told["unit"]
    yield clean(f"{number}{told['title']}{started}, {_place(told, unit)}")
    yield from paragraph("Verdict", told["verdict"]["title"])
    yield from (f"  {line}" for line in summary_lines(told))
    yield "  A dash stands for what the listing does not give."
    yield from paragraph("Read", ", ".join(told["read"]))
    skipped = [
        f"{_place(each, unit)}: {each['text'][:_QUOTED_COLUMNS]}" for each in told["skipped"]
    ]
    if (more := len(skipped) - _STRETCHES_SHOWN) > 0:
        skipped[_STRETCHES_SHOWN:] = [f"{more:,} more stretches, which --json lists"]
    for index, text in enumerate(skipped or ["nothing"]):
        yield from paragraph("" if index else "Skipped", text)
    for text in told["warnings"]:
        yield from paragraph("Warning", text)
    yield clean(f"  {'Recorded':<10}{shlex.quote(told['recording'])}")


def _place(stretch: dict[str, Any], unit: str) -> str:
    first, last = stretch["first_line"], stretch["last_line"]
    return f"{unit} {first:,}" if first == last else f"{unit}s {first:,} to {last:,}"
