"""The parts of a scenario. Each keeps its place in the file, for error messages."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from nucmon.errors import InputError
from nucmon.formats.quantities import DECIMAL, parse_duration
from nucmon.formats.text import format_duration, quoted

VERSION = 1
MIN_INTERVAL_S, DEFAULT_INTERVAL_S, MAX_INTERVAL_S = 0.05, 1.0, 3600.0
MAX_SEED = MAX_COMMANDS = 2**63 - 1


@dataclass(frozen=True, slots=True)
class TypedSetting:
    name: str
    value: str
    place: str = ""


@dataclass(frozen=True, slots=True)
class Step:
    """Commands to give at `at_s`.

    With a `when`, they are given once that condition has held for `for_s`, from `at_s` onwards.
    """

    lines: Sequence[str]
    at_s: float = 0.0
    when: str | None = None
    for_s: float = 0.0
    place: str = ""
    when_place: str = ""


@dataclass(frozen=True, slots=True)
class Expectation:
    that: str
    start_s: float | None = None
    end_s: float | None = None
    place: str = ""

    def __str__(self) -> str:
        start = "" if self.start_s is None else f" from {format_duration(self.start_s)}"
        end = "" if self.end_s is None else f" to {format_duration(self.end_s)}"
        return f"{self.that}{start}{end}"


@dataclass(frozen=True, slots=True)
class Compared:
    """A figure or an expression that `nucmon test` compares with a baseline."""

    figure: str
    tolerance_pct: float | None = None
    place: str = ""


@dataclass(frozen=True, slots=True)
class Scenario:
    """A scripted run. Without `duration_s` or `commands`, it continues until it is stopped."""

    name: str = ""
    description: str = ""
    source: str = "engine"
    deck: Path | None = None
    settings: Sequence[TypedSetting] = ()
    seed: int = 0
    interval_s: float | None = None  # left to `sampling.interval_for`
    duration_s: float | None = None
    commands: int | None = None
    steps: Sequence[Step] = ()
    expectations: Sequence[Expectation] = ()
    program: Path | None = None  # a Python file, which runs in place of the built-in users
    compared: Sequence[Compared] = ()
    skip: str = ""  # why `nucmon test` leaves it out of a folder


def parse_interval(text: str) -> float:
    seconds = parse_duration(text)
    if not MIN_INTERVAL_S <= seconds <= MAX_INTERVAL_S:
        raise InputError(f"{quoted(text)} is out of range; an interval is 50ms to 1h")
    return seconds


def parse_run_length(text: str) -> float:
    seconds = parse_duration(text)
    if seconds <= 0:
        raise InputError("a run must last longer than 0s; leave this out to run until stopped")
    return seconds


def parse_tolerance(text: str) -> float:
    """Reads `10%` or `10`. A bare fraction is refused, as it could mean either 0.1% or 10%."""
    match = re.fullmatch(rf"({DECIMAL})\s*(%?)", text.strip())
    if not match or (0 < float(match[1]) < 1 and not match[2]):
        raise InputError(f"{quoted(text)} is not a percentage; write it like 10% or 0.5%")
    return float(match[1])


Setting = TypedSetting  # the released name
