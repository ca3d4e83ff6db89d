"""The window for an answer that is too long for the message line."""

from nucmon.live.link import Answer
from nucmon.ui.draw.boxes import MARGIN
from nucmon.ui.draw.lines import Line, wrap
from nucmon.ui.model.frame import Frame
from nucmon.ui.shell import Shell
from nucmon.ui.windows.window import Window

_NARROWEST, _WIDEST = 40, 130


def answer_window(shell: Shell, command: str, answer: Answer) -> Window:
    def write(_: Frame, width: int) -> list[Line]:
        ink = "" if answer.ok else "error"
        return [line for text in answer.lines for line in wrap(text, width, ink) or [[]]]

    title = command if answer.ok else f"Refused: {command}"
    width = min(max(_NARROWEST, len(title) + 2, *map(len, answer.lines)), _WIDEST)
    return Window(shell, title, write, width + MARGIN)
