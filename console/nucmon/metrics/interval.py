"""What happened between two samples: the one place where counters become amounts."""

from collections.abc import Iterable, Mapping, Sequence
from operator import itemgetter

from nucmon.metrics.schema import Kind, OwnFigure, Row, Sample, Table


class Interval:
    """The stretch between two samples. Tables are worked out when first asked for."""

    def __init__(
        self,
        tables: Iterable[Table],
        before: Sample,
        after: Sample,
        peaks: Mapping[str, float | None] | None = None,
    ) -> None:
        """`peaks` has the highest value of some figures at the samples between the two."""
        self.peaks = peaks or {}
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
        rows = self.rows("system")
        return rows[0] if rows else {}

    @property
    def own_figures(self) -> Sequence[OwnFigure]:
        """Those that the source declares."""
        return self._tables["system"].figures if "system" in self._tables else ()

    def rate(self, amount: float | None) -> float | None:
        """An amount per second of this interval."""
        return None if amount is None or self.seconds <= 0 else amount / self.seconds

    def _subtract(self, name: str) -> Sequence[Row]:
        table, rows = self._tables[name], self.after.tables.get(name, ())
        if not rows or not (counters := table.names(Kind.COUNTER)):
            return rows
        keys = table.names(Kind.KEY)
        key_of = itemgetter(*keys) if keys else _no_key
        earlier = {key_of(row): row for row in self.before.tables.get(name, ())}
        new = dict.fromkeys(counters, 0)
        return [_grown(earlier.get(key_of(row), new), row, counters) for row in rows]


def _no_key(_: Row) -> None:
    """The key that all rows share, in a table without key columns."""


def _grown(before: Row, after: Row, counters: Sequence[str]) -> Row:
    row = dict(after)
    for name in counters:
        old, new = before.get(name), row.get(name)
        row[name] = None if old is None or new is None or new < old else new - old
    return row
