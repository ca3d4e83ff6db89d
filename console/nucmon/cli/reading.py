"""What the commands that read a recorded run have in common: arguments, time ranges and output."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nucmon.cli import completion
from nucmon.errors import InputError
from nucmon.formats.mistakes import located
from nucmon.formats.quantities import parse_duration
from nucmon.formats.text import format_clock

if TYPE_CHECKING:
    from nucmon.recording.timeline import Timeline

RunRef = Annotated[
    str,
    typer.Argument(
        metavar="RUN",
        help="A recording, a name that `list` shows, or `last`.",
        autocompletion=completion.runs,
    ),
]
Start = Annotated[
    str | None,
    typer.Option("--from", metavar="TIME", help="Begin this far into the run: 90s, 5m or 1:30."),
]
End = Annotated[str | None, typer.Option("--to", metavar="TIME", help="End this far into it.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def time_range(start: str | None, end: str | None) -> tuple[float | None, float | None]:
    with located("--from"):
        start_s = None if start is None else parse_duration(start)
    with located("--to"):
        end_s = None if end is None else parse_duration(end)
    if end_s is not None and end_s <= (start_s or 0):
        raise InputError("--to must be later than --from")
    return start_s, end_s


def check_range(ref: str, timeline: "Timeline", start_s: float | None, end_s: float | None) -> None:
    """Refuse a run, or a part of one, in which nothing was measured."""
    from nucmon.analysis.span import Span

    if not len(timeline):
        raise InputError(f"{ref} has no samples: it ended before its first")
    span = Span.between(timeline, start_s, end_s)
    oldest_s, newest_s = timeline.sample(0).t, timeline.sample(len(timeline) - 1).t
    if span.first == span.last or (end_s is not None and span.last == 0):
        raise InputError(
            f"that range holds no interval of {ref}, whose samples go from "
            f"{format_clock(oldest_s)} to {format_clock(newest_s)}, "
            f"{timeline.run.interval_s:g}s apart"
        )


def say_if_modelled(timeline: "Timeline") -> None:
    if timeline.run.description.modelled:
        print("nucmon: this run's figures are modelled, not measured", file=sys.stderr)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A place to write, which takes the file's name only once it is whole."""
    if path.exists() and not path.is_file() and not path.is_dir():
        yield path  # a pipe or a terminal
        return
    target = path.resolve()
    partial = target.with_name(f".nucmon-{os.getpid()}.partial")
    try:
        try:
            partial.touch()
        except OSError as error:
            raise InputError(f"cannot write {path}: {error.strerror}") from None
        yield partial
        partial.replace(target)
    finally:
        if partial.exists():
            partial.unlink()
