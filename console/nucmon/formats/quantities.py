"""Parses sizes and durations as people type them, and formats them without rounding."""

import re
from decimal import Decimal

from nucmon.errors import InputError
from nucmon.formats.text import quoted

_FACTORS = {"T": 1 << 40, "G": 1 << 30, "M": 1 << 20, "K": 1 << 10}
_UNITS_S = {
    "d": Decimal(86400),
    "h": Decimal(3600),
    "min": Decimal(60),
    "ms": Decimal("0.001"),
    "us": Decimal("0.000001"),
    "m": Decimal(60),
    "sec": Decimal(1),
    "s": Decimal(1),
}
WHOLE = r"[1-9][0-9]{0,2}(?:[,_][0-9]{3}){1,6}|[0-9]{1,20}"
DECIMAL = r"[0-9]{1,20}(?:\.[0-9]{0,400})?|\.[0-9]{1,400}"
_SCALED = re.compile(rf"({WHOLE})\s*B?|({WHOLE}|{DECIMAL})\s*([KMGT])(?:I?B)?", re.IGNORECASE)
_SPAN = re.compile(rf"({DECIMAL})\s*({'|'.join(_UNITS_S)})\s*")
_CLOCK = re.compile(r"(?:([0-9]{1,6}):)?([0-9]{1,6}):([0-5][0-9](?:\.[0-9]{1,9})?)")


def parse_size(text: str) -> int:
    """Bytes from `80000`, `64M` or `1.5 GiB`. The suffixes are powers of 1024."""
    size = read_size(text.strip())
    if size is None:
        raise InputError(f"{quoted(text)} is not a size; write it like 80000, 500K, 64M or 2G")
    return size


def parse_duration(text: str) -> float:
    """Seconds from `700ms`, `10s`, `1h30m`, `1:30` or a bare number of seconds."""
    seconds = read_duration(text.strip())
    if seconds is None:
        raise InputError(f"{quoted(text)} is not a duration; write it like 700ms, 10s, 5m or 1h30m")
    return seconds


def exact_size(size_bytes: int) -> str:
    """A size with the largest suffix that loses nothing."""
    for suffix, factor in _FACTORS.items():
        if size_bytes and size_bytes % factor == 0:
            return f"{size_bytes // factor}{suffix}"
    return str(size_bytes)


def exact_duration(seconds: float) -> str:
    exact = Decimal(str(seconds))
    if not exact:
        return "0"
    if exact < 1:
        return f"{plain_number(exact * 1000)}ms"
    for unit in ("h", "m"):
        if seconds % float(_UNITS_S[unit]) == 0:
            return f"{plain_number(exact / _UNITS_S[unit])}{unit}"
    return f"{plain_number(exact)}s"


def read_size(text: str) -> int | None:
    """As `parse_size`, but returns None for text that is not a size."""
    if not text.isascii() or not (match := _SCALED.fullmatch(text)):
        return None
    whole, number, suffix = match.groups()
    digits = Decimal((whole or number).replace(",", ""))
    return int(digits * _FACTORS[suffix.upper()] if suffix else digits)


def read_duration(text: str) -> float | None:
    """As `parse_duration`, but returns None for text that is not a duration."""
    text = text.lower()
    if re.fullmatch(DECIMAL, text):
        return float(text)
    if clock := _CLOCK.fullmatch(text):
        hours, minutes, seconds = clock.groups()
        return float(int(hours or 0) * 3600 + int(minutes) * 60 + Decimal(seconds))
    total, at = Decimal(0), 0
    while span := _SPAN.match(text, at):
        total += Decimal(span[1]) * _UNITS_S[span[2]]
        at = span.end()
    return float(total) if text and at == len(text) else None


def plain_number(number: Decimal) -> str:
    return f"{number.normalize():f}"
