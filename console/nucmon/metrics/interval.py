"""What happened between two samples: the one place where counters become amounts."""

from collections.abc import Iterable, Sequence

from nucmon.metrics.schema import Kind, OwnFigure, Row, Sample, Table


class Interval:
    """The stretch between two samples. Tables are worked out when first asked for."""

    def __init__(self, tables: Iterable[Table], before: Sample, after: Sample) -> None:
        self.before = before
        self.after = after
        self.seconds = after.t - before.t
        self._tables = {table.name: table for table in tables}
        self._rows: dict[str, Sequence[Row]] = {}

    def rows(self, table: str) -> Sequence[Row]:
        """The later sample's rows, with each counter replaced by its growth.

        A counter that ran backwards gives None. Delta columns are passed through, so they cover
        the interval only when the two samples are neighbours.
        """
        if table not in self._rows:
            self._rows[table] = self._subtract(table) if table in self._tables else ()
        return self._rows[table]

    @property
    def system(self) -> Row:
        """The row of totals."""
        return next(iter(self.rows("system")), {})

    @property
    def own_figures(self) -> Sequence[OwnFigure]:
        """Those that the source declares."""
        return self._tables["system"].figures if "system" in self._tables else ()

    def rate(self, amount: float | None) -> float | None:
        """An amount per second of this interval."""
        return None if amount is None or self.seconds <= 0 else amount / self.seconds

    def _subtract(self, name: str) -> Sequence[Row]:
        table = self._tables[name]
        keys, counters = table.names(Kind.KEY), table.names(Kind.COUNTER)
        rows = self.after.tables.get(name, ())
        if not counters:
            return rows
        earlier = {tuple(row[key] for key in keys): row for row in self.before.tables.get(name, ())}
        new = dict.fromkeys(counters, 0)
        grown = []
        for row in rows:
            old = earlier.get(tuple(row[key] for key in keys), new)
            grown.append({**row, **{c: _growth(old.get(c), row.get(c)) for c in counters}})
        return grown


def _growth(old: int | None, new: int | None) -> int | None:
    return None if old is None or new is None or new < old else new - old
