"""Turns the timeline of any run into the scenario that repeats it."""

import json
from collections.abc import Iterator
from itertools import groupby

from nucmon.adabas.nucleus.autotune import AUTHOR
from nucmon.errors import InputError
from nucmon.formats.text import clean
from nucmon.live.commands import Call, parse_command
from nucmon.live.message_ids import ACCEPTED
from nucmon.live.scenario.model import VERSION
from nucmon.recording.timeline import Timeline
from nucmon.settings.parameter import Parameter, Unit, Value
from nucmon.settings.values import format_value
from nucmon.source.plugins import SOURCES, plugin_names
from nucmon.source.virtual import PACING

_SECONDS = Parameter("", Unit.SECONDS, "")

_IMPORTED = "IMP001"  # the first message of an imported run


def write_scenario(timeline: Timeline) -> str:
    """Return the scenario as TOML. It lists every setting, so it needs no deck."""
    run = timeline.run
    imported = any(event.id == _IMPORTED for event in timeline.events()[:1])
    if imported or run.description.name.lower() not in map(str.lower, plugin_names(SOURCES)):
        raise InputError(
            f"no scenario could repeat {run.name}: it was imported, or its source "
            f"{run.description.name} is not installed. For a listing, try `nucmon whatif`."
        )
    tidy = _exact if run.description.modelled else _tidy
    parameters = {parameter.name: parameter for parameter in run.description.parameters}
    steps = sorted((*_changes(timeline, parameters), *_operations(timeline)), key=lambda s: s[0])
    last_t = timeline.sample(len(timeline) - 1).t if len(timeline) else 0.0
    duration_s = tidy(max([last_t, *(t for t, _ in steps)])) or run.interval_s
    lines = [
        f"version = {VERSION}",
        f"description = {_string(f'Repeats the run {run.name} of {run.started:%Y-%m-%d %H:%M}')}",
        f"source = {_string(run.description.name)}",
        f"seed = {run.seed}",
        f"interval = {_time(run.interval_s)}",
        f"duration = {_time(duration_s)}",
        "",
        "[settings]",
    ]
    # A watched system has hundreds of settings, so list only those that the run changed.
    wanted = {c.name for c in timeline.changes()} if run.description.look else parameters
    for name, value in run.settings.items():
        if name in parameters and name in wanted:
            text = format_value(parameters[name], value)
            lines.append(f"{_key(name)} = {text if text == repr(value) else _string(text)}")
    for t, line in steps:
        lines += ["", "[[step]]", f"at = {_time(tidy(t))}", f"do = {_string(line)}"]
    return "\n".join(lines) + "\n"


def _changes(timeline: Timeline, parameters: dict[str, Parameter]) -> Iterator[tuple[float, str]]:
    """Yield the time and the command line of each change of settings.

    Changes that were made together share a line, because they may be valid only together. An UNDO
    appears as the changes that it made. Those of AUTOTUNE are left out, as it will make them again.
    """

    def assignment(name: str, value: Value) -> str:
        return f"{name}={format_value(parameters[name], value) if name in parameters else value}"

    made = (change for change in timeline.changes() if change.author != AUTHOR)
    for (t, nucleus), changes in groupby(made, lambda c: (c.t, c.nucleus)):
        line = " ".join(assignment(change.name, change.new) for change in changes)
        yield t, line if nucleus is None else f"{line} NUCLEUS={nucleus}"


def _operations(timeline: Timeline) -> Iterator[tuple[float, str]]:
    """Yield the marks and the commands that changed something, but no displays or refusals."""
    description = timeline.run.description
    acting = [each for each in description.operations if each.changes and each not in PACING]
    for event in timeline.events():
        if event.kind == "mark":
            yield event.t, f"MARK {event.text}"
        elif event.id == ACCEPTED:
            line = event.text.partition(": ")[2]
            command = parse_command(description, line)
            if isinstance(command, Call) and command.operation in acting:
                yield event.t, line


def _exact(t: float) -> float:
    """Keep a virtual time exact, so that the repeated run gives the same figures."""
    return round(t, 6)


def _tidy(t: float) -> float:
    """Round a real time down to a tenth of a second.

    A command that is due at 10s is recorded slightly later, and would drift with each repeat.
    """
    return int(t * 10 + 1e-6) / 10


def _time(seconds: float) -> str:
    return _string(format_value(_SECONDS, seconds))


def _key(name: str) -> str:
    return name if name.isascii() and name.isalnum() else _string(name)


def _string(text: str) -> str:
    return json.dumps(clean(text), ensure_ascii=False)
