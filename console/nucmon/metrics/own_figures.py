"""The figures of one source: the standard ones, with those that it declares laid over them."""

from collections.abc import Iterable, Mapping
from typing import Any

from nucmon.metrics.catalog import FIGURES, Figure
from nucmon.metrics.schema import Table


def figures_of(tables: Iterable[Table]) -> Mapping[str, Figure]:
    """The declaration of each value that `figures` returns for these tables, in its order."""
    return {**FIGURES, **_declared(tables)}


def figures_shown(tables: Iterable[Table]) -> Mapping[str, Figure]:
    """Those for people to read. A source that declares any has no use for the engine's."""
    return _declared(tables) or FIGURES


def _declared(tables: Iterable[Table]) -> dict[str, Figure]:
    declared = {}
    for own in (own for table in tables if table.name == "system" for own in table.figures):
        better: Any = own.better or None
        declared[own.name] = Figure(own.name, own.label, own.unit, own.help, better)
    return declared
