"""`nucmon report` prints a run's end-of-session statistics."""

import json
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nucmon.cli.pages import check_page, write_page
from nucmon.cli.reading import AsJson, From, RunRef, To, chosen_range
from nucmon.errors import InputError

if TYPE_CHECKING:
    from nucmon.experiments.sweep.stored import StoredSweep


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

    RUN may also be the file of a sweep, whose table and chart are then printed again.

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

    if html:
        check_page(html, run, as_json=as_json)
    with ExitStack() as stack:
        try:
            opened = stack.enter_context(open_for_queries(run))
        except InputError:
            from nucmon.experiments.sweep.stored import open_sweep

            if (sweep := stack.enter_context(open_sweep(Path(run)))) is None:
                raise
            if html or start or end:
                raise InputError(f"{run} is a sweep: it takes no --html, --from or --to") from None
            _print_sweep(run, sweep, as_json)
            return
        start_s, end_s = chosen_range(run, opened.timeline, start, end)
        built = diagnosed_report(opened.timeline, opened.query, start_s, end_s)
        if html:
            from nucmon.analysis.report.html import report_html

            write_page(html, report_html(built))
        elif as_json:
            print(json.dumps(built.to_json(), indent=2))
        else:
            print(*report_lines(built), sep="\n")


def _print_sweep(name: str, sweep: "StoredSweep", as_json: bool) -> None:
    from nucmon.experiments.sweep.report import sweep_json, sweep_lines

    if as_json:
        print(json.dumps({"file": name, "points": sweep_json(sweep.axes, sweep.points)}, indent=2))
    elif sweep.points:
        print(*sweep_lines(sweep.axes, sweep.points, "etr"), sep="\n")
    else:
        print("The sweep has no results: it was interrupted, or every run failed.")
