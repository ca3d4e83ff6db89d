"""The database's parameters: the catalogue under the server's own limits, and changes to them."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from nucmon.adabas.linux.catalog import PARAMETERS, is_secret, own_name
from nucmon.errors import InputError, RunError
from nucmon.formats.text import listed
from nucmon.settings.parameter import Parameter, Unit, Value
from nucmon.settings.values import format_value, parse_value
from nucmon.source import Applied
from nucmon_plugins.adabas_rest.client import (
    RefusedError,
    ServerError,
    UnreachableError,
)
from nucmon_plugins.adabas_rest.fields import Fields, whole_number
from nucmon_plugins.adabas_rest.polling import Poller, Topic, fetch

PARAMETERS_PERIOD_S = 10.0

Values = dict[str, Value]
Differences = dict[str, tuple[Value, Value]]

_IN_FORCE = {"type": "dynamic"}


class Parameters:
    def __init__(self, poller: Poller) -> None:
        self._poller = poller
        self._path = f"{poller.base}/parameter"
        self._spellings: dict[str, str] = {}  # the server's name for each parameter
        self.topic = Topic(poller, "parameter", self._values, PARAMETERS_PERIOD_S, _IN_FORCE)
        facts = self._facts()
        online = {
            name: _value(name, fact, "OnlineValue")
            for name, fact in facts.items()
            if fact.flag("IsOnlineValueAvailable")
        }
        # A stopped database has only the values of its INI file, which it will start with.
        found = online | (self.topic.poll() or {}) or self._stored()
        self.declared = {
            name: _declared(parameter, facts.get(name))
            for name, parameter in PARAMETERS.items()
            if name in found or name in facts or not (found or facts)
        }
        self.values: Values = {name: found.get(name) for name in self.declared}

    def notice_changes(self, *, at_once: bool = False) -> Differences:
        """Reads the values again if that is due, and returns those that differ."""
        if at_once:
            return self._take(self._read())
        read_s, values = self.topic.read_s, self.topic.poll()
        self.topic.report()
        return self._take(values) if values and self.topic.read_s != read_s else {}

    def check(self, values: Mapping[str, Value]) -> None:
        for name, value in values.items():
            parameter = self.declared[name]
            if not parameter.live:
                raise InputError(
                    f"{name} is not dynamic, so it needs a restart of the nucleus. Change it in "
                    "the database's INI file"
                )
            if value is None and parameter.unit is not Unit.TEXT:
                raise InputError(f"{name} needs a value")

    def apply(self, values: Mapping[str, Value]) -> Applied:
        """Sends one request and reads the result back. If only a part was taken, it is put back."""
        before = {name: self.values[name] for name in values}
        wanted = {name: value for name, value in values.items() if value != before[name]}
        warnings = []
        if wanted:
            answer, after = self._try(wanted)
            if refused := [
                name for name in wanted if after.get(name, before[name]) == before[name]
            ]:
                if taken := {name: before[name] for name in wanted if name not in refused}:
                    self._put_back(taken)
                raise InputError(
                    f"{listed(refused)} did not change, so nothing was changed. {answer}"
                )
            self._take({name: after[name] for name in wanted})
            warnings = [
                f"The server made {name} {self._shown(name, after[name])}, "
                f"not {self._shown(name, value)}"
                for name, value in wanted.items()
                if after[name] != value
            ]
        return Applied({name: (before[name], self.values[name]) for name in values}, warnings)

    def _try(self, values: Mapping[str, Value]) -> tuple[str, Values]:
        """Returns the server's answer in words, and the values in force afterwards."""
        client = self._poller.client
        query = {self._spellings.get(n, n): "" if v is None else str(v) for n, v in values.items()}
        try:
            try:
                reply, _ = client.ask("PUT", self._path, _IN_FORCE | query)
                words = client.quote(reply.part("Status").text("Message"))
                answer = f"The server says: {words}" if words else "The server gave no reason"
            except RefusedError as refusal:
                answer = str(refusal)
            return answer, self._read()
        except ServerError as error:
            raise RunError(
                f"{error}. {listed(list(values))} may have changed. If so, the log will say it "
                "once the server answers"
            ) from None

    def _put_back(self, values: Mapping[str, Value]) -> None:
        answer, after = self._try(values)
        if left := [name for name, value in values.items() if after.get(name) != value]:
            raise RunError(f"Only {listed(left)} changed, and could not be put back. {answer}")

    def _take(self, values: Values) -> Differences:
        old = self.values
        self.values = {name: values.get(name, value) for name, value in old.items()}
        return {name: (old[name], new) for name, new in self.values.items() if new != old[name]}

    def _shown(self, name: str, value: Value) -> str:
        return format_value(self.declared[name], value) or "empty"

    def _read(self, query: Mapping[str, str] = _IN_FORCE) -> Values:
        return fetch(self._poller.client, self._path, self._values, query)[0]

    def _stored(self) -> Values:
        with suppress(ServerError):
            return self._read({"type": "static"})
        return {}

    def _facts(self) -> dict[str, Fields]:
        try:
            entries, _ = fetch(
                self._poller.client,
                f"{self._poller.base}/parameterinfo",
                lambda reply: reply.part("ParameterInfo").entries("Parameter"),
            )
        except UnreachableError:
            raise
        except ServerError:
            return {}
        named = (
            (own_name(each.text("Acronym") or each.text("Name") or ""), each) for each in entries
        )
        return {name: fact for name, fact in named if name in PARAMETERS}

    def _values(self, reply: Fields) -> Values:
        """Only the catalogue's parameters are kept, and the SSL password is not among them."""
        fields, values = reply.part("Parameter"), {}
        for spelling in fields.values:
            name = own_name(spelling)
            if is_secret(name):
                self._poller.client.secrets.add(fields.text(spelling) or "")
            elif name in PARAMETERS:
                self._spellings[name] = spelling
                value = _value(name, fields, spelling)
                if value is not None or fields.text(spelling) == "":
                    values[name] = value
        return values


def _value(name: str, fields: Fields, key: str) -> Value:
    """The server writes a value as a number, or as text such as `100M` or `YES`."""
    parameter = replace(PARAMETERS[name], minimum=None, maximum=None)
    text = fields.text(key)
    if text is None and (number := fields.number(key)) is not None:
        text = str(number)
    with suppress(InputError):
        value = parse_value(parameter, text or "")
        return value if isinstance(value, str) else whole_number(value)
    return None


def _declared(parameter: Parameter, fact: Fields | None) -> Parameter:
    if fact is None:
        return parameter
    dynamic = fact.flag("IsDynamic")
    live = parameter.live if dynamic is None else dynamic
    parameter = replace(parameter, live=live, deferred=not live)
    if parameter.unit in (Unit.TEXT, Unit.CHOICE):
        return parameter
    lowest, highest = (
        fact.number(f"{end}Value") if fact.flag(f"Is{end}ValueAvailable") else None
        for end in ("Min", "Max")
    )
    default = _value(parameter.name, fact, "DefaultValue")
    return replace(
        parameter,
        minimum=parameter.minimum if lowest is None else lowest,
        maximum=highest or parameter.maximum,
        default=default,
        factory=default,
    )
