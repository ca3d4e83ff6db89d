"""The settings at a moment in a run, and their form on screen."""

from collections.abc import Iterable, Mapping

from nucmon.settings.parameter import Parameter, Value
from nucmon.settings.values import format_value
from nucmon.source import Change, Description


class SettingsSnapshot:
    """The settings at the start of the run, with the given changes applied."""

    def __init__(self, start: Mapping[str, Value], changes: Iterable[Change]) -> None:
        self.common = dict(start)
        self.own: dict[str, dict[int, Value]] = {}  # by name, then by nucleus
        for change in changes:
            if change.nucleus is None:
                self.common[change.name] = change.new
                self.own.pop(change.name, None)
            elif change.new == self.common.get(change.name):
                self.own.get(change.name, {}).pop(change.nucleus, None)
            else:
                self.own.setdefault(change.name, {})[change.nucleus] = change.new

    def value(self, name: str, nucleus: int | None = None) -> Value:
        return self.own.get(name, {}).get(nucleus or 0, self.common.get(name))


def shown(parameter: Parameter | None, value: Value) -> str:
    if value is None:
        return "not set"
    return format_value(parameter, value) if parameter else str(value)


def parameter_named(description: Description, name: str) -> Parameter | None:
    return next((p for p in description.parameters if p.name.upper() == name.upper()), None)


def assignment(description: Description, change: Change) -> str:
    """Writes a change as the command that makes it, such as `NT=20 NUCLEUS=1`."""
    value = shown(parameter_named(description, change.name), change.new)
    return f"{change.name}={value}" + (f" NUCLEUS={change.nucleus}" if change.nucleus else "")


def parameters_in_use(description: Description, settings: SettingsSnapshot) -> list[Parameter]:
    """Returns the parameters, without ignored ones that nobody has set."""
    return [p for p in description.parameters if not p.ignored or p.name in settings.common]
