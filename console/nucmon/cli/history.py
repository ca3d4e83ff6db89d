"""`nucmon history` shows a history, and `nucmon import --history` adds to one."""

import json
import shlex
import sys
from collections.abc import Iterator, Sequence
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nucmon.cli.options import MAX_ID
from nucmon.cli.pages import check_page, write_page
from nucmon.cli.reading import AsJson
from nucmon.cli.screen import need_terminal
from nucmon.cli.signals import Signals
from nucmon.errors import InputError
from nucmon.formats.text import clean

if TYPE_CHECKING:
    from nucmon.history.gathering import Identity
    from nucmon.history.rollup import Report

_FILES_A_NOTE = 100


def history(
    ref: Annotated[
        str | None,
        typer.Option(
            "--history",
            metavar="FILE",
            help="A history, or generated-history for the sample.  [default: the last added to]",
        ),
    ] = None,
    dbid: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, max=MAX_ID, help="Show this database, in full."),
    ] = None,
    as_json: AsJson = False,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write one HTML page, with charts.")
    ] = None,
    replay: Annotated[
        datetime | None,
        typer.Option(metavar="DAY", formats=["%Y-%m-%d"], help="Replay a day, such as 2026-03-01."),
    ] = None,
    nucid: Annotated[
        int | None,
        typer.Option(metavar="N", min=0, max=MAX_ID, help="Replay this nucleus, not the busiest."),
    ] = None,
) -> None:
    """Show months of reports: each database's load, verdict and limits.

    In a terminal it is a screen. It says when each pool, queue and container will be full, and
    which days were unusual. `nucmon import --history` and `nucmon run --history` add the reports.

    \b
    Examples:
      nucmon history --history generated-history
      nucmon history --history site.duckdb --dbid 12 --html db12.html
      nucmon history --dbid 12 --replay 2026-03-01
    """
    from nucmon.history.places import find_history
    from nucmon.history.reading import read_overview

    if sum(map(bool, (as_json, html, replay))) > 1:
        raise InputError("give only one of --json, --html and --replay")
    if nucid is not None and replay is None:
        raise InputError("--nucid goes with --replay DAY")
    path = find_history(ref)
    if replay:
        _replay(path, dbid, replay.date(), nucid)
        return
    overview = read_overview(path, dbid)
    if as_json:
        print(json.dumps(overview.to_json(), indent=2, default=lambda time: time.isoformat()))
    elif html:
        from nucmon.history.html import history_html

        check_page(html, path)
        write_page(html, history_html(path, overview))
    elif overview.databases and sys.stdin and sys.stdin.isatty() and sys.stdout.isatty():
        from nucmon.ui.history.app import show_history

        show_history(path, overview, opened=dbid is not None, should_leave=Signals().any)
    else:
        from nucmon.history.text import history_lines

        print(*history_lines(overview, path.name, in_full=dbid is not None), sep="\n")


def _replay(path: Path, dbid: int | None, day: date, nucleus: int | None) -> None:
    from nucmon.history.replay import day_timeline

    timeline = day_timeline(path, dbid, day, nucleus)
    need_terminal("To read a day without one, use `nucmon sql`.")

    from nucmon.ui.history.app import show_day

    show_day(timeline, Signals().any)


def import_into(
    path: Path, given: Sequence[Path], identity: "Identity", importer: str | None, as_json: bool
) -> None:
    """Exits 2 if anything was refused, after it has added the rest."""
    from nucmon.history.adding import add_reports
    from nucmon.history.file import check_writable
    from nucmon.history.gathering import files_in
    from nucmon.history.places import remember
    from nucmon.history.wording import counted
    from nucmon.history.workers import gather

    problems: list[str] = []
    warnings: list[str] = []
    progress = sys.stderr.isatty()

    def note(text: str) -> None:
        print("\r\x1b[K" * progress + clean(f"nucmon: {text}"), file=sys.stderr)

    def refuse(text: str) -> None:
        problems.append(text)
        note(text)

    def warn(text: str) -> None:
        warnings.append(text)
        note(f"warning: {text}")

    def reports() -> Iterator["Report"]:
        for done, gathered in enumerate(gather(files, identity, importer)):
            if progress and done and not done % _FILES_A_NOTE:
                print(f"\rRead {done:,} of {len(files):,} files", end="", file=sys.stderr)
            for text in gathered.problems:
                refuse(text)
            for text in gathered.warnings:
                warn(text)
            yield from gathered.reports
        print("\r\x1b[K" * progress, end="", file=sys.stderr)

    check_writable(path)
    files = files_in(given, path, refuse)
    added = add_reports(path, reports())
    for conflict in added.conflicts:
        warn(conflict)
    if added.databases:
        remember(path)
    if as_json:
        counts = {"files": len(files), "added": added.new, "known": added.known}
        lists = {"databases": sorted(added.databases), "problems": problems, "warnings": warnings}
        print(json.dumps({"history": str(path), **counts, **lists}, indent=2))
    else:
        known = f" It had {added.known:,} already." * bool(added.known)
        refused = f" {counted(len(problems), 'problem')}: see above." * bool(problems)
        print(clean(f"Added {counted(added.new, 'report')} to {path}.{known}{refused}"))
        if added.databases:
            print(clean(f"Next: nucmon history --history {shlex.quote(str(path))}"))
    if problems:
        raise typer.Exit(InputError.exit_status)
