"""Guards a plugin's source, so that its errors are reported and the run continues."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any, TypeVar

from nucmon.errors import InputError, NucmonError, RunError
from nucmon.live.message_ids import PLUGIN_FAILED, PLUGIN_RECOVERED
from nucmon.metrics.schema import Kind, Row, Sample, Table
from nucmon.recording.header import run_from_json, run_to_json
from nucmon.recording.timeline import Run
from nucmon.settings.parameter import Value
from nucmon.source import Applied, Change, Description, Event, Request, Shared, Source
from nucmon.source.plugins import Plugin, PluginError
from nucmon.source.virtual import VirtualTime

OPEN_LIMIT_S = 30.0
READ_LIMIT_S = 5.0
ACT_LIMIT_S = 20.0

POLL_S = 1.0

_T = TypeVar("_T")


def open_guarded(plugin: Plugin, request: Request) -> Source:
    """Open a plugin's source under time limits.

    A source in virtual time is not guarded once it is open, because a model cannot continue after a
    failure.
    """

    def start() -> Source:
        source: Source = plugin.target(request)
        return source if isinstance(source, VirtualTime) else GuardedSource(plugin, source)

    return plugin.call(start, "to start", OPEN_LIMIT_S)


class GuardedSource:
    """Wraps a plugin's source. A sample that fails becomes one whose values are all unknown."""

    def __init__(self, plugin: Plugin, source: Source) -> None:
        """This runs on the plugin's thread, as does every later call to the source."""
        self._plugin = plugin
        self._source = source
        self._settings = dict(source.settings())
        try:
            self.description = _checked(source.description, self._settings)
        except ValueError as error:
            source.close()
            raise PluginError(f"{plugin.title} is described wrongly: {error}") from None
        self._shared = source if isinstance(source, Shared) else None
        self._started_s = time.monotonic() - source.now()
        self._keys: dict[str, list[Row]] = {"system": [{}]}  # the keys of the last rows seen
        self._failing: dict[str, str] = {}  # what was being done, and how it last failed
        self._good_samples = 0
        self._sample_failure: str | None = None
        self._events: list[Event] = []
        self._changes: list[Change] = []
        self._finished: bool | RunError = False
        self._poll_t = 0.0
        self._closed = False

    def now(self) -> float:
        return time.monotonic() - self._started_s

    def sample(self) -> Sample:
        def take() -> Sample:
            sample = self._source.sample()
            return Sample(min(float(sample.t), self.now()), _as_declared(self.description, sample))

        doing = "to take a sample"
        sample = self._read(take, doing, None)
        if sample is None:
            self._sample_failure = self._failing.get(doing, "An earlier call to the source hangs")
            # Keep the rows, because a row that reappears is assumed to have counted from zero.
            return Sample(self.now(), self._keys)
        self._good_samples += 1
        self._keys = {
            table.name: [{key: row[key] for key in keys} for row in sample.tables[table.name]]
            for table in self.description.tables
            if table.name in sample.tables
            if (keys := table.names(Kind.KEY)) or table.name == "system"
        }
        return sample

    def require_measurements(self) -> None:
        """Fail a run whose failed samples left nothing measured. A measurement takes two."""
        if self._sample_failure and self._good_samples < 2:
            few = "only one sample" if self._good_samples else "no sample"
            raise RunError(f"nothing was measured, as {few} succeeded. {self._sample_failure}")

    def events(self) -> Sequence[Event]:
        self._poll()
        taken, self._events = self._events, []
        return sorted(taken, key=lambda event: event.t)

    def outside_changes(self) -> Sequence[Change]:
        taken, self._changes = self._changes, []
        return taken

    def settings(self, nucleus: int | None = None) -> Mapping[str, Value]:
        self._settings = self._read(
            lambda: dict(self._source.settings(nucleus)), "to give its settings", self._settings
        )
        return self._settings

    def finished(self) -> bool:
        self._poll()
        if isinstance(self._finished, RunError):
            raise self._finished
        return self._finished

    def check(self, steps: Sequence[tuple[Mapping[str, Value], int | None]]) -> None:
        self._call(lambda: self._source.check(steps), "to check a change", ACT_LIMIT_S)

    def check_operation(self, name: str, argument: str) -> None:
        self._call(
            lambda: self._source.check_operation(name, argument), f"to check {name}", ACT_LIMIT_S
        )

    def change(self, values: Mapping[str, Value], nucleus: int | None = None) -> Applied:
        def apply() -> Applied:
            applied = self._source.change(values, nucleus)
            return replace(applied, values={n: (a, b) for n, (a, b) in applied.values.items()})

        if nucleus is not None and not any(p.per_nucleus for p in self.description.parameters):
            raise InputError(f"NUCLEUS does not apply to the source {self.description.name}")
        return self._call(apply, "to make a change", ACT_LIMIT_S)

    def operate(self, name: str, argument: str) -> Sequence[str]:
        return self._call(
            lambda: [*map(str, self._source.operate(name, argument))], f"at {name}", ACT_LIMIT_S
        )

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            self._read(self._source.close, "to close", None)

    def _poll(self) -> None:
        """Fetch the plugin's news in one call a second, because waking its thread is costly."""

        def news() -> tuple[list[Event], list[Change], bool | RunError]:
            events = [replace(e, t=float(e.t), text=str(e.text)) for e in self._source.events()]
            changes = list(self._shared.outside_changes()) if self._shared else []
            try:
                return events, changes, self._closed or bool(self._source.finished())
            except RunError as failure:  # how a source says that its system has failed for good
                return events, changes, failure

        none: tuple[list[Event], list[Change], bool | RunError] = ([], [], False)
        if self.now() >= self._poll_t:
            events, changes, self._finished = self._read(news, "to report", none)
            self._events += events
            self._changes += changes
            self._poll_t = self.now() + POLL_S

    def _call(self, work: Callable[[], _T], doing: str, limit_s: float) -> _T:
        self._poll_t = 0.0  # it may have something to report afterwards
        return self._plugin.call(work, doing, limit_s)

    def _read(self, work: Callable[[], _T], doing: str, otherwise: _T) -> _T:
        """Call the plugin, and return `otherwise` if it fails.

        A failure is logged when it begins, when its cause changes, and when it is over.
        """
        if self._plugin.stuck:
            return otherwise
        try:
            result = self._call(work, doing, READ_LIMIT_S)
        except NucmonError as error:
            if self._failing.get(doing) != str(error):
                self._failing[doing] = str(error)
                self._events.append(Event(self.now(), PLUGIN_FAILED, "error", str(error)))
            return otherwise
        if self._failing.pop(doing, None):
            text = f"{self._plugin.title} answers again"
            self._events.append(Event(self.now(), PLUGIN_RECOVERED, "info", text))
        return result


