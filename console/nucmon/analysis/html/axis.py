"""Chooses and labels the value axis of a chart."""

import math
import re

from nucmon.formats.text import format_amount, format_compact

_MOST_HEADROOM = 4
_FULL_AXIS_PCT = 60
_IDLE_ZEROS = re.compile(r"\.0+(?!\d)|(?<=\.\d)0(?!\d)")


def round_up(value: float) -> float:
    """Rounds up to a number whose quarters make round labels for an axis."""
    if value <= 0:
        return 1.0
    scale = 10.0 ** math.floor(math.log10(value))
    return scale * next(
        each for each in (1, 1.2, 1.6, 2, 2.4, 3.2, 4, 6, 8, 10) if each * scale >= value * 0.999
    )


def top(needed: float, reach: float, unit: str) -> float:
    """The end of an axis that shows all values up to `needed`, and their ranges up to `reach`.

    A worst case that runs away would press the values flat, so it may be cut off.
    """
    value = max(needed, min(reach, _MOST_HEADROOM * needed))
    if unit == "percent" and _FULL_AXIS_PCT < value <= 100:
        return 100
    scale = 1024 ** int(math.log(value, 1024)) if unit == "bytes" and value > 1 else 1
    return float(scale * round_up(value / scale))


def ticks(highest: float, unit: str) -> list[tuple[float, str]]:
    """Returns five values from 0 to `highest`, each with its label."""
    values = (highest * quarter / 4 for quarter in range(5))
    return [(value, _label(value, unit)) for value in values]


def _label(value: float, unit: str) -> str:
    if unit == "percent":
        return f"{value:g}%"
    text = (
        format_amount(value, unit) if unit in ("microseconds", "bytes") else format_compact(value)
    )
    return _IDLE_ZEROS.sub("", text)
