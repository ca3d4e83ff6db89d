"""Holds what the commands that read a recorded run share: arguments, time ranges and output."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from nucmon.cli import completion
from nucmon.errors import InputError
from nucmon.formats.mistakes import located
from nucmon.formats.text import clean, format_clock
from nucmon.recording import outputs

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
From = Annotated[
    str | None,
    typer.Option(
        "--from",
        metavar="TIME",
        help="Begin at this time into the run (90s, 5m) or time of day (@14:03, "
        "'2026-03-01 14:03'). A plain 14:03 means 14m3s if the run lasted that long, "
        "and otherwise the time of day.",
    ),
]
To = Annotated[
    str | None,
    typer.Option("--to", metavar="TIME", help="End at this time, written as for --from."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]

replacing = outputs.replacing  # the released name


def chosen_range(
    ref: str, timeline: "Timeline", start: str | None, end: str | None, prefix: str = "--"
) -> tuple[float | None, float | None]:
    """Reads --from and --to as seconds into a run, and refuses a range that holds no interval."""
    from nucmon.analysis.clock import parse_moment

    length_s = timeline.sample(len(timeline) - 1).t if len(timeline) else 0.0
    options, moments = {f"{prefix}from": start, f"{prefix}to": end}, {}
    for option, text in options.items():
        if text is not None:
            with located(option):
                moments[option] = parse_moment(text, timeline.run.started, length_s)
    for option, moment in moments.items():
        if moment.other_reading:
            typed = f"{option} {options[option]}"
            if any(each.is_time_of_day for each in moments.values()):
                raise InputError(f"{typed} can be read in two ways. {moment.other_reading}")
            note = f"nucmon: {typed} is read as a time into the run. {moment.other_reading}"
            print(clean(note), file=sys.stderr)
    start_s, end_s = (moments[option].t if option in moments else None for option in options)
    if start_s is not None and end_s is not None and end_s <= start_s:
        raise InputError(f"{prefix}to must be later than {prefix}from")
    check_range(ref, timeline, start_s, end_s)
    return start_s, end_s


def check_range(ref: str, timeline: "Timeline", start_s: float | None, end_s: float | None) -> None:
    """Refuses a run, or a range of one, in which nothing was measured."""
    from nucmon.analysis.clock import time_of_day
    from nucmon.analysis.span import Span

    if not len(timeline):
        raise InputError(f"{ref} has no samples: it ended before its first")
    span = Span.between(timeline, start_s, end_s)
    oldest_s, newest_s = timeline.sample(0).t, timeline.sample(len(timeline) - 1).t
    if span.first == span.last or (end_s is not None and span.last == 0):
        raise InputError(
            f"that range holds no interval of {ref}, whose samples go from "
            f"{format_clock(oldest_s)} to {format_clock(newest_s)}, "
            f"{timeline.run.interval_s:g}s apart. By the clock, that is from "
            f"{time_of_day(timeline.run.started, oldest_s)} to "
            f"{time_of_day(timeline.run.started, newest_s)}"
        )


def say_if_modelled(timeline: "Timeline") -> None:
    if timeline.run.description.modelled:
        print("nucmon: this run's figures are modelled, not measured", file=sys.stderr)