def _checked(description: Description, settings: Mapping[str, Value]) -> Description:
    """Return the description as a recording would read it back, or raise ValueError."""
    run = Run("", datetime.now(UTC), 1.0, 0, description, settings)
    return run_from_json(run_to_json(run)).description


def _as_declared(description: Description, sample: Sample) -> dict[str, list[Row]]:
    """Copy a sample's tables, converting each value to the type of its column."""
    declared = {table.name: table for table in description.tables}
    if unknown := sample.tables.keys() - declared.keys():
        raise ValueError(f"the table {min(unknown)} is not declared")
    return {name: _rows(declared[name], rows) for name, rows in sample.tables.items()}


def _rows(table: Table, rows: Sequence[Row]) -> list[Row]:
    kinds = {column.name: str if column.unit == "text" else int for column in table.columns}
    keys = table.names(Kind.KEY)
    copies: list[Row] = []
    for row in rows:
        copy = dict(row)
        for name, value in row.items():
            if type(value) is not kinds.get(name) and value is not None:
                copy[name] = _converted(f"{table.name}.{name}", kinds.get(name), value)
        if any(copy.get(key) is None for key in keys):
            raise ValueError(f"a row of {table.name} lacks its key, {', '.join(keys)}")
        copies.append(copy)
    return copies


def _converted(column: str, kind: type | None, value: Any) -> int | str | None:
    if kind is None:
        raise ValueError(f"the column {column} is not declared")
    if kind is str:
        return str(value)
    if isinstance(value, int | float):
        return round(value) if math.isfinite(value) else None
    raise ValueError(f"the column {column} takes a number, not {type(value).__name__}")
