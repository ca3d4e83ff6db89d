"""Every word that the command line knows, with its help and what may follow it."""

from collections.abc import Sequence
from typing import NamedTuple

from nucmon.settings.parameter import Parameter
from nucmon.settings.values import describe_range
from nucmon.source import Operation
from nucmon.ui.draw.themes import THEMES
from nucmon.ui.model.frame import Frame
from nucmon.ui.model.settings import parameters_in_use, shown

OWN = (
    Operation("HELP", "Explain this screen, or a command, a setting or a figure", " [NAME]"),
    Operation(
        "GOTO", "Jump to a time into the run (90s), a time of day (@14:03), or by +10s", " TIME"
    ),
    Operation(
        "RANGE",
        "Show Top, totals and averages from one time to another, such as @14:03 @14:10, or for the "
        "last -5m",
        " FROM [TO]",
    ),
    Operation("SPEED", "Set the playback speed, from 0.25 to 100", " FACTOR"),
    Operation("FIND", "Search the log, starting from the newest message", " TEXT"),
    Operation("SAVE", "Save the settings as an ADARUN deck", " FILE"),
    Operation("THEME", f"Change the colours: {', '.join(THEMES)}", " NAME"),
    Operation("QUIT", "Leave the console. Q and EXIT do the same"),
)


class Word(NamedTuple):
    text: str  # what completion writes
    help: str


class Vocabulary:
    def __init__(self, operations: Sequence[Operation], *, settable: bool) -> None:
        self.operations = operations
        self._settable = settable

    def completions(self, frame: Frame, line: str) -> tuple[str, list[Word]]:
        """Returns the line up to its last word, and the possible completions of that word."""
        cut = max(line.rfind(" "), line.rfind(",")) + 1
        head, last = line[:cut], line[cut:]
        words = self._words(frame, head.upper().split(), last)
        return head, [word for word in words if word.text.upper().startswith(last.upper())]

    def help(self, frame: Frame, line: str) -> str:
        """Returns the help of the command or setting that is being typed."""
        words = line.replace(",", " ").upper().split() or [""]
        first, last = (word.partition("=")[0] for word in (words[0], words[-1]))
        for operation in self.operations:
            if operation.name == first and ("=" not in words[0] or operation.usage):
                return f"{operation.name}{operation.usage}: {operation.help}"
        named = (p for p in self._parameters(frame) if p.name.upper() == last)
        return next((_about(frame, parameter) for parameter in named), "")

    def _parameters(self, frame: Frame) -> Sequence[Parameter]:
        return parameters_in_use(frame.description, frame.settings) if self._settable else ()

    def _words(self, frame: Frame, before: Sequence[str], last: str) -> list[Word]:
        parameters = self._parameters(frame)
        if "=" in last:
            name = last.partition("=")[0].upper()
            return [
                Word(f"{p.name}={value}", "")
                for p in parameters
                if p.name.upper() == name and (p.choices or last.endswith("="))
                for value in p.choices or [shown(p, frame.settings.value(p.name))]
                if " " not in value
            ]
        operations = [Word(o.name + "=" * o.usage.startswith("="), o.help) for o in self.operations]
        settings = [Word(f"{p.name}=", p.help) for p in parameters if p.live]
        if not before:
            return [*operations, *settings]
        if before == ["THEME"]:
            return [Word(name, "") for name in THEMES]
        if before == ["HELP"]:
            return [word._replace(text=word.text.rstrip("=")) for word in (*operations, *settings)]
        if any(parameter.per_nucleus for parameter in parameters):
            settings.append(Word("NUCLEUS=", "For one nucleus only"))
        return settings if "=" in before[0] else []


def _about(frame: Frame, parameter: Parameter) -> str:
    now = shown(parameter, frame.settings.value(parameter.name))
    return f"{parameter.name} is {now} ({describe_range(parameter)}). {parameter.help}"
