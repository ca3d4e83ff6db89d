"""Reads a report by matching its lines, and keeps track of which lines were understood."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import accumulate, pairwise

from nucmon.importing.importer import Line

NUMBER = r"(\d{1,15}|\d{1,3}(?:[,.']\d{3}){1,4})"
CLOCK = r"(\d{1,6}):([0-5]\d):([0-5]\d)"

_LONGEST_LINE = 255
# A line may begin with a printer's control character, and with a job log's time and job number.
_MARGIN = re.compile(
    r"(?:[01+-](?=\s*(?:[^\d\s,.]|$)|\s+\d+\s+[^\d\s]*\d|\s+[\d,]+\s+[a-z]))?"
    r"(?:\s*\d\d\.\d\d\.\d\d\s+(?:job|stc)\d+\s+\+?)?"
)
_COLOUR = re.compile("\x1b\\[[0-9;]*m")
_BLANK_OR_RULE = re.compile(r"[-= ]*")

Handler = Callable[..., str | None]
"""Takes a pattern's groups. Returns the line's part of the report, or None to skip the line."""


def plain(text: str) -> str:
    """A line in lower case, without its margin, and with single blanks."""
    return _plain(text[:_LONGEST_LINE])


@lru_cache(maxsize=2048)  # several importers look at each line, and headings recur in each report
def _plain(text: str) -> str:
    text = _COLOUR.sub("", text).lower()
    margin = _MARGIN.match(text)
    return " ".join(text[margin.end() if margin else 0 :].split())


def number(text: str) -> int:
    return int(text if text.isdecimal() else re.sub(r"\D", "", text))


def seconds(hours: str, minutes: str, rest: str) -> int:
    return int(hours) * 3600 + int(minutes) * 60 + int(rest)


@lru_cache(maxsize=64)
def _alternatives(*patterns: str) -> tuple[re.Pattern[str], list[slice]]:
    """One pattern for all, and where each one's groups are among its groups.

    Each pattern is itself a group, whose number is the start of its slice.
    """
    ends = accumulate((re.compile(pattern).groups + 1 for pattern in patterns), initial=0)
    groups = [slice(start + 1, end) for start, end in pairwise(ends)]
    return re.compile("|".join(f"({pattern})" for pattern in patterns) or "(?!)"), groups


class Reader:
    """The base of a text importer. A subclass supplies line patterns, and a handler for each."""

    def __init__(self, first_line: int) -> None:
        self.first_line = self.last_line = self.at = first_line
        self.counts: dict[str, int] = {}
        self.parts: dict[str, None] = {}
        self.skipped: list[Line] = []
        self.warnings: list[str] = []
        self.ended = False

    def read(self, lines: Iterable[Line], patterns: Sequence[tuple[str, Handler]]) -> None:
        any_pattern, groups = _alternatives(*(pattern for pattern, _ in patterns))
        handlers = {own.start: (own, each[1]) for own, each in zip(groups, patterns, strict=True)}
        for line in lines:
            self.at, text = line.number, plain(line.text)
            if _BLANK_OR_RULE.fullmatch(text):
                continue
            part = None
            if not self.ended and (match := any_pattern.fullmatch(text)):
                own, handler = handlers[match.lastindex or 0]
                part = handler(*match.groups()[own])
            if part is None:
                self.skipped.append(line)
            else:
                self.parts[part], self.last_line = None, line.number

    def keep(self, name: str, value: int, part: str) -> str | None:
        """Store a count unless it is already known, as a later section may reuse its label."""
        if name in self.counts:
            return None
        self.counts[name] = value
        return part

    def warn(self, text: str, line: int | None = None) -> None:
        self.warnings.append(f"line {line or self.at}: {text}")

    def check_total(self, what: str, total: int, parts: Iterable[int]) -> None:
        if total != (added := sum(parts)):
            self.warn(f"the total of {what} is {total:,}, but its rows add up to {added:,}")
