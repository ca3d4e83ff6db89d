"""`nucmon export` writes a run's tables as files for other tools."""

import re
import sys
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nucmon.cli.reading import From, RunRef, To, chosen_range, say_if_modelled
from nucmon.errors import InputError
from nucmon.formats.text import clean
from nucmon.recording.outputs import check_output, replacing

if TYPE_CHECKING:
    from nucmon.recording.exporting import Export
    from nucmon.recording.timeline import Timeline
    from nucmon.source.plugins import Plugin

_STALLED_S = 120  # an exporter that takes no row for this long is given up


def export(
    run: RunRef,
    place: Annotated[
        str,  # a Path would lose the slash that marks a folder
        typer.Argument(metavar="TARGET", help="A file for one table, or a folder for several."),
    ],
    kind: Annotated[
        str | None,
        typer.Option(
            "--format",
            metavar="FORMAT",
            help="csv, jsonl or parquet.  [default: the file's suffix, or csv]",
        ),
    ] = None,
    tables: Annotated[
        list[str] | None,
        typer.Option(
            "--table",
            metavar="NAME",
            help="A table to write. Repeat it for several.  "
            "[default: intervals to a file, all to a folder]",
        ),
    ] = None,
    start: From = None,
    end: To = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace files that exist.")
    ] = False,
) -> None:
    """Write a run's tables as CSV, JSON Lines or Parquet.

    \b
    Examples:
      nucmon export last figures.csv
      nucmon export last incident.csv --from @14:03 --to @14:10
      nucmon export last threads.parquet --table threads
      nucmon export structure-full tables/ --format jsonl
    """
    from nucmon.live.runs import open_for_queries
    from nucmon.recording.exporting import EXPORTERS, exports
    from nucmon.source.plugins import Plugin

    target = Path(place)
    to_folder = place.endswith("/") or target.is_dir() or not (target.suffix or target.exists())
    kind = (kind or ("" if to_folder else target.suffix[1:]) or "csv").lower()
    exporter = Plugin(EXPORTERS, kind)
    with open_for_queries(run) as opened:
        times = _sample_times(run, opened.timeline, start, end)
        offered = exports(opened.timeline, opened.query, *times, problems=opened.problems)
        names = _chosen(tables or (list(offered) if to_folder else ["intervals"]), offered)
        if len(names) > 1 and not to_folder:
            raise InputError(f"{target} can hold one table. For several, name a folder.")
        paths = _in_folder(target, names, kind) if to_folder else [target]
        for path in paths:
            check_output(path, overwrite=overwrite)
        say_if_modelled(opened.timeline)
        for name, path in zip(names, paths, strict=True):
            _write(exporter, offered[name], path)


def _sample_times(
    ref: str, timeline: "Timeline", start: str | None, end: str | None
) -> tuple[float | None, float | None]:
    """Moves --from and --to to the nearest samples, so that an export covers what a report does."""
    from nucmon.analysis.span import Span

    if start is None and end is None:
        return None, None
    interval = Span.between(timeline, *chosen_range(ref, timeline, start, end)).interval()
    return interval.before.t or None, None if end is None else interval.after.t


def _chosen(given: list[str], offered: Collection[str]) -> list[str]:
    by_lower_case = {name.lower(): name for name in offered}
    for name in given:
        if name.lower() not in by_lower_case:
            raise InputError(f"--table: this run has no '{name}'. It has {', '.join(offered)}.")
    return list(dict.fromkeys(by_lower_case[name.lower()] for name in given))


def _in_folder(folder: Path, names: list[str], kind: str) -> list[Path]:
    """Names a file for each table. Odd characters are escaped, so no name leaves the folder."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder {folder}: {error.strerror}") from None
    stems = [re.sub(r"\W", lambda odd: f"%{ord(odd[0]):02X}", name) for name in names]
    return [folder / f"{stem}.{kind}" for stem in stems]


def _write(exporter: "Plugin", table: "Export", path: Path) -> None:
    fed = replace(
        table,
        rows=exporter.fed(table.rows),
        parquet_parts=lambda folder: exporter.fed(table.parquet_parts(folder)),
    )
    with replacing(path) as partial:
        doing = f"to write {table.name} to {path}"
        exporter.call(lambda: exporter.target(fed, partial), doing, _STALLED_S)
    print(f"Wrote {clean(str(path))}", file=sys.stderr)
