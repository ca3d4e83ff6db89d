"""The form in which one setting is changed."""

from functools import partial

from nucmon.live.link import Answer
from nucmon.settings.parameter import Parameter
from nucmon.settings.values import describe_range
from nucmon.ui.commands.editor import Editor
from nucmon.ui.draw.lines import Chunk, Line, fit, hang, wrap
from nucmon.ui.keys import Action, Handlers
from nucmon.ui.model.frame import Frame
from nucmon.ui.model.settings import shown
from nucmon.ui.shell import Shell
from nucmon.ui.windows.window import Window

_LABEL_WIDTH = 12


class SettingForm(Window):
    """If the change is refused, the form stays open with the reason and the typed value."""

    takes_keys = True

    def __init__(self, shell: Shell, parameter: Parameter) -> None:
        super().__init__(shell, f"Change {parameter.name}", self._lines, 76)
        self._parameter = parameter
        self._editor = Editor()
        self._refusal = ""
        nuclei = shell.cursor.frame.latest.rows("nuclei") if parameter.per_nucleus else ()
        self._targets = [None, *(row["nucleus"] for row in nuclei if len(nuclei) > 1)]

    def press(self, key: str) -> None:
        self._editor.press(key)

    def paste(self, text: str) -> None:
        self._editor.insert(text)

    def handlers(self) -> Handlers:
        return {
            **super().handlers(),
            Action.PANEL: self._next_target,
            Action.UP: partial(self._offer, -1),
            Action.DOWN: partial(self._offer, 1),
            Action.OPEN: self._apply,
        }

    def _next_target(self) -> None:
        self._targets.append(self._targets.pop(0))

    def _apply(self) -> None:
        if not (value := self._editor.text.strip()):
            self.close()
            return
        where = f" NUCLEUS={self._targets[0]}" if self._targets[0] else ""
        self._shell.run(f"{self._parameter.name}={value}{where}", self._answered)

    def _answered(self, answer: Answer) -> None:
        self._refusal = "" if answer.ok else " ".join(answer.lines)
        if self._refusal:
            self._shell.window = self

    def _offer(self, steps: int) -> None:
        if choices := self._parameter.choices:
            text = self._editor.text
            at = choices.index(text) + steps if text in choices else min(steps, 0)
            self._editor.set(choices[at % len(choices)])

    def _lines(self, frame: Frame, width: int) -> list[Line]:
        parameter, nucleus, key = self._parameter, self._targets[0], self._shell.keymap.name
        now = shown(parameter, frame.settings.value(parameter.name, nucleus))
        start = shown(parameter, frame.track.run.settings.get(parameter.name))
        target = [
            Chunk(f"nucleus {nucleus}" if nucleus else "all nuclei", "strong", self._next_target)
        ]
        if len(self._targets) > 1:
            target.append(Chunk(f"   {key(Action.PANEL)} chooses one nucleus or all", "dim"))
        picking = (
            f"   {key(Action.UP)} and {key(Action.DOWN)} offer the choices"
            if parameter.choices
            else ""
        )
        return [
            *wrap(parameter.help, width),
            [],
            [_label("Now"), Chunk(now, "strong"), Chunk(f"   at the start {start}", "dim")],
            *hang(Chunk("Range", "dim"), _LABEL_WIDTH, describe_range(parameter), width),
            *([] if frame.description.look else [[_label("Apply to"), *target]]),
            [_label("New value"), *self._editor.draw(width - _LABEL_WIDTH)],
            *(wrap(self._refusal, width, "error") or [[]]),
            [Chunk(f" {key(Action.OPEN)}=Apply ", "reverse", self._apply), Chunk(picking, "dim")],
        ]


def _label(text: str) -> Chunk:
    return Chunk(fit(text, _LABEL_WIDTH), "dim")
