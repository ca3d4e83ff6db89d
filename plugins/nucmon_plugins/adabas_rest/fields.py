"""Reads the fields of a JSON object, any of which may be absent or of the wrong type."""

import re
from datetime import datetime
from typing import Any

from nucmon.formats.text import clean

_LARGEST = 2**56  # leaves room to add many of them in a recording's 64 bits
_LONGEST_TEXT = 200
_FIRST_YEAR = 1971  # the server writes the year 1 or 1970 for a time that is not set


class BrokenReplyError(ValueError):
    """A reply is not of the shape that its request promises."""


class Fields:
    """A JSON object. A value that is absent or makes no sense reads as None."""

    __slots__ = ("values",)

    def __init__(self, values: object) -> None:
        self.values: dict[str, Any] = values if isinstance(values, dict) else {}

    def part(self, name: str) -> "Fields":
        return Fields(self.values.get(name))

    def entries(self, name: str) -> list["Fields"]:
        """The objects in a list. An absent list is empty, and a lone object is a list of one."""
        found = self.values.get(name)
        items = [] if found is None else found if isinstance(found, list) else [found]
        if not all(isinstance(item, dict) for item in items):
            raise BrokenReplyError(f"{name} is not a list of objects")
        return [Fields(item) for item in items]

    def number(self, *spellings: str) -> int | None:
        for name in spellings:
            if (number := whole_number(self.values.get(name))) is not None:
                return number
        return None

    def text(self, name: str) -> str | None:
        value = self.values.get(name)
        return clean(value[:_LONGEST_TEXT]).strip() if isinstance(value, str) else None

    def flag(self, name: str) -> bool | None:
        value = self.values.get(name)
        return value if isinstance(value, bool) else None

    def time(self, name: str) -> float | None:
        """An RFC 3339 time, as a Unix time. One with no zone could be hours out, so it is None."""
        try:
            time = datetime.fromisoformat(self.text(name) or "")
        except ValueError:
            return None
        return time.timestamp() if time.tzinfo and time.year >= _FIRST_YEAR else None


def whole_number(value: object) -> int | None:
    if isinstance(value, str) and re.fullmatch(r"\s*[0-9]{1,18}\s*", value, re.ASCII):
        value = int(value)
    if isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value < _LARGEST:
        return round(value)
    return None


def total(*amounts: int | None) -> int | None:
    """The sum of the known amounts, or None if there are none."""
    known = [amount for amount in amounts if amount is not None]
    return sum(known) if known else None
