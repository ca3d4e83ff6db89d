"""Settings' values as PostgreSQL writes them, such as 64MB or 5min."""

import re
from decimal import Decimal

_MEMORY = {"TB": 1 << 40, "GB": 1 << 30, "MB": 1 << 20, "kB": 1 << 10, "B": 1}
_TIME_US = {
    "d": 86400 * 10**6,
    "h": 3600 * 10**6,
    "min": 60 * 10**6,
    "s": 10**6,
    "ms": 1000,
    "us": 1,
}
_NUMBER = re.compile(
    r"([+-]?(?:[0-9]{1,30}\.?[0-9]{0,30}|\.[0-9]{1,30})(?:e[+-]?[0-9]{1,3})?)\s*([a-z]*)"
)


def amount(text: str, unit: str | None) -> Decimal | None:
    """Converts text to a number in the setting's own unit, or to None if it is not valid.

    A bare number is already in that unit. PostgreSQL needs `64MB` exactly, but here `64mb` and
    `64M` mean the same.
    """
    if not (match := _NUMBER.fullmatch(text.strip().lower())):
        return None
    number, suffix = Decimal(match[1]), match[2]
    if not suffix:
        return number
    scale, size = _scale(unit)
    spellings = {name.lower(): factor for name, factor in scale.items()}
    short = {"m": "min"} if scale is _TIME_US else {letter: f"{letter}b" for letter in "kmgt"}
    factor = spellings.get(short.get(suffix, suffix))
    return None if factor is None else number * factor / size


def written(number: Decimal, unit: str | None) -> str:
    """Writes a number in the largest unit that keeps it exact, as SHOW does."""
    scale, size = _scale(unit)
    for name, factor in scale.items() if number > 0 else ():
        if (count := number * size / factor) == count.to_integral_value():
            return f"{count:.0f}{name}"
    return f"{number.normalize():f}" if abs(number) < 10**15 else f"{number:g}"


def _scale(unit: str | None) -> tuple[dict[str, int], int]:
    """Returns the units of the same kind as `unit`, and its size in the smallest of them.

    The unit may be a multiple, such as `8kB`.
    """
    name = (unit or "").lstrip("0123456789")
    scale = _MEMORY if name in _MEMORY else _TIME_US if name in _TIME_US else {}
    return scale, int((unit or "").removesuffix(name) or 1) * scale.get(name, 1)
