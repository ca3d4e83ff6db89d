"""Reads the numbers and time ranges of an expression, with their units."""

import re
from typing import NamedTuple

from nucmon.errors import InputError
from nucmon.formats.quantities import parse_duration

MICROSECOND_NS, SECOND_NS = 10**3, 10**9

_SIZES = {
    prefix + ending: 1024**power
    for power, prefix in enumerate("kmgt", 1)
    for ending in ("", "b", "ib")
}
_FACTORS = {"": 1, "%": 1, **_SIZES}
_TIMES_NS = {"ns": 1, "us": 10**3, "µs": 10**3, "ms": 10**6, "s": SECOND_NS}
_TIMES_NS |= {"min": 60 * SECOND_NS, "h": 3600 * SECOND_NS}
_TIME_NAME = re.compile(r".*(?<!_per)_(ns|us|ms|s)")


class Number(NamedTuple):
    amount: float  # a size in bytes, or a time in nanoseconds
    is_time: bool


def parse_number(text: str) -> Number:
    """Reads a NUMBER of the grammar, such as 1_500, 64M or 20ms."""
    digits = re.sub(r"(?i) *[a-zµ%]+$", "", text)
    amount, suffix = float(digits.replace("_", "")), text[len(digits) :].strip()
    if unit_ns := _TIMES_NS.get(suffix.lower()):
        return Number(round(amount * unit_ns, 3), is_time=True)
    factor = _FACTORS.get(suffix.lower())
    if factor is None or suffix == "m":  # a small m could mean minutes as well as megabytes
        raise InputError(
            f"write '{text}' as a plain number, in the unit that ends the figure's name. "
            "A size can end in K, M, G or T, and a time in ns, us, ms, s, min or h."
        )
    return Number(amount * factor, is_time=False)


def time_unit_ns(name: str) -> int | None:
    """Returns the nanoseconds in the unit of time that ends a name, if one does."""
    if name == "t":
        return SECOND_NS
    timed = _TIME_NAME.fullmatch(name)
    return _TIMES_NS[timed[1]] if timed else None


def parse_time_range(text: str) -> tuple[float | None, float | None]:
    start, dots, end = text.partition("..")
    if not dots:
        raise InputError("write a time range as [10s..20s], [10s..] or [..20s]")
    start_s, end_s = (parse_duration(t.strip()) if t.strip() else None for t in (start, end))
    if end_s is not None and end_s <= (start_s or 0):
        raise InputError(f"the time range [{text}] must end after it starts")
    return start_s, end_s
