"""The shape of a sample: tables of raw values, each column declared with its kind and unit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

Row = Mapping[str, Any]
"""Column name to int or str. A value that is None or absent is unknown, which is not 0."""


class Kind(StrEnum):
    """How a column behaves over time."""

    KEY = "key"  # identifies its row from one sample to the next
    COUNTER = "counter"  # a total since the source started
    DELTA = "delta"  # the amount since the previous sample
    GAUGE = "gauge"  # a number as it stands at the sample
    LABEL = "label"  # text as it stands at the sample


@dataclass(frozen=True, slots=True)
class Column:
    """One raw metric. Its unit is `text` for a string; every other unit is an integer."""

    name: str
    kind: Kind
    unit: str
    help: str


ELAPSED = "elapsed_s"


@dataclass(frozen=True, slots=True)
class OwnFigure:
    """A source's own figure: `scale` times one column of `system`, over another or over ELAPSED.

    With no `of`, it is the standard figure of that name, in the source's words.
    """

    name: str
    label: str
    unit: str
    help: str
    of: str = ""
    over: str = ""
    scale: float = 1.0
    better: str = ""  # higher or lower


@dataclass(frozen=True, slots=True)
class Table:
    """Rows of one sort. A table without key columns has one row, or rows that stand alone."""

    name: str
    help: str
    columns: tuple[Column, ...]
    figures: tuple[OwnFigure, ...] = ()  # of `system` alone

    def names(self, *kinds: Kind) -> tuple[str, ...]:
        """The names of the columns of these kinds, in declared order."""
        return tuple(column.name for column in self.columns if column.kind in kinds)


@dataclass(frozen=True, slots=True)
class Sample:
    """Everything a source counted, `t` seconds after it started."""

    t: float
    tables: Mapping[str, Sequence[Row]]
