"""Alerts on a threshold: the user's own, and those that a source declares in its look."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from operator import methodcaller
from pathlib import Path
from typing import cast, get_args

from nucmon.analysis.expression import Expression, Kind, Resolver, parse_expression, parse_level
from nucmon.analysis.measures import Measures
from nucmon.formats.mistakes import located, unknown
from nucmon.formats.text import clean, format_number
from nucmon.formats.toml import TomlTable, read_toml
from nucmon.metrics.catalog import Figure
from nucmon.metrics.figures import cpu_time_us, database_disks, pool_fill_pct
from nucmon.metrics.interval import Interval
from nucmon.metrics.own_figures import figures_of
from nucmon.metrics.schema import Row
from nucmon.recording.timeline import Timeline
from nucmon.source import Description, Event, Level

BUILT_IN: Mapping[str, Sequence[str]] = {
    "stall": ["stall"],
    "structure_full": ["structure-full"],
    "flush_behind": ["flush-lags", "flush-wait"],
    "queue_full": ["nearly-full", "refusals"],
    "nucleus_saturated": ["nucleus-saturated", "processors-saturated"],
    "disk_busy": ["disk-reads"],
    "overhead": ["overhead"],
    "knee": ["knee"],
    "other_work": ["other-work"],
    "paging": ["paging"],
}
"""The alerts that every run can name, and the problems that raise each, even as a note.

A user who configures one takes it over, with the threshold in alerts.toml to start from.
"""

_SHIPPED = Path(__file__).with_name("alerts.toml")
_KEYS = ("value", "trigger", "reset", "for", "reset_for", "only_if", "level", "text", "enabled")
_SOURCE = "source"  # a key that keeps one of the user's alerts to the runs of one source
_RESET_FOR_S = 3.0
_JITTER_S = 0.05  # samples come a little early or late, and three seconds should be three


@dataclass(frozen=True, slots=True)
class Rule:
    """With `trigger` above `reset` it watches for a rise, and otherwise for a fall."""

    name: str
    text: str
    level: Level
    value: Expression
    only_if: Expression | None
    trigger: float
    reset: float
    for_s: float
    reset_for_s: float
    enabled: bool = True


def load_rules(description: Description, own: TomlTable | None = None) -> list[Rule]:
    """The source's own alerts, changed key by key and added to by the user's `[alerts]`."""
    standard = read_toml(_SHIPPED, "list of alerts", 1).section("alerts")
    shipped = _declared(description) or standard
    layers: dict[str, list[TomlTable]] = {}
    for alerts in filter(None, (own, shipped)):
        for name in alerts.values:
            section = alerts.section(name)
            elsewhere = name in standard.values and name not in shipped.values
            wanted = section.get(_SOURCE, str) or ("" if elsewhere else description.name)
            configured = alerts is not standard or name in layers
            if configured and wanted.lower() == description.name.lower():
                layers.setdefault(name, []).append(section)
    for name, (top, *_) in layers.items():
        if name not in shipped.values and "value" not in top.values:
            advice = 'A new one needs a value to watch, as in value = "etr"'
            raise top.refuse("", str(unknown("alert", name, shipped.values, advice)))
    from nucmon.diagnosis.names import resolver  # the verdict depends on this module

    resolve = resolver(description, layers)
    return [_rule(name, each, resolve) for name, each in layers.items()]


def _declared(description: Description) -> TomlTable | None:
    """A source with a look of its own brings its own alerts, in place of the engine's."""
    if description.look is None or (
        description.look.standard_screens and not description.look.alerts
    ):
        return None
    alerts = {alert.name: asdict(alert) for alert in description.look.alerts}
    for keys in alerts.values():
        keys["for"] = keys.pop("for_s")
        del keys["name"]
    return TomlTable(alerts, Path(f"the alerts of the source {description.name}"), {})


