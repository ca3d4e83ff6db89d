"""What an importer plugin is given, and what it gives back.

An entry point in the `nucmon.importers` group names an `Importer`. `nucmon import` offers the file
to each, or with `--format NAME` to that one alone.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple, Protocol

from nucmon.metrics.schema import Sample
from nucmon.settings.parameter import Value
from nucmon.source import Description

IMPORTERS = "nucmon.importers"


class Line(NamedTuple):
    number: int  # from 1
    text: str  # without its end


class Listing(Protocol):
    """A text file, whatever its encoding and line ends. It is streamed, and can be read again."""

    def lines(self) -> Iterator[Line]: ...

    def passages(self, *words: str, most_lines: int) -> Iterator[Sequence[Line]]:
        """Yield runs of lines, each starting at a line that has one of the words in any case.

        A run ends before the next such line, or after `most_lines`. This skips the rest of a long
        job log many times faster than `lines` could.
        """


@dataclass(frozen=True, slots=True)
class Imported:
    """One report in a file, which becomes one run. A value that it lacks is left out, never 0."""

    description: Description  # its name selects the advice rules
    samples: Sequence[Sample]  # totals since the start, at times above 0; a summary has one
    first_line: int
    last_line: int
    started: datetime | None = None  # without a zone, it is taken as local time
    settings: Mapping[str, Value] = field(default_factory=dict)  # those that the report shows
    read: Sequence[str] = ()  # the parts that were understood, such as "I/O by container"
    skipped: Sequence[Line] = ()  # the lines within it that were not understood
    warnings: Sequence[str] = ()  # such as "line 16: the total is 5, but its rows add up to 4"


Importer = Callable[[Listing], Iterable[Imported]]
"""Yields each report that it recognises, and nothing for a file of another kind.

For a file of its own kind that it cannot use at all, it raises InputError with the line.
"""
