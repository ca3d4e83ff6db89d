"""How numbers, sizes and times are written for people, and how outside text is made safe."""

import math
import re

UNKNOWN = "-"
"""Shown in place of a value that was not measured, which must never appear as 0."""

# C0 and C1 controls, line and paragraph separators, bidirectional overrides, lone surrogates.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


class AtLeast(float):
    """A lower bound that stands in for a measurement. It is written with `>` before it."""

    __slots__ = ()


def clean(text: str) -> str:
    """The text with a blank for each character that could steer a terminal or break a line."""
    return text if text.isprintable() else _UNSAFE.sub(" ", text)


def format_number(value: float | None) -> str:
    """1,140,272 or 26.8 or 0.05: no decimals from 100 up, and about three digits below that."""
    if value is None or not math.isfinite(value):
        return UNKNOWN
    if isinstance(value, AtLeast):
        return f">{value:,.0f}"
    if isinstance(value, int) or value == 0 or abs(value) >= 99.95:
        return f"{value:,.0f}"
    if abs(value) < 0.005:
        return f"{value:.1g}"  # so that a rare event is not shown as 0.00
    return f"{value:.1f}" if abs(value) >= 9.995 else f"{value:.2f}"


def format_compact(value: float | None) -> str:
    """1.14M or 54.3k or 812: at most five characters and a sign, for narrow columns."""
    if value is None or not math.isfinite(value):
        return UNKNOWN
    if isinstance(value, AtLeast):
        whole = int(value)  # cut to three digits, as rounding up would claim too much
        return ">" + format_compact(whole - whole % 10 ** max(len(str(whole)) - 3, 0))
    return _scaled(value, 1000, ("", "k", "M", "G", "T", "P"))


def format_size(size_bytes: float | None) -> str:
    """512B or 64.0M, in powers of 1024 as ADARUN counts them."""
    if size_bytes is None or not math.isfinite(size_bytes):
        return UNKNOWN
    return _scaled(round(size_bytes), 1024, ("B", "K", "M", "G", "T", "P"))


def format_percent(percent: float | None) -> str:
    """12.5%"""
    if percent is None or not math.isfinite(percent):
        return UNKNOWN
    return f"{'>' if isinstance(percent, AtLeast) else ''}{percent:.1f}%"


def format_change(percent: float | None) -> str:
    """+12.5% or -3.0% or +1,250%"""
    if percent is None or not math.isfinite(percent):
        return UNKNOWN
    return f"{percent:+,.0f}%" if abs(percent) >= 1000 else f"{percent:+z.1f}%"


def format_latency(time_us: float | None) -> str:
    """850ns or 12.5us or 3.20ms or 1.50s"""
    if time_us is None or not math.isfinite(time_us):
        return UNKNOWN
    return _scaled(round(time_us * 1000), 1000, ("ns", "us", "ms", "s")) if time_us else "0"


def format_duration(seconds: float | None) -> str:
    """250ms or 12.5s or 3m20s or 2h05m or 3d04h"""
    if seconds is None or not math.isfinite(seconds):
        return UNKNOWN
    if 0 < seconds < 0.9995:
        return f"{seconds * 1000:.0f}ms"
    if seconds < 59.95:
        return f"{seconds:.1f}".removesuffix(".0") + "s"
    minutes, rest = divmod(round(seconds), 60)
    if minutes < 60:
        return f"{minutes}m{rest:02}s"
    hours, minutes = divmod(minutes, 60)
    return f"{hours}h{minutes:02}m" if hours < 24 else f"{hours // 24}d{hours % 24:02}h"


def format_clock(seconds: float | None) -> str:
    """00:03:20, the time into a run. Hours go on past 24."""
    if seconds is None or not math.isfinite(seconds):
        return UNKNOWN
    minutes, rest = divmod(int(max(seconds, 0)), 60)
    return f"{minutes // 60:02}:{minutes % 60:02}:{rest:02}"


def format_amount(value: float | None, unit: str) -> str:
    """A value in the unit that its figure or column declares."""
    if value is None:
        return UNKNOWN
    match unit:
        case "id":
            return str(value)
        case "percent":
            return format_percent(value)
        case "bytes":
            return format_size(value)
        case "nanoseconds":
            return format_latency(value / 1000)
        case "microseconds":
            return format_latency(value)
        case "milliseconds":
            return format_duration(value / 1000)
        case "seconds":
            return format_duration(value)
    return format_number(value)


def _scaled(value: float, step: int, suffixes: tuple[str, ...]) -> str:
    for suffix in suffixes[:-1]:
        if abs(value) < 999.5:
            return format_number(value) + suffix
        value /= step
    return format_number(value) + suffixes[-1]


def quoted(text: str) -> str:
    """Quote a user's text for a message. It is shortened, and control characters are escaped."""
    return repr(text if len(text) <= 40 else f"{text[:37]}...")


def listed(words: tuple[str, ...] | list[str], conjunction: str = "and") -> str:
    """Join words as in `A, B and C`."""
    return f" {conjunction} ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))
