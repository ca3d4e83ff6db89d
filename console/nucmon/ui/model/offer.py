"""Works out what a source can measure, so that the standard screens can leave out the rest."""

from nucmon.metrics.interval import Interval
from nucmon.metrics.schema import Sample, Table
from nucmon.metrics.tables import STANDARD
from nucmon.source import Description
from nucmon.ui.model.derived import screen_figures

_STANDARD_COLUMNS = {(table.name, column.name) for table in STANDARD for column in table.columns}


def has_standard_screens(description: Description) -> bool:
    return description.look is None or description.look.standard_screens


class Offer:
    """The tables, columns and figures that follow from a source's declarations."""

    def __init__(self, tables: tuple[Table, ...]) -> None:
        self.tables = {table.name: {column.name for column in table.columns} for table in tables}
        # A figure is offered if it has a value for an interval in which every column has one.
        full = Sample(1.0, {table.name: _full_rows(table) for table in tables})
        probe = screen_figures(Interval(tables, Sample(0.0, {}), full))
        self._names = {
            *(name for name, value in probe.items() if value is not None),
            *(figure.name for table in tables for figure in table.figures),
            *self.tables.get("system", ()),
        }

    def has(self, name: str) -> bool:
        """Says whether the source gives this figure, or this column of the table `system`."""
        return name in self._names

    def lacks_column(self, table: str, column: str) -> bool:
        """Says whether the source declares a standard table without this standard column."""
        declared = self.tables.get(table)
        return (
            declared is not None and column not in declared and (table, column) in _STANDARD_COLUMNS
        )


def _full_rows(table: Table) -> list[dict[str, int | str]]:
    """Text is the name of the command queue, because one figure looks for it among the pools.

    Another looks for a log among the disks.
    """
    row: dict[str, int | str] = {
        column.name: "NC" if column.unit == "text" else 1 for column in table.columns
    }
    return [row, {**row, "container": "WORK"}] if "container" in row else [row]
