"""How fast virtual time runs against the wall clock, and the commands that set that."""

import math
from dataclasses import dataclass

from nucmon.errors import InputError
from nucmon.formats.text import format_number, quoted
from nucmon.source.virtual import PACE, PACING, PAUSE, RESUME

__all__ = ["PACE", "PACING", "PAUSE", "RESUME", "Pace", "parse_factor"]

SLOWEST, FASTEST = 0.01, 10_000


@dataclass(frozen=True, slots=True)
class Pace:
    """Factors are virtual seconds for each second of the wall clock."""

    factor: float | None = 1.0  # None is flat out
    paused: bool = False
    reached: float | None = None  # lately; given only when flat out, or short of `factor`

    @property
    def behind(self) -> bool:
        return not self.paused and self.factor is not None and self.reached is not None

    def __str__(self) -> str:
        """For a header: `paused`, `10x`, `3.20x of 10x` or `max 85.0x`."""
        reached = "" if self.reached is None else f"{format_number(self.reached)}x"
        if self.paused:
            return "paused"
        if self.factor is None:
            return f"max {reached}".rstrip()
        return f"{reached} of {self.factor:g}x" if reached else f"{self.factor:g}x"


def parse_factor(text: str) -> float | None:
    """`10`, `0.5x` or `MAX`, which gives None."""
    if text.upper() == "MAX":
        return None
    try:
        factor = float(text.lower().removesuffix("x"))
    except ValueError:
        factor = math.nan
    if not SLOWEST <= factor <= FASTEST:
        raise InputError(
            f"PACE takes a factor from {SLOWEST} to {FASTEST}, or MAX, not {quoted(text)}"
        )
    return factor
