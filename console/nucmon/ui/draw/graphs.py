"""Draws numbers with block characters, as bars, sparklines and area charts."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate

from nucmon.ui.draw.lines import Chunk, Line

_EIGHTHS = " ▁▂▃▄▅▆▇█"
ZERO = "_"
"""Stands for a value at or near zero, so that only an unknown value leaves a gap."""


def bar(pct: float | None, width: int, ink: str, peak_pct: float | None = None) -> Line:
    """A gauge from 0 to 100%, with a tick at its high-water mark."""
    if pct is None or width <= 0:
        return [Chunk(" " * width)]
    filled = min(max(round(width * pct / 100), int(pct >= 0.5)), width)
    rest = width - filled
    tick = -1 if not peak_pct else min(math.ceil(width * peak_pct / 100), width) - filled - 1
    if tick < 0:
        return [Chunk("■" * filled, ink), Chunk("·" * rest, "faint")]
    return [
        Chunk("■" * filled, ink),
        Chunk("·" * tick, "faint"),
        Chunk("|", "dim"),
        Chunk("·" * (rest - tick - 1), "faint"),
    ]


def area(values: Sequence[float | None], height: int, top: float) -> list[str]:
    """Draws one column for each value, and returns the rows from top to bottom."""
    scale = height * 8 / top if top > 0 else 0
    # Any value of at least 1% of the scale is visible, even in a low chart.
    levels = [v if v is None else max(round(v * scale), int(v >= top / 100)) for v in values]
    columns = [_area_column(level, height) for level in levels]
    return ["".join(row) for row in zip(*columns, strict=True)] or [""] * max(height, 1)


@lru_cache(1024)
def _area_column(eighths: int | None, height: int) -> str:
    """Returns one column of an area chart, from top to bottom."""
    floor = " " if eighths is None else _EIGHTHS[min(eighths, 8)] if eighths > 0 else ZERO
    upper = (min(max((eighths or 0) - 8 * row, 0), 8) for row in range(height - 1, 0, -1))
    return "".join(_EIGHTHS[level] for level in upper) + floor


def stacked_column(values: Sequence[float], height: int, top: float) -> list[int]:
    """Stacks the values. Returns, from the bottom up, the one at the middle of each filled cell."""
    edges = list(accumulate(value * height / top for value in values))
    return [bisect_left(edges, y + 0.5) for y in range(min(int(edges[-1] + 0.5), height))]


def ceiling(values: Sequence[float | None], unit: str) -> float:
    """Returns a round number at or above every value, so that a chart's scale seldom changes."""
    if unit == "percent":
        return 100
    highest = max((value for value in values if value is not None), default=0)
    if highest <= 0:
        return 1
    suffix = 1024.0 ** math.floor(math.log(highest, 1024)) if unit == "bytes" else 1
    power = suffix * 10.0 ** math.floor(math.log10(highest / suffix))
    return next(s * power for s in (1, 1.5, 2, 3, 4, 5, 6, 8, 10, 20) if s * power >= highest)
