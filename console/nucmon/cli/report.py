"""`nucmon report` prints a run's end-of-session statistics."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from nucmon.cli.reading import AsJson, From, RunRef, To, chosen_range, replacing
from nucmon.errors import InputError
from nucmon.formats.text import clean


def report(
    run: RunRef,
    as_json: AsJson = False,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write one HTML page, with charts.")
    ] = None,
    start: From = None,
    end: To = None,
) -> None:
    """Print a run's verdict, its statistics, and the effect of each change.

    \b
    Examples:
      nucmon report last
      nucmon report structure-full --from 10s --to 25s --json
      nucmon report night.duckdb --from @02:10 --to @02:25
      nucmon report night.duckdb --html night.html
    """
    from nucmon.analysis.report.text import report_lines
    from nucmon.diagnosis.consultation import diagnosed_report
    from nucmon.live.runs import open_for_queries

    if as_json and html:
        raise InputError("give --json or --html, not both")
    if html:
        _check_replaceable(html)
    with open_for_queries(run) as opened:
        start_s, end_s = chosen_range(run, opened.timeline, start, end)
        built = diagnosed_report(opened.timeline, opened.query, start_s, end_s)
        if html:
            from nucmon.analysis.report.html import report_html

            with replacing(html) as partial:
                partial.write_text(report_html(built), "utf-8")
            print(f"Wrote {clean(str(html))}", file=sys.stderr)
        elif as_json:
            print(json.dumps(built.to_json(), indent=2))
        else:
            print(*report_lines(built), sep="\n")


def _check_replaceable(path: Path) -> None:
    """Refuses to replace anything but an HTML page, so that a typo cannot destroy a recording."""
    if path.is_dir():
        raise InputError(f"--html: {path} is a folder; name a file")
    if path.is_file() and path.stat().st_size and path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--html: {path} exists and is not named as a page, so it is left alone")
