"""Reads the file of a sweep, for `nucmon report` and `nucmon sql`."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import duckdb

from nucmon.adabas.nucleus.catalog import PARAMETERS
from nucmon.experiments.axes import Axis
from nucmon.experiments.sweep.grid import GridPoint, Values
from nucmon.experiments.sweep.results import ADDED_COLUMNS, read_plan, read_runs, reading
from nucmon.experiments.trials.trial import Summary
from nucmon.recording import sandbox
from nucmon.recording.plain_query import query_views
from nucmon.recording.timeline import Rows

_COLUMNS = "SELECT table_name, column_name FROM duckdb_columns() WHERE database_name = 'file'"


class StoredSweep:
    def __init__(self, path: Path, connection: duckdb.DuckDBPyConnection) -> None:
        self._connection = connection
        with reading(path):
            varied = read_plan(connection, path)["varied"]
            runs: dict[Values, list[Summary]] = defaultdict(list)
            for (values, _), summary in read_runs(connection, varied).items():
                runs[values].append(summary)
            # Runs are stored as they end, so the order of the grid is not known.
            order = sorted(runs, key=lambda values: [(v is None, v) for v in values])
            self.points = [GridPoint(values, runs[values], None) for values in order]
            self.axes = [
                Axis(PARAMETERS[name], tuple(dict.fromkeys(values[n] for values in order)))
                for n, name in enumerate(varied)
            ]

    @property
    def modelled(self) -> bool:
        return any(run["modelled"] for point in self.points for run in point.runs)

    def query(self, sql: str) -> Rows:
        """Run one query. A file from an older release has NULL in the columns that it lacks."""
        added = ", ".join(f"NULL::{kind} AS {name}" for name, kind in ADDED_COLUMNS.items())
        results = f"FROM file.results UNION ALL BY NAME (SELECT {added} WHERE false)"
        views = {"results": results, "sweep": "FROM file.sweep"}
        return query_views(self._connection, views, sql, "sweep")


@contextmanager
def open_sweep(path: Path) -> Iterator[StoredSweep | None]:
    """Yield None if the file cannot be opened as a sweep, as it may be something else."""
    with closing(sandbox.connect(temp_directory="")) as connection:
        yield StoredSweep(path, connection) if _attached(connection, path) else None


def _attached(connection: duckdb.DuckDBPyConnection, path: Path) -> bool:
    try:
        if not path.is_file():
            return False
        sandbox.attach(connection, path, "file", "READ_ONLY")
        return ("sweep", "plan") in connection.execute(_COLUMNS).fetchall()
    except (duckdb.Error, OSError, ValueError):
        return False
