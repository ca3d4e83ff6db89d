"""The classes with which a source declares its own screens, header figures and alerts.

They are plain data and are stored in the recording, so a replay needs no plugin and runs none of
its code.
"""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Cell:
    """A column of a list. Text and gauges are shown as they are, and counters as rates a second.

    A counter of microseconds is shown as a share of the interval.
    """

    column: str
    title: str
    width: int = 0  # the minimum width; 0 is enough for a number
    grow: int = 0  # extra width to use if there is room; a percentage fills it with a bar
    rank: int = 0  # the highest ranks are left out first when the screen is narrow
    over: str = ""  # a column to divide by instead of the time, for a mean or a ratio
    total: bool = False  # show the counter's growth since the statistics were restarted


@dataclass(frozen=True, slots=True)
class RowList:
    """A list of a table's rows. If no cells are given, every column is shown."""

    title: str
    table: str
    cells: tuple[Cell, ...] = ()
    order: str = ""  # the title of the cell that the list is sorted by at first, largest on top
    then: str = ""  # the title of the cell that breaks ties
    empty: str = "None"  # the text to show when there are no rows


@dataclass(frozen=True, slots=True)
class Group:
    """The names of figures that are shown together under one title."""

    title: str
    figures: tuple[str, ...]
    same_scale: bool = False  # draw their charts to one scale, so that they can be compared


@dataclass(frozen=True, slots=True)
class View:
    """The panels that a screen shows together. A small terminal shows them one at a time."""

    listings: tuple[RowList, ...] = ()
    charts: tuple[Group, ...] = ()
    readings: tuple[Group, ...] = ()


@dataclass(frozen=True, slots=True)
class Page:
    """One of the source's own screens."""

    name: str  # one word, which is also the command that shows it
    help: str
    views: tuple[View, ...]
    commands: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Alert:
    """An alert for every run of the source. Its fields are those of the configuration file."""

    name: str
    text: str
    value: str
    trigger: float
    reset: float
    for_s: float = 0.0
    level: str = "warning"


@dataclass(frozen=True, slots=True)
class Look:
    """A source's own header figures, screens and alerts, which replace the standard ones.

    With `standard_screens`, the source also gets each standard screen for which it offers the
    tables. Its own pages follow them, and a page replaces the standard screen of the same name.
    """

    headline: tuple[str, ...]  # up to six figures
    pages: tuple[Page, ...]
    alerts: tuple[Alert, ...] = ()
    standard_screens: bool = False
