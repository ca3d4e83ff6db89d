"""`nucmon list` shows the user's runs and the sample runs."""

import json
import sys
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from nucmon.cli.reading import AsJson
from nucmon.errors import NucmonError
from nucmon.formats.text import clean, format_size

_NEWEST = 20


def listing(
    everything: Annotated[
        bool, typer.Option("--all", help=f"List every run, not only the newest {_NEWEST}.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """List your runs and the samples.

    Give a run's name to replay, report, compare, sql or export.
    """
    from nucmon.history.places import sample_histories
    from nucmon.live.runs import sample_runs
    from nucmon.recording.folder import recordings

    own = recordings()
    runs = [_run(path) for path in (own if everything else own[:_NEWEST])]
    samples = [
        {"name": name, "path": str(path), "description": _description(path)}
        for name, path in sample_runs().items()
    ]
    histories = list(sample_histories())
    if as_json:
        print(json.dumps({"runs": runs, "samples": samples, "histories": histories}, indent=2))
    else:
        print(*_run_lines(runs, len(own)), *_sample_lines(samples), sep="\n")
        for name in histories:
            print(f"\nA sample history: nucmon history --history {name}")


def _run(path: Path) -> dict[str, Any]:
    """Describes a run. One that cannot be read is still listed, with the reason."""
    from nucmon.live.runs import open_file
    from nucmon.recording import files
    from nucmon.recording.reader import Recording

    file = path.resolve()
    row: dict[str, Any] = dict.fromkeys(("started", "elapsed_s", "modelled", "problem"))
    try:
        with open_file(file) as opened:
            timeline = opened.timeline
            row["started"] = timeline.run.started.isoformat()
            row["elapsed_s"] = timeline.sample(len(timeline) - 1).t if len(timeline) else None
            row["modelled"] = timeline.run.description.modelled
            if isinstance(timeline, Recording):
                row["state"] = "ended" if timeline.closed_cleanly else "cut short"
            else:
                row["state"] = "live"
    except NucmonError as error:
        row |= {"state": "unreadable", "problem": str(error)}
    place = {"path": str(file), "size_bytes": files.size_on_disk(file)}
    return {"name": path.stem, **place, "named": path.is_symlink(), **row}


def _run_lines(runs: list[dict[str, Any]], total: int) -> Iterator[str]:
    from nucmon.analysis.section import Field, Section
    from nucmon.live.configuration import load_config
    from nucmon.recording.folder import recordings_folder

    if not runs:
        yield "You have no runs yet. `nucmon` and `nucmon run` record each one."
        return
    fields = (
        Field("name", "Name", "text"),
        Field("elapsed_s", "Length", "seconds"),
        Field("size_bytes", "Size", "bytes"),
        Field("remarks", "", "text"),
    )
    rows = [{**run, "remarks": _remarks(run)} for run in runs]
    more = f"{total - len(runs)} older runs are shown by --all." if total > len(runs) else ""
    yield from Section("runs", "Your runs", fields, rows, more).lines()
    yield clean(f"  Automatic recordings are in {recordings_folder()}.")
    limit = format_size(load_config().recordings_max_bytes)
    yield f"  The oldest are deleted when together they exceed {limit}."


def _remarks(run: dict[str, Any]) -> str:
    remarks = (
        run["state"] != "ended" and run["state"],
        run["modelled"] and "modelled",
        run["named"] and f"kept as {run['path']}",
    )
    return ", ".join(remark for remark in remarks if remark)


def _sample_lines(samples: list[dict[str, str]]) -> Iterator[str]:
    """Long descriptions are wrapped on a terminal, and stay on one line in a pipe."""
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    table = Table.grid(Column(no_wrap=True), Column(overflow="fold"), padding=(0, 2))
    for sample in samples:
        table.add_row(Text(f"  {sample['name']}"), Text(clean(sample["description"])))
    if samples:
        yield from ("", "Samples")
        console = Console(width=None if sys.stdout.isatty() else sys.maxsize)
        for line in console.render_lines(table, pad=False):
            yield "".join(segment.text for segment in line).rstrip()


def _description(recording: Path) -> str:
    """Reads a sample run's description from the scenario file beside its recording."""
    with suppress(OSError, ValueError):
        scenario = tomllib.loads(recording.with_suffix(".toml").read_text("utf-8"))
        return " ".join(str(scenario.get("description", "")).split())
    return ""
