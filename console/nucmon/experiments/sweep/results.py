"""The DuckDB file of a sweep: what was swept, and a row for each run as soon as it has ended."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb

from nucmon.errors import InputError, RunError
from nucmon.experiments.axes import Axis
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
}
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
        if overwrite:
            files.remove(path)
        self._connection = sandbox.connect()
        try:
            if path.exists() and path.stat().st_size:
                self._resume(plan)
            else:
                self._create(plan)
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
        names, marks = ", ".join(map(quote_name, row)), ", ".join("?" * len(row))
        with self._writing():
            self._connection.execute(
                f"INSERT INTO file.results ({names}) VALUES ({marks})", [*row.values()]
            )

    def done(self) -> dict[Key, Summary]:
        """The runs so far, without their settings."""
        names = [*(axis.name for axis in self._axes), "seed", "modelled", *FIGURES]
        with self._reading():
            query = f"SELECT {', '.join(map(quote_name, names))} FROM file.results"
            rows = self._connection.execute(query).fetchall()
        done, width = {}, len(self._axes)
        for row in rows:
            summary = dict(zip(names[width + 1 :], row[width + 1 :], strict=True))
            if summary["reads_per_s"] == 0 and summary["buffer_efficiency"]:
                summary["buffer_efficiency"] = AtLeast(summary["buffer_efficiency"])
            done[tuple(row[:width]), row[width]] = summary
        return done

    def _create(self, plan: Mapping[str, Any]) -> None:
        types = {axis.name: _TYPES.get(axis.parameter.unit, "BIGINT") for axis in self._axes}
        types |= {"seed": "BIGINT", "modelled": "BOOLEAN", **dict.fromkeys(FIGURES, "DOUBLE")}
        columns = column_list({**types, "settings": "VARCHAR"})
        files.remove(self.path)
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
        with self._reading():
            sandbox.attach(self._connection, self.path, "file")
            [(version, text)] = self._connection.execute("FROM file.sweep").fetchall()
            if version > FORMAT:
                raise InputError(f"{self.path} is from a newer version, in format {version}")
            stored = dict(json.loads(text))
        wanted = json.loads(json.dumps(plan))
        if differing := [name for name in wanted if stored.get(name) != wanted[name]]:
            raise InputError(
                f"{self.path} holds another sweep, which differs in: {', '.join(differing)}. "
                + _ELSEWHERE
            )
        with self._writing():
            for name in FIGURES:  # a later version may know more of them
                self._connection.execute(
                    f"ALTER TABLE file.results ADD COLUMN IF NOT EXISTS {name} DOUBLE"
                )

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (duckdb.Error, ValueError, TypeError):
            raise InputError(
                f"{self.path} is not the result of a sweep, or is damaged. {_ELSEWHERE}"
            ) from None

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except duckdb.Error as error:
            raise RunError(f"cannot write {self.path}: {cause(error)}") from None
