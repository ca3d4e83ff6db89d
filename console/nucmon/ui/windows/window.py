"""The base class of windows, which float over the screen and can scroll."""

import sys
from collections.abc import Callable, Sequence
from functools import partial

from nucmon.ui.draw.boxes import MARGIN, box
from nucmon.ui.draw.lines import Chunk, Line, hang, inked, printable
from nucmon.ui.keys import Action, Handlers
from nucmon.ui.model.frame import Frame
from nucmon.ui.panels.panel import Glossary
from nucmon.ui.shell import Shell

Write = Callable[[Frame, int], list[Line]]


class Window:
    """Shows what `write(frame, width)` returns, so it updates with the screen below."""

    ink = "accent"
    takes_keys = False  # if true, it receives every key and the command line gets none

    def __init__(self, shell: Shell, title: str, write: Write, width: int = 100) -> None:
        self._shell = shell
        self._title = title
        self._write = write
        self._width = width
        self._top = 0
        self._page = 1

    def press(self, key: str) -> None:
        """Receives the keys that it has no handler for, if `takes_keys` is set."""

    def paste(self, text: str) -> None:
        """Receives pasted text, if `takes_keys` is set."""

    def draw(self, frame: Frame, width: int, height: int) -> list[Line]:
        width = min(self._width, width)
        lines = self._write(frame, width - MARGIN)
        self._page = max(min(len(lines), height - 2), 1)
        self._top = max(min(self._top, len(lines) - self._page), 0)
        foot = [Chunk(f"{self._shell.keymap.name(Action.CANCEL)}=Close", "dim", self.close)]
        if len(lines) > self._page:
            more = self._top + self._page < len(lines)
            foot.append(
                Chunk(
                    "  More..." if more else "  Bottom", "strong", partial(self.scroll, self._page)
                )
            )
        framed = box(
            lines[self._top : self._top + self._page],
            width,
            self._page + 2,
            title=[Chunk(printable(self._title), "title")],
            foot=foot,
            ink=self.ink,
        )
        return [inked(line, "band") for line in framed]

    def scroll(self, lines: int) -> None:
        self._top = max(self._top + lines, 0)

    def close(self) -> None:
        self._shell.window = None

    def handlers(self) -> Handlers:
        return {
            Action.CANCEL: self.close,
            Action.OPEN: self.close,
            Action.UP: partial(self.scroll, -1),
            Action.DOWN: partial(self.scroll, 1),
            Action.PAGE_UP: partial(self.scroll, -self._page),
            Action.PAGE_DOWN: partial(self.scroll, self._page),
            Action.TOP: partial(self.scroll, -self._top),
            Action.BOTTOM: partial(self.scroll, sys.maxsize),
        }


def sections(parts: Sequence[tuple[str, Glossary]], width: int) -> list[Line]:
    """Draws each glossary under its heading."""
    indent = min(max((len(term) for _, terms in parts for term, _ in terms), default=0) + 4, 26)
    lines: list[Line] = []
    for heading, terms in parts:
        if terms:
            lines += [[], [Chunk(heading, "title")]]
        for term, meaning in terms:
            lines += hang(Chunk(f"  {printable(term)}", "strong"), indent, meaning, width)
    return lines
