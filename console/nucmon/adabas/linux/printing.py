"""What all of Linux Adabas's programs print in the same way: messages and dates."""

import os
import re
from datetime import datetime
from typing import BinaryIO, NamedTuple

from nucmon.adabas.linux.catalog import is_secret

DATE = r"\b\d\d?-[a-z]{3}-\d{4} +\d\d:\d\d:\d\d"

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DATE = re.compile(DATE, re.IGNORECASE | re.ASCII)
# A pasted copy may have lost the percent sign.
_MESSAGE = re.compile(r"(ada[a-z]{3})-([iwef])-(\w{1,20}), *([^\x1b]*)", re.IGNORECASE | re.ASCII)
_TAIL_BYTES = 64


class Message(NamedTuple):
    """A line such as `%ADANUC-I-DBSTART, text`. All but the text is in upper case."""

    program: str
    severity: str  # I, W, E or F
    id: str
    text: str


def message_in(line: str) -> Message | None:
    if match := _MESSAGE.search(line):
        return Message(match[1].upper(), match[2].upper(), match[3].upper(), match[4].strip())
    return None


def date_in(text: str) -> datetime | None:
    """The first valid date such as `4-MAR-2024 05:02:11`. Months are English in every locale."""
    if not (match := _DATE.search(text)):
        return None
    day, month, year, hour, minute, second = re.split("[-: ]+", match[0].lower())
    try:
        number = _MONTHS.index(month) + 1
        return datetime(int(year), number, int(day), int(hour), int(minute), int(second))
    except ValueError:
        return None


def without_secret(line: str) -> str:
    """The line as it may be shown and stored."""
    return "(a line about a password)" if is_secret(line) else line


def ends_with_line_end(file: BinaryIO) -> bool:
    """Whether the file's last line is known to be whole. If not, its last number may be cut."""
    file.seek(max(file.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
    return file.read().rstrip(b"\x00\x1a").endswith((b"\n", b"\r"))
