"""Help, put together from the declarations of screens, columns, figures, keys and commands."""

from collections.abc import Iterable, Sequence

from nucmon.errors import InputError
from nucmon.metrics.own_figures import figures_shown
from nucmon.settings.values import describe_range
from nucmon.source import Operation
from nucmon.ui.chrome import header
from nucmon.ui.draw.lines import Line, wrap
from nucmon.ui.keys import HELP_SECTIONS, Action, Keymap
from nucmon.ui.model.frame import Frame
from nucmon.ui.model.settings import parameter_named, shown
from nucmon.ui.panels.panel import Glossary
from nucmon.ui.screens.screen import Screen
from nucmon.ui.shell import Shell
from nucmon.ui.windows.window import Window, sections

_TYPING = (
    "Letters always go to the ===> line. While it is empty, digits choose a screen, and arrows "
    "and punctuation are the keys listed below."
)
_FOR_ONE = " Add NUCLEUS=n for one nucleus."
_ASSIGNMENT = (
    "NAME=VALUE",
    f"Change a setting, or several at once.{_FOR_ONE} NAME alone shows it",
)


def screen_help(shell: Shell, screen: Screen) -> Window:
    def write(frame: Frame, width: int) -> list[Line]:
        told: Glossary = []
        parts: dict[str, Glossary] = {}
        for panel in screen.panels(frame):
            terms = [term for term in panel.glossary(frame) if term not in told]
            title = panel.title or screen.name
            parts[title] = [*parts.get(title, ()), *terms]
            told += terms
        parts["Header"] = header.glossary(frame)
        parts |= {title: _keys(shell.keymap, title) for title in HELP_SECTIONS}
        opening = [*wrap(screen.about(), width, "strong"), *wrap(_TYPING, width)]
        return [*opening, *sections([*parts.items()], width)]

    return Window(shell, f"Help: {screen.name}", write, 110)


def command_help(shell: Shell, groups: Sequence[tuple[str, Sequence[Operation]]]) -> Window:
    parameters, (usage, text) = shell.cursor.frame.description.parameters, _ASSIGNMENT
    if not any(parameter.per_nucleus for parameter in parameters):
        text = text.replace(_FOR_ONE, "")
    parts = [("Settings", [(usage, text)])] if shell.link and parameters else []
    parts += [(title, [_operation(each) for each in group]) for title, group in groups]
    return Window(shell, "Commands", lambda _, width: sections(parts, width)[1:], 110)


def word_help(shell: Shell, operations: Iterable[Operation], word: str) -> Window:
    frame, name = shell.cursor.frame, word.upper()
    terms = [_operation(operation) for operation in operations if operation.name == name]
    terms += [
        (f.label, f.help)
        for f in figures_shown(frame.description.tables).values()
        if name in (f.name.upper(), f.label.upper())
    ]
    if parameter := parameter_named(frame.description, name):
        terms += [
            (parameter.name, parameter.help),
            ("Now", shown(parameter, frame.settings.value(parameter.name))),
            ("Range", describe_range(parameter)),
        ]
    if not terms:
        advice = f"{shell.keymap.name(Action.COMMANDS)} lists the commands"
        raise InputError(f"{word!r} is not a command, setting or figure. {advice}")
    return Window(shell, f"Help: {name}", lambda _, width: sections([("", terms)], width)[2:], 90)


def _operation(operation: Operation) -> tuple[str, str]:
    asks = " It asks for confirmation." if operation.confirm else ""
    return operation.name + operation.usage, f"{operation.help.rstrip('.')}.{asks}"


def _keys(keymap: Keymap, section: str) -> Glossary:
    actions = (action for action in Action if action.section == section)
    return [("  ".join(keymap.names(action)), action.help) for action in actions]
