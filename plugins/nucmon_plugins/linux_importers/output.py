"""What the output of adamon and adaopr has in common: its lines, its heading and its cut ends."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from itertools import chain, islice, pairwise
from typing import Any, NamedTuple

from nucmon.adabas.linux import description
from nucmon.adabas.linux.printing import date_in, ends_with_line_end, without_secret
from nucmon.importing.importer import Line, Listing
from nucmon.importing.reading import plain
from nucmon.source import Description
from nucmon.source.look import Cell, Look, Page, RowList, View

Tables = dict[str, list[dict[str, Any]]]

CUT = "?"
"""Stands in a line for its last word, if that is a number that may have lost digits."""

MOST_NOTES = 500
"""The most skipped lines, and the most warnings, that are kept of one report."""

OPENING_LINES = 200

_SCREEN_COLUMNS = (80, 132)
_LAST_HEADINGS = (" size", " per sec")
_LAST_NUMBER = re.compile(r"[\d,.']*\d[\d,.']*(?: ?[kmgt]b?)?$", re.IGNORECASE)
_BLANK_OR_RULE = re.compile(r"[-=+ ]*")
_DATABASE = re.compile(r"database (\d{1,5})\b")
_STARTUP = "startup at"
_HEADLINE = ("etr", "transactions_per_s", "hit_rate_pct", "ios_per_s", "users", "elapsed_s")
# The standard screen shows reads and writes, which adamon does not tell apart.
_IOS = (Cell("container", "Container", 10), Cell("ios", "I/Os/s"))
_DISK = Page("Disk", "I/O for each container.", (View((RowList("Containers", "disks", _IOS),)),))


class Printed(NamedTuple):
    line: Line
    texts: tuple[str, ...]  # in lower case: with column 1, and without if it may be a control
    doubt: str  # why its last number became CUT, if it did

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        return next(filter(None, map(pattern.fullmatch, self.texts)), None)


@dataclass(slots=True)
class Notes:
    """What was and was not understood in some lines."""

    first_line: int
    last_line: int
    parts: dict[str, None] = field(default_factory=dict)
    skipped: list[Line] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def add(self, printed: Printed, part: str | None) -> None:
        """Note a line as a part of the report, or as skipped if it is of no part."""
        number = printed.line.number
        if printed.doubt:
            self.warn(number, f"its last number is not trusted, because {printed.doubt}")
        if part:
            self.parts[part], self.last_line = None, number
        elif len(self.skipped) < MOST_NOTES:
            self.skipped.append(Line(number, without_secret(printed.line.text)))

    def warn(self, line: int, text: str) -> None:
        if len(self.warnings) < MOST_NOTES:
            self.warnings.append(f"line {line}: {text}")

    def take(self, later: "Notes") -> None:
        self.last_line = max(self.last_line, later.last_line)
        self.parts |= later.parts
        self.skipped += later.skipped[: MOST_NOTES - len(self.skipped)]
        self.warnings += later.warnings[: MOST_NOTES - len(self.warnings)]


@dataclass(slots=True)
class Heading:
    """What a utility says about itself and the nucleus."""

    started: datetime | None = None
    ended: datetime | None = None
    dbid: int | None = None
    startup: datetime | None = None  # of the nucleus

    def read(self, text: str) -> bool:
        """Say whether the line is one of the two that name the database and the nucleus."""
        if database := _DATABASE.match(text):
            self.dbid = int(database[1])
            if _STARTUP in text:
                self.startup = date_in(text)
        return bool(database) or text.startswith("adanuc version ")

    def uptime_ms(self, at: datetime | None) -> int | None:
        return age_ms(self.startup, at)


def printed_lines(listing: Listing) -> Iterator[Printed]:
    """The lines that say something.

    A number is distrusted at the end of a file that has no last line end, and at the margin of a
    file whose widest lines are exactly as wide as a screen.
    """
    with listing.open() as file:
        whole = ends_with_line_end(file)
    lines = listing.lines()
    opening = list(islice(lines, OPENING_LINES))
    margin = _margin([line.text.rstrip().lower() for line in opening])
    end = Line(0, "")
    for line, following in pairwise(chain(opening, lines, [end])):
        text, doubt = line.text.rstrip(), ""
        if following is end and not whole:
            doubt = "the file ends within that line"
        elif len(text) == margin:
            doubt = f"it touches the margin of a screen, in column {margin}"
        if doubt and not date_in(text) and (cut := _LAST_NUMBER.search(text, len(text) - 24)):
            text = text[: cut.start()] + CUT
        else:
            doubt = ""
        readings = (text, text[1:]) if text.startswith(("0", "1", "+", "-")) else (text,)
        texts = tuple(plain(f" {each} ") for each in readings)
        if not _BLANK_OR_RULE.fullmatch(texts[-1]):
            yield Printed(line, texts, doubt)


def _margin(texts: list[str]) -> int | None:
    """A whole heading at the right edge shows that the numbers below it are whole as well."""
    widest = max(map(len, texts), default=0)
    fits = any(len(text) == widest and text.endswith(_LAST_HEADINGS) for text in texts)
    return widest if widest in _SCREEN_COLUMNS and not fits else None


def mentions(listing: Listing, *words: str) -> bool:
    return next(listing.lines_with(*words), None) is not None


def age_ms(then: datetime | None, now: datetime | None) -> int | None:
    return int((now - then).total_seconds() * 1000) if then and now and then <= now else None


def known(row: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in row.items() if value is not None}


def described(title: str, dbid: int | None, filled: Mapping[str, str]) -> Description:
    """`filled` names the columns of each table, separated by blanks."""
    tables = description.tables({table: names.split() for table, names in filled.items()})
    title += f" of database {dbid}" if dbid else ""
    offered = {figure.name for figure in tables[0].figures}
    headline = tuple(name for name in _HEADLINE if name in offered)
    look = Look(headline, (_DISK,) if "disks" in filled else (), standard_screens=True)
    return Description(description.NAME, title, False, tables, description.parameters(), (), look)
