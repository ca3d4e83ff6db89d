"""The DuckDB file of a sweep: what was swept, and a row for each run as soon as it has ended."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import duckdb

from nucmon.errors import InputError, RunError
from nucmon.experiments.axes import Axis
from nucmon.experiments.trials.overload import is_overloaded
from nucmon.experiments.trials.trial import Summary
from nucmon.formats.text import AtLeast
from nucmon.metrics.catalog import FIGURES
from nucmon.recording import files, sandbox
from nucmon.recording.database import cause
from nucmon.recording.schema import column_list, quote_name
from nucmon.settings.parameter import Unit, Value

FORMAT = 1

Key = tuple[tuple[Value, ...], int]
"""A run's value on each axis, and its seed."""

_TYPES = {
    Unit.CHOICE: "VARCHAR",
    Unit.TEXT: "VARCHAR",
    Unit.SECONDS: "DOUBLE",
    Unit.PERCENT: "DOUBLE",
    Unit.FRACTION: "DOUBLE",
    Unit.DECIMAL: "DOUBLE",
}
ADDED_COLUMNS = {"problem": "VARCHAR", "overloaded": "BOOLEAN", "verdict": "VARCHAR"}
ADDED_COLUMNS |= dict.fromkeys(FIGURES, "DOUBLE") | {"counters": "VARCHAR"}
"""The columns of `results` that a file from an older release may lack."""

_LAYOUT = "BLOCK_SIZE 16384, STORAGE_VERSION 'v1.2.0'"
_ELSEWHERE = "Choose another --record, or add --overwrite."


class Results:
    """Opens or creates the file. `plan` and a run's key together determine the run's result."""

    def __init__(
        self, path: Path, plan: Mapping[str, Any], axes: Sequence[Axis], overwrite: bool = False
    ) -> None:
        self.path = path
        self._axes = axes
        files.check_target(path, overwrite=True)
        self._connection = sandbox.connect()
        resuming = not overwrite and path.exists() and path.stat().st_size
        with nullcontext() if resuming else files.creating(path, overwrite=True):
            try:
                (self._resume if resuming else self._create)(plan)
            except BaseException:
                self.close()
                raise

    def close(self) -> None:
        self._connection.close()

    def add(self, key: Key, summary: Summary) -> None:
        values, seed = key
        row = {axis.name: value for axis, value in zip(self._axes, values, strict=True)}
        row |= {"seed": seed, "modelled": summary["modelled"]}
        row |= {name: summary[name] for name in FIGURES}
        row["settings"] = json.dumps(summary["settings"])
        row["counters"] = json.dumps(summary.get("counters"))
        row["overloaded"] = is_overloaded(summary)
        if verdict := summary.get("verdict"):
            row |= {"problem": verdict["problem"], "verdict": json.dumps(verdict)}
        names, marks = ", ".join(map(quote_name, row)), ", ".join("?" * len(row))
        with self._writing():
            self._connection.execute(
                f"INSERT INTO file.results ({names}) VALUES ({marks})", [*row.values()]
            )

    def done(self) -> dict[Key, Summary]:
        """The runs so far."""
        with reading(self.path, _ELSEWHERE):
            return read_runs(self._connection, [axis.name for axis in self._axes])

    def _create(self, plan: Mapping[str, Any]) -> None:
        types = {axis.name: _TYPES.get(axis.parameter.unit, "BIGINT") for axis in self._axes}
        types |= {"seed": "BIGINT", "modelled": "BOOLEAN", **ADDED_COLUMNS}
        columns = column_list({**types, "settings": "VARCHAR"})
        with self._writing():
            sandbox.attach(self._connection, self.path, "file", _LAYOUT)
            self._connection.begin()
            self._connection.execute(f"CREATE TABLE file.results {columns}")
            self._connection.execute("CREATE TABLE file.sweep (format INTEGER, plan VARCHAR)")
            self._connection.execute(
                "INSERT INTO file.sweep VALUES (?, ?)", [FORMAT, json.dumps(plan)]
            )
            self._connection.commit()
            self._connection.execute("CHECKPOINT file")

    def _resume(self, plan: Mapping[str, Any]) -> None:
        with reading(self.path, _ELSEWHERE):
            sandbox.attach(self._connection, self.path, "file")
            stored = read_plan(self._connection, self.path)
        wanted = json.loads(json.dumps(plan))
        if differing := [name for name in wanted if stored.get(name) != wanted[name]]:
            raise InputError(
                f"{self.path} holds another sweep, which differs in: {', '.join(differing)}. "
                + _ELSEWHERE
            )
        with self._writing():
            for name, kind in ADDED_COLUMNS.items():
                self._connection.execute(
                    f"ALTER TABLE file.results ADD COLUMN IF NOT EXISTS {name} {kind}"
                )

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except duckdb.Error as error:
            raise RunError(f"cannot write {self.path}: {cause(error)}") from None


def read_plan(connection: duckdb.DuckDBPyConnection, path: Path) -> dict[str, Any]:
    [(version, text)] = connection.execute("FROM file.sweep").fetchall()
    if version > FORMAT:
        raise InputError(f"{path} is from a newer version, in format {version}")
    return dict(json.loads(text))


def read_runs(connection: duckdb.DuckDBPyConnection, varied: Sequence[str]) -> dict[Key, Summary]:
    result = connection.execute("FROM file.results")
    names, runs = [column[0] for column in result.description], {}
    for row in result.fetchall():
        run: Summary = dict.fromkeys(ADDED_COLUMNS) | dict(zip(names, row, strict=True))
        run |= {
            name: json.loads(run[name] or "null") for name in ("settings", "verdict", "counters")
        }
        if run["overloaded"] is None:
            run["overloaded"] = is_overloaded(run)
        if run["reads_per_s"] == 0 and run["buffer_efficiency"]:
            run["buffer_efficiency"] = AtLeast(run["buffer_efficiency"])
        runs[tuple(run[name] for name in varied), run["seed"]] = run
    return runs


@contextmanager
def reading(path: Path, advice: str = "") -> Iterator[None]:
    try:
        yield
    except (duckdb.Error, ValueError, TypeError, KeyError, AttributeError):
        problem = f"{path} is not the result of a sweep, or is damaged. {advice}"
        raise InputError(problem.strip()) from None
