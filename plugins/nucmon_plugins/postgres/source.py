"""A PostgreSQL server as a source."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from datetime import datetime
from typing import Any

from nucmon.errors import InputError
from nucmon.formats.mistakes import located
from nucmon.metrics.schema import Sample
from nucmon.settings.assignments import find_parameter
from nucmon.settings.parameter import Value
from nucmon.settings.values import format_value, parse_value
from nucmon.source import Applied, Change, Description, Request
from nucmon.source.watching import Watcher
from nucmon_plugins.postgres import backends, signals, statistics
from nucmon_plugins.postgres.changes import Configuration
from nucmon_plugins.postgres.look import look
from nucmon_plugins.postgres.server import ServerConnection, ServerError
from nucmon_plugins.postgres.tables import IO, TABLES

_WATCHING, _RESTRICTED, _RESTARTED, _RESET, _SET = (f"PGS00{number}" for number in range(1, 6))
_ONLY_WATCHES = "nucmon only watches this server. To change it, start with --allow-changes"
_OUTSIDER = "the server"


class Postgres(Watcher):
    def __init__(self, request: Request) -> None:
        self._request = request
        self._server = server = ServerConnection(request.argument)
        with ExitStack() as refused:
            refused.callback(server.close)
            self._configuration = Configuration(server)
            parameters = tuple(each.parameter() for each in self._configuration.settings.values())
            with_io = server.version >= 16
            self.description = Description(
                "postgres",
                server.title,
                False,
                (*TABLES, IO) if with_io else TABLES,
                parameters,
                signals.operations(allowed=request.allow_changes),
                look(with_io=with_io),
            )
            super().__init__(request)
            self._statistics, self._backends = statistics.Statistics(), backends.Backends()
            self._outside: list[Change] = []
            self._loaded: object = None  # when the server last read its configuration
            self._sampled_t: float | None = None
            self._greet()
            self._start_with(request)
            refused.pop_all()

    def sample(self) -> Sample:
        own_work = self._server.take_own_work()
        try:
            views = self._read()
        except ServerError:
            self._statistics.interrupt()
            self._sampled_t = None
            raise
        t, earlier_t = self.now(), self._sampled_t
        self._sampled_t = t
        tables = self._statistics.read(views, own_work)
        seconds = 0 if earlier_t is None else t - earlier_t
        sampled, more = self._backends.read(views["activity"] or (), seconds)
        if self._statistics.was_restarted:
            started = datetime.fromisoformat(views["started"])
            self.say(_RESTARTED, "warning", f"The server was started at {started:%F %T %Z}")
        if self._statistics.was_reset:
            self.say(_RESET, "info", "The server's statistics were reset. nucmon's totals go on")
        tables |= {**more, "system": [{**tables["system"][0], **sampled}]}
        declared = {table.name for table in self.description.tables}
        return Sample(t, {name: rows for name, rows in tables.items() if name in declared})

    def settings(self, nucleus: int | None = None) -> Mapping[str, Value]:
        return {name: setting.value for name, setting in self._configuration.settings.items()}

    def outside_changes(self) -> Sequence[Change]:
        taken, self._outside = self._outside, []
        return taken

    def check(self, steps: Sequence[tuple[Mapping[str, Value], int | None]]) -> None:
        for values, nucleus in steps:
            self._require_allow_changes()
            if nucleus is not None:
                raise InputError("NUCLEUS does not apply to a PostgreSQL server")
            self._configuration.checked(values)

    def change(self, values: Mapping[str, Value], nucleus: int | None = None) -> Applied:
        self.check([(values, nucleus)])
        self._notice_changes()
        return self._configuration.apply(values)

    def check_operation(self, name: str, argument: str) -> None:
        self._require_allow_changes()
        signals.process_id(name, argument)

    def operate(self, name: str, argument: str) -> Sequence[str]:
        self._require_allow_changes()
        return [signals.send(self._server, name, signals.process_id(name, argument))]

    def close(self) -> None:
        self._server.close()

    def _read(self) -> dict[str, Any]:
        """Reads every view in one statement, so that a sample costs one transaction."""
        self._server.connected()
        parts = statistics.selections(self._server.version)
        parts["activity"] = backends.selection(query_text=self._request.query_text)
        parts["loaded"] = "SELECT pg_conf_load_time()"
        columns = ", ".join(f'({query}) AS "{name}"' for name, query in parts.items())
        [views] = self._server.rows(f"SELECT {columns}")
        if views["loaded"] != self._loaded:
            self._notice_changes()
            self._loaded = views["loaded"]
        return views

    def _notice_changes(self) -> None:
        for name, (old, new) in self._configuration.refresh().items():
            self._outside.append(Change(self.now(), _OUTSIDER, name, old, new))

    def _require_allow_changes(self) -> None:
        if not self._request.allow_changes:
            raise InputError(_ONLY_WATCHES)

    def _greet(self) -> None:
        may = "Changes are allowed" if self._request.allow_changes else "Nothing will be changed"
        self.say(_WATCHING, "info", f"Watching {self._server.title}. {may}")
        if not self._server.rows("SELECT 1 WHERE pg_has_role('pg_read_all_stats', 'USAGE')"):
            self._backends.restricted = True
            text = "This role cannot see what others' backends do, so waits are unknown"
            self.say(_RESTRICTED, "warning", f"{text}. GRANT pg_monitor to it")

    def _start_with(self, request: Request) -> None:
        """Applies the settings that the run starts with, but only after the run has been vetted."""
        values: dict[str, Value] = {}
        places = request.places or ["--set"] * len(request.settings)
        for (name, text), place in zip(request.settings, places, strict=True):
            with located(place):
                parameter = find_parameter(self.description.parameters, name)
                value = parse_value(parameter, text)
                values[parameter.name] = value
                setting = self._configuration.settings[parameter.name]
                if setting.equals(setting.checked(value)):
                    del values[parameter.name]
                else:
                    self._require_allow_changes()
        request.vet(self)
        if values:
            applied = self._configuration.apply(values)
            for name, pair in applied.values.items():
                parameter = find_parameter(self.description.parameters, name)
                old, new = (format_value(parameter, each) or "empty" for each in pair)
                self.say(_SET, "info", f"{name} changed from {old} to {new} before the run")
            for warning in applied.warnings:
                self.say(_SET, "warning", warning)
