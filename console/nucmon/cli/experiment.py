"""Holds the options and checks that `sweep`, `tune`, `whatif`, `plan` and `validate` share."""

import signal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nucmon.cli import options
from nucmon.errors import InputError
from nucmon.formats.mistakes import located
from nucmon.formats.quantities import parse_duration
from nucmon.recording import outputs

if TYPE_CHECKING:
    from nucmon.experiments.trials.trial import Trial

_HOST_DURATION_S, _MODELLED_DURATION_S = 4.0, 60.0

Duration = Annotated[
    str | None,
    typer.Option(
        "--duration", metavar="TIME", help="Measure each run this long.  [default: 4s; modelled 1m]"
    ),
]
Commands = Annotated[
    int | None,
    typer.Option("--commands", metavar="N", help="Measure each run for this many commands."),
]
WarmUp = Annotated[
    str | None,
    typer.Option(
        "--warm-up",
        metavar="TIME",
        help="Run this long before measuring.  [default: half of --duration]",
    ),
]
Scheduler = Annotated[
    str | None,
    typer.Option("--scheduler", metavar="ADDRESS", help="Send modelled runs to a Dask cluster."),
]
Quiet = Annotated[bool, typer.Option("--quiet", "-q", help="Show no progress.")]


def base_trial(deck: Path | None, settings: list[str] | None, seed: int | None) -> "Trial":
    """Builds the trial that the options describe. `timed` gives it a length."""
    from nucmon.experiments.trials.trial import Trial

    scenario = options.scenario_from(None, deck, settings, seed, None, None)
    return Trial(tuple((s.name, s.value) for s in scenario.settings), deck, scenario.seed)


def timed(
    trial: "Trial", duration: str | None, commands: int | None, warm_up: str | None, modelled: bool
) -> "Trial":
    from dataclasses import replace

    from nucmon.live.scenario.model import Scenario

    usual = Scenario(duration_s=_MODELLED_DURATION_S if modelled else _HOST_DURATION_S)
    length = options.limited(usual, duration, commands)
    with located("--warm-up"):
        warm_up_s = (length.duration_s or 0) / 2 if warm_up is None else parse_duration(warm_up)
    return replace(
        trial, duration_s=length.duration_s, commands=length.commands, warm_up_s=warm_up_s
    )


def within(option: str, number: int, lowest: int, highest: int) -> int:
    if not lowest <= number <= highest:
        raise InputError(f"{option}: {number} is out of range; it takes {lowest} to {highest}")
    return number


def check_output(option: str, path: Path, overwrite: bool, *others: Path | str | None) -> None:
    """Refuses an output file that cannot be used, before an hour is spent on the runs."""
    with located(option):
        outputs.check_output(path, *others, overwrite=overwrite)


def interrupt_on_sigterm() -> None:
    """Makes SIGTERM stop the trials under way and remove their databases, as Ctrl-C does."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
