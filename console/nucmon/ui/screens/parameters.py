"""The Parameters screen, which lists all settings and shows the effect of each change."""

import sys
from collections.abc import Sequence
from dataclasses import replace

from nucmon.analysis.effect import Effect, effect
from nucmon.formats.text import format_change, format_clock, format_duration
from nucmon.metrics.schema import Row
from nucmon.settings.parameter import Parameter
from nucmon.settings.values import describe_usual_range
from nucmon.source import Change
from nucmon.ui.draw.lines import Chunk, Line, fit, wrap
from nucmon.ui.keys import Action
from nucmon.ui.model.frame import Frame, Track
from nucmon.ui.model.settings import (
    assignment,
    parameter_named,
    parameters_in_use,
    shown,
)
from nucmon.ui.panels.columns import GridColumn, words
from nucmon.ui.panels.facts import Prose
from nucmon.ui.panels.grid import Grid
from nucmon.ui.panels.panel import Across, Down, Layout
from nucmon.ui.screens.screen import ListScreen
from nucmon.ui.shell import Shell
from nucmon.ui.windows.setting import SettingForm

_VERDICT_INKS = {"better": "good", "worse": "error"}
_RESTART = {True: "restart", False: "online", None: ""}

_NAME = words("Name", "name", 17, "As in an ADARUN deck, or one of nucmon's own in lower case")
_VALUE = words(
    "Value",
    "value",
    12,
    "The value now. * means that it has changed, and + that a nucleus has its own value",
    ink=lambda text: "warning" if text.endswith(("*", "+")) else "strong",
)
_OTHER = words("Other run", "other", 13, "Its value in the other run", ink=lambda _: "other")
_REST = (
    words("Start", "start", 11, "Its value when the run began"),
    words(
        "Range",
        "range",
        19,
        "The values that it accepts without a warning. HELP NAME shows the full range",
        grow=16,
        ink=lambda _: "dim",
    ),
    words(
        "Adabas",
        "restart",
        8,
        "Whether real Adabas changes it online or needs a restart. ? means not verified",
    ),
    words(
        "Here",
        "live",
        6,
        "Whether nucmon changes it live, fixes it for the run or ignores it",
        rank=1,
    ),
    words("Group", "group", 16, "Its group of settings", rank=2, grow=16, ink=lambda _: "dim"),
    words("Help", "help", 50, "What it does", rank=3, grow=120, ink=lambda _: "dim"),
)
# Other sources have longer names, and say themselves whether a change needs a restart.
_PLAIN_NAME = words("Name", "name", 24, "As the system spells it", grow=16)
_PLAIN_REST = (
    replace(_REST[0], rank=1),
    replace(_REST[1], help="The values that it accepts"),
    words("Change", "effect", 8, "A change takes effect live, or after a restart; or it is fixed"),
    *_REST[-2:],
)
_CHANGES = (
    GridColumn("Time", "t", 8, format_clock, "When it was made"),
    words("Setting", "name", 24, "What was changed", grow=8),
    words("From", "old", 7, "Its old value", grow=4),
    words("To", "new", 7, "Its new value", grow=4, ink=lambda _: "strong"),
    words("Nuc", "nucleus", 4, "The nucleus that it was for", rank=1),
    words("By", "author", 8, "Who made it", rank=2, grow=2),
)
_EFFECT = [
    ("Before, After", "Each figure over up to 30 intervals on either side of the chosen change"),
    ("Noise", "How large a change chance alone could cause, at 95% confidence"),
    ("Verdict", "It is better or worse only if the change exceeds both the noise and 3%"),
]


