"""What an importer plugin is given, and what it gives back.

An entry point in the `nucmon.importers` group names an `Importer`. `nucmon import` offers the file
to each, or with `--format NAME` to that one alone.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import BinaryIO, Literal, NamedTuple, Protocol

from nucmon.metrics.schema import Sample
from nucmon.settings.parameter import Value
from nucmon.source import Change, Description, Event

IMPORTERS = "nucmon.importers"


class Line(NamedTuple):
    number: int  # from 1
    text: str  # without its end


class Listing(Protocol):
    """A file, whatever its encoding and line ends. It is streamed, and can be read again.

    A file that is not text has no lines.
    """

    def lines(self) -> Iterator[Line]: ...

    def passages(self, *words: str, most_lines: int) -> Iterator[Sequence[Line]]:
        """Yield runs of lines, each starting at a line that has one of the words in any case.

        A run ends before the next such line, or after `most_lines`. This skips the rest of a long
        job log many times faster than `lines` could.
        """

    def lines_with(self, *words: str) -> Iterator[Line]:
        """Yield every line that has one of the words in any case. It is as fast as `passages`."""

    def open(self) -> BinaryIO:
        """Open the file's raw bytes, for a binary format. The caller closes what it opens."""


@dataclass(frozen=True, slots=True)
class Imported:
    """One report in a file, which becomes one run. A value that it lacks is left out, never 0.

    Counters in `samples` are totals since `started`, and times are seconds since then. A summary
    has one sample. Where a report shows how things stood at its start, its first sample is at time
    0, with any counters at 0. A display of one moment has a single sample at time
    0, and so no rates. A report that gives only settings has no sample.

    A long report gives a generator in place of a list. That is read after all the file's reports
    have been found, so it must open the listing for itself. While it runs it may add to the lists
    of warnings, events and changes. If it raises InputError, the samples before that are kept.

    A history knows a report by `dbid`, `nucleus` and `started`.
    """

    description: Description  # its name selects the advice rules
    samples: Iterable[Sample]
    first_line: int
    last_line: int
    started: datetime | None = None  # without a zone, it is taken as local time
    settings: Mapping[str, Value] = field(default_factory=dict)  # those that the report shows
    read: Sequence[str] = ()  # the parts that were understood, such as "I/O by container"
    skipped: Sequence[Line] = ()  # the lines within it that were not understood
    warnings: Sequence[str] = ()  # such as "line 16: the total is 5, but its rows add up to 4"
    dbid: int | None = None
    nucleus: int | None = None  # the NUCID of a cluster's member
    events: Sequence[Event] = ()  # messages for the Log, in order of time
    changes: Sequence[Change] = ()  # of the settings, after the start
    unit: Literal["line", "record"] = "line"  # what `first_line`, `last_line` and `skipped` count


Importer = Callable[[Listing], Iterable[Imported]]
"""Yields each report that it recognises, and nothing for a file of another kind.

For a file of its own kind that it cannot use at all, it raises InputError with the line.
"""
