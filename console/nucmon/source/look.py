"""How a source that is no engine of the Adabas kind wants to be shown.

It is all plain data, kept in the recording, so a replay needs no plugin and runs none of its code.
"""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Cell:
    """A column of a list. Text and gauges are shown as they are, and counters for each second.

    A counter of microseconds is shown as a share of the interval.
    """

    column: str
    title: str
    width: int = 0  # at the least; 0 suits a number
    grow: int = 0  # the room that it can use beyond that; a share fills it with a bar
    rank: int = 0  # the highest ranks are left out first when the screen is narrow
    over: str = ""  # a column to divide by instead of the time, for a mean or a ratio
    total: bool = False  # the counter's growth since the statistics were restarted


@dataclass(frozen=True, slots=True)
class RowList:
    """A table's rows. With no cells, every column is shown."""

    title: str
    table: str
    cells: tuple[Cell, ...] = ()
    order: str = ""  # the title of the cell to sort by at first, the largest on top
    then: str = ""  # and of the one that orders rows which are equal in that
    empty: str = "None"


@dataclass(frozen=True, slots=True)
class Group:
    """Figures that belong together, by name."""

    title: str
    figures: tuple[str, ...]
    same_scale: bool = False  # in a chart, for figures that are read against each other


@dataclass(frozen=True, slots=True)
class View:
    """What is in sight at one time. A small terminal shows its parts one after another."""

    listings: tuple[RowList, ...] = ()
    charts: tuple[Group, ...] = ()
    readings: tuple[Group, ...] = ()


@dataclass(frozen=True, slots=True)
class Page:
    """A screen."""

    name: str  # one word, which is also the command that shows it
    help: str
    views: tuple[View, ...]
    commands: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Alert:
    """An alert that every run of the source has, with the keys of the configuration file."""

    name: str
    text: str
    value: str
    trigger: float
    reset: float
    for_s: float = 0.0
    level: str = "warning"


@dataclass(frozen=True, slots=True)
class Look:
    """Stands in for the engine's header figures, screens and alerts."""

    headline: tuple[str, ...]  # up to six figures
    pages: tuple[Page, ...]
    alerts: tuple[Alert, ...] = ()