def _rule(name: str, layers: Sequence[TomlTable], resolve: Resolver) -> Rule:
    def giving(key: str) -> TomlTable:
        return next((layer for layer in layers if key in layer.values), layers[0])

    def expression(key: str, kind: Kind) -> Expression:
        text = giving(key).need(key, str)
        with located(giving(key).place(key)):
            return parse_expression(text, resolve, kind)

    top = layers[0]
    top.allow(*_KEYS, _SOURCE)
    if not re.fullmatch(r"[A-Za-z]\w{0,39}", name, re.ASCII):
        raise top.refuse("", f"name the alert '{name}' with up to 40 letters, digits and _ only")
    enabled = top.get("enabled", bool) is not False
    if not enabled and len(layers) > 1:
        return replace(_rule(name, layers[1:], resolve), enabled=False)
    value = expression("value", "number")
    trigger, reset = (_level(giving(key), key, value) for key in ("trigger", "reset"))
    if trigger is None or reset is None or trigger == reset:
        raise top.refuse("", "an alert needs a trigger and a different reset, so as not to flap")
    if len(layers) > 1 and "value" not in top.values and trigger < reset:
        raise top.refuse("trigger", f"{name} watches for a rise: set its reset below {trigger}")
    level = giving("level").get("level", str) or "warning"
    if level not in get_args(Level):
        raise top.refuse("level", str(unknown("level", level, get_args(Level))))
    reset_for_s = giving("reset_for").seconds("reset_for")
    return Rule(
        name=name,
        text=clean(giving("text").get("text", str) or name),
        level=cast(Level, level),
        value=value,
        only_if=expression("only_if", "condition")
        if giving("only_if").get("only_if", str)
        else None,
        trigger=trigger,
        reset=reset,
        for_s=giving("for").seconds("for") or 0.0,
        reset_for_s=_RESET_FOR_S if reset_for_s is None else reset_for_s,
        enabled=enabled,
    )


def _level(table: TomlTable, key: str, of: Expression) -> float | None:
    if isinstance(table.values.get(key), str):
        return table.parsed(key, lambda text: parse_level(text, of))
    return table.number(key)


class Streak:
    """How long something has been so without a break, counted in whole intervals."""

    def __init__(self) -> None:
        self._seconds = 0.0

    def reaches(self, needed_s: float, is_so: bool, interval: Interval) -> bool:
        """Add an interval. Once the streak is long enough, say so and start afresh."""
        self._seconds = self._seconds + interval.seconds if is_so else 0.0
        reached = is_so and self._seconds >= needed_s - _JITTER_S
        if reached:
            self._seconds = 0.0
        return reached


class Thresholds:
    """Shown each interval, it logs an `alert` or a `reset` whenever a rule changes state."""

    def __init__(
        self, rules: Sequence[Rule], timeline: Timeline, log: Callable[[Event], None]
    ) -> None:
        from nucmon.diagnosis.names import run_context  # the verdict depends on this module

        self._context = run_context(timeline.run.description)
        self._rules = [(rule, Streak()) for rule in rules if rule.enabled]
        self._timeline = timeline
        self._log = log
        self._active: set[str] = set()
        self._figures = figures_of(timeline.run.description.tables)

    def __call__(self, interval: Interval) -> None:
        measures = Measures(self._timeline, interval, self._context)
        for rule, streak in self._rules:
            value = cast(float | None, rule.value.evaluate(measures))
            applies = rule.only_if is None or rule.only_if.evaluate(measures) is True
            rising = 1 if rule.trigger > rule.reset else -1
            t, figure = interval.after.t, self._figures.get(rule.value.text)
            if rule.name in self._active:
                calm = not applies or (value is not None and rising * (value - rule.reset) <= 0)
                if streak.reaches(rule.reset_for_s, calm, interval):
                    self._active.remove(rule.name)
                    text = f"Alert {rule.name} is over ({_reading(rule, figure, value, None)})"
                    self._log(Event(t, rule.name, "info", text, "reset"))
            else:
                bad = applies and value is not None and rising * (value - rule.trigger) >= 0
                if streak.reaches(rule.for_s, bad, interval):
                    self._active.add(rule.name)
                    text = f"{rule.text} ({_reading(rule, figure, value, interval)})"
                    self._log(Event(t, rule.name, rule.level, text, "alert"))


def _queue_fill(row: Row) -> float | None:
    return pool_fill_pct(row) if row["name"] in ("NC", "NU", "NH") else None


# For a figure that is the worst of several rows: those rows, their order, and how to name one.
_Rows = Callable[[Interval], Sequence[Row]]
_CULPRITS: Mapping[str, tuple[_Rows, Callable[[Row], float | None], str]] = {
    "nucleus_busy_pct": (methodcaller("rows", "nuclei"), cpu_time_us, "nucleus {nucleus}"),
    "disk_busy_pct": (database_disks, lambda row: row.get("busy_us"), "{volume}"),
    "queue_fill_pct": (methodcaller("rows", "pools"), _queue_fill, "{name} of nucleus {nucleus}"),
}


def _reading(
    rule: Rule, figure: Figure | None, value: float | None, interval: Interval | None
) -> str:
    """The value in its unit. Given the interval, it names the nucleus, disk or queue at fault."""
    label = rule.value.text
    striped = interval and interval.system.get("arms") and label == "disk_busy_pct"
    if interval and label in _CULPRITS and not striped:
        rows, order, name = _CULPRITS[label]
        label = name.format_map(max(rows(interval), key=lambda row: order(row) or 0))
    return f"{label}: {figure.format(value) if figure else format_number(value)}"
