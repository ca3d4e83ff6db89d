"""The speed of virtual time, compared with the wall clock."""

import math
from dataclasses import dataclass

from nucmon.errors import InputError
from nucmon.formats.text import format_number, quoted
from nucmon.source.virtual import PACE, PACING, PAUSE, RESUME

__all__ = ["PACE", "PACING", "PAUSE", "RESUME", "Pace", "parse_factor"]

SLOWEST, FASTEST = 0.01, 10_000


@dataclass(frozen=True, slots=True)
class Pace:
    """A factor is the number of virtual seconds that pass in one real second."""

    factor: float | None = 1.0  # None is flat out
    paused: bool = False
    reached: float | None = None  # the recent speed, if flat out or slower than `factor`

    @property
    def behind(self) -> bool:
        return not self.paused and self.factor is not None and self.reached is not None

    def __str__(self) -> str:
        """Format it for the header, as `paused`, `10x`, `3.20x of 10x` or `max 85.0x`."""
        reached = "" if self.reached is None else f"{format_number(self.reached)}x"
        if self.paused:
            return "paused"
        if self.factor is None:
            return f"max {reached}".rstrip()
        return f"{reached} of {self.factor:g}x" if reached else f"{self.factor:g}x"


def parse_factor(text: str) -> float | None:
    """Parse a factor such as `10` or `0.5x`. `MAX` gives None."""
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
