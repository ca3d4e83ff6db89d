"""Short ways for a source to declare its columns and figures."""

from nucmon.metrics.catalog import FIGURES
from nucmon.metrics.schema import ELAPSED, Column, Kind, OwnFigure

_SUFFIX_UNITS = {"us": "microseconds", "ms": "milliseconds", "ns": "nanoseconds", "bytes": "bytes"}


def key(name: str, help: str, unit: str = "text") -> Column:
    return Column(name, Kind.KEY, unit, help)


def label(name: str, help: str) -> Column:
    return Column(name, Kind.LABEL, "text", help)


def counter(name: str, help: str) -> Column:
    return Column(name, Kind.COUNTER, _unit(name), help)


def delta(name: str, help: str) -> Column:
    return Column(name, Kind.DELTA, _unit(name), help)


def gauge(name: str, help: str, unit: str = "") -> Column:
    return Column(name, Kind.GAUGE, unit or _unit(name), help)


def rate(column: str, label: str, help: str, better: str = "") -> OwnFigure:
    """The figure `COLUMN_per_s`: a counter's growth for each second."""
    unit = "bytes" if _unit(column) == "bytes" else "per second"
    return OwnFigure(f"{column}_per_s", label, unit, help, column, ELAPSED, better=better)


def share(name: str, label: str, help: str, of: str, over: str, better: str = "") -> OwnFigure:
    """A percentage: of one column in another, or of a counter of microseconds in ELAPSED."""
    return OwnFigure(
        name, label, "percent", help, of, over, 1e-4 if over == ELAPSED else 100, better
    )


def reading(column: str, label: str, help: str, better: str = "") -> OwnFigure:
    """A gauge as it stands at the interval's end, under its own name."""
    unit = "number" if _unit(column) == "count" else _unit(column)
    return OwnFigure(column, label, unit, help, column, better=better)


def standard(name: str, label: str = "", help: str = "") -> OwnFigure:
    """A standard figure that the source's `system` can give, in other words if need be."""
    figure = FIGURES[name]
    better = figure.better or ""
    return OwnFigure(name, label or figure.label, figure.unit, help or figure.help, better=better)


def _unit(name: str) -> str:
    return _SUFFIX_UNITS.get(name.rpartition("_")[2], "count")