class ParametersScreen(ListScreen):
    name = "Parameters"
    short_name = "Setup"
    help = "Every setting. Open one to change it, for all nuclei or for one, and see what that did."
    commands = ("WRKSYSVAL",)
    keys = (Action.OPEN, Action.UNDO, Action.SAVE, Action.FILTER, Action.PANEL)

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        description = shell.cursor.frame.description
        has_deck = any(parameter.adarun for parameter in description.parameters)
        self._plain = description.look is not None and not has_deck
        name, rest = (_PLAIN_NAME, _PLAIN_REST) if self._plain else (_NAME, _REST)
        columns = (name, _VALUE, *([_OTHER] if shell.cursor.other else []), *rest)
        changes = [each for each in _CHANGES if not (self._plain and each.key == "nucleus")]
        self._form = Grid("Settings", _settings, columns, identity=("name",), stretches=True)
        self._changes = Grid(
            "Changes", _changes, changes, room=3, stretches=True, empty="No change so far"
        )
        self._effects = _Effects()
        about = Prose("About", self._about, 3)
        outcome = Prose("Before and after", self._outcome, 7, _EFFECT)
        self._small = (Down(self._form, about), Down(self._changes, outcome))
        self._roomy = (Down(self._form, about, Across(self._changes, outcome, weights=(6, 7))),)

    def views(self, frame: Frame) -> Sequence[Layout]:
        return self._roomy if self.roomy else self._small

    def offered_keys(self) -> Sequence[Action]:
        useless = {Action.UNDO: not self._can_change(), Action.SAVE: self._plain}
        return [key for key in super().offered_keys() if not useless.get(key)]

    def settings_changed(self) -> None:
        self.view = 1
        self._changes.choose(0)

    def open_row(self, grid: Grid, row: Row) -> None:
        if grid is self._form and self._can_change() and row["parameter"].live:
            self.shell.window = SettingForm(self.shell, row["parameter"])
        else:
            super().open_row(grid, row)

    def _can_change(self) -> bool:
        return self.shell.link is not None and not self.shell.link.read_only

    def _about(self, frame: Frame, width: int) -> list[Line]:
        if (row := self._form.chosen_row(frame)) is None:
            return []
        parameter = row["parameter"]
        own = sorted(frame.settings.own.get(parameter.name, {}).items())
        overrides = "".join(f"Nucleus {n} has {shown(parameter, value)}. " for n, value in own)
        return wrap(f"{parameter.name}: {overrides}{parameter.help}", width)

    def _outcome(self, frame: Frame, width: int) -> list[Line]:
        if (row := self._changes.chosen_row(frame)) is None:
            return wrap("After a change, this shows whether it helped.", width, "dim")
        found = self._effects.at(frame, row["change"])
        known = (change for change in found.changes if change in frame.changes)
        title = Chunk(" ".join(assignment(frame.description, change) for change in known), "strong")
        if not found.differences:
            waiting = "It takes two intervals on each side of a change to measure its effect."
            return [[title], *wrap(waiting, width, "dim")]
        spans = (format_duration(round(s, 1)) for s in (found.before_s, found.after_s))
        lines = [
            [title, Chunk("   {} before, {} after".format(*spans), "dim")],
            [Chunk(_cells("", "Before", "After", "Change", "Noise") + "Verdict", "dim")],
        ]
        for moved in found.differences:
            figure = frame.track.figures[moved.name]
            values = (figure.format(value) for value in (moved.before, moved.after))
            noise = format_change(moved.noise_pct).lstrip("+")
            cells = _cells(figure.label, *values, format_change(moved.change_pct), noise)
            lines.append(
                [Chunk(cells), Chunk(moved.verdict, _VERDICT_INKS.get(moved.verdict, "dim"))]
            )
        return lines


def _cells(label: str, *numbers: str) -> str:
    return fit(label, 16) + "".join(fit(number, 9, right=True) for number in numbers) + "  "


class _Effects:
    """Caches the effect of the chosen change.

    The effect is final once a later sample no longer extends it.
    """

    def __init__(self) -> None:
        self._of: tuple[Track, Change] | None = None
        self._effect = Effect((), 0.0, 0.0, ())
        self._indexes = range(0)  # the samples for which the cached effect is valid

    def at(self, frame: Frame, change: Change) -> Effect:
        same, index = (frame.track, change) == self._of, frame.index
        if not same or index not in self._indexes:
            found = effect(frame.track.timeline, change, index)
            final = (
                same and index > self._indexes.start and 0 < found.after_s == self._effect.after_s
            )
            self._of, self._effect = (frame.track, change), found
            self._indexes = range(index, sys.maxsize if final else index + 1)
        return self._effect


def _settings(frame: Frame) -> list[Row]:
    """Lists the changeable settings first. For a source with a look, non-default ones lead."""
    parameters = parameters_in_use(frame.description, frame.settings)
    if frame.description.look:
        parameters.sort(key=lambda each: frame.track.run.settings.get(each.name) == each.factory)
    parameters.sort(key=lambda parameter: (parameter.ignored, not parameter.live))
    return [_setting(frame, parameter) for parameter in parameters]


def _setting(frame: Frame, parameter: Parameter) -> Row:
    name = parameter.name
    value, start = frame.settings.value(name), frame.track.run.settings.get(name)
    other = frame.other.settings.value(name) if frame.other else value
    signs = "*" * (value != start) + "+" * bool(frame.settings.own.get(name))
    return {
        "parameter": parameter,
        "name": name,
        "value": f"{shown(parameter, value)} {signs}".strip(),
        "other": "" if other == value else shown(parameter, other),
        "start": shown(parameter, start),
        "range": describe_usual_range(parameter),
        "restart": _RESTART[parameter.restart] + "?" * parameter.restart_unverified,
        "live": "unused" if parameter.ignored else "live" if parameter.live else "fixed",
        "effect": "fixed" if not parameter.live else "restart" if parameter.deferred else "live",
        "group": parameter.group,
        "help": parameter.help,
    }


def _changes(frame: Frame) -> list[Row]:
    rows: list[Row] = []
    for change in reversed(frame.changes):
        parameter = parameter_named(frame.description, change.name)
        rows.append(
            {
                "change": change,
                "t": change.t,
                "name": change.name,
                "old": shown(parameter, change.old),
                "new": shown(parameter, change.new),
                "nucleus": str(change.nucleus or "all"),
                "author": change.author,
            }
        )
    return rows
