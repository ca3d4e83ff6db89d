"""A window over the screen, with more lines than fit if need be."""

from collections.abc import Callable, Sequence

from nucmon.ui.draw.boxes import MARGIN, box
from nucmon.ui.draw.lines import Line, Span, hang, inked, printable
from nucmon.ui.model.frame import Frame
from nucmon.ui.panels.panel import Glossary
from nucmon.ui.shell import Shell

Write = Callable[[Frame, int], list[Line]]


class Window:
    """Shows whatever `write(frame, width)` returns, so it stays as live as the screen below."""

    ink = "accent"
    takes_keys = False  # all of them, so that the command line gets none

    def __init__(self, shell: Shell, title: str, write: Write, width: int = 100) -> None:
        self._shell = shell
        self._title = title
        self._write = write
        self._width = width
        self._top = 0
        self._page = 1

    def press(self, key: str) -> None:
        """A key that is no binding of this window's, if it takes keys."""

    def paste(self, text: str) -> None:
        """Pasted text, if it takes keys."""

    def draw(self, frame: Frame, width: int, height: int) -> list[Line]:
        width = min(self._width, width)
        lines = self._write(frame, width - MARGIN)
        self._page = max(min(len(lines), height - 2), 1)
        self._top = max(min(self._top, len(lines) - self._page), 0)
        foot = [Span(f"{self._shell.keymap.name('cancel')}=Close", "dim", self.do_cancel)]
        if len(lines) > self._page:
            more = self._top + self._page < len(lines)
            foot.append(Span("  More..." if more else "  Bottom", "strong", self.do_page_down))
        framed = box(
            lines[self._top : self._top + self._page],
            width,
            self._page + 2,
            title=[Span(printable(self._title), "title")],
            foot=foot,
            ink=self.ink,
        )
        return [inked(line, "band") for line in framed]

    def scroll(self, lines: int) -> None:
        self._top = max(self._top + lines, 0)

    def do_cancel(self) -> None:
        self._shell.window = None

    def do_open(self) -> None:
        self.do_cancel()

    def do_up(self) -> None:
        self.scroll(-1)

    def do_down(self) -> None:
        self.scroll(1)

    def do_page_up(self) -> None:
        self.scroll(-self._page)

    def do_page_down(self) -> None:
        self.scroll(self._page)

    def do_top(self) -> None:
        self._top = 0

    def do_bottom(self) -> None:
        self._top = 1 << 30


def sections(parts: Sequence[tuple[str, Glossary]], width: int) -> list[Line]:
    """Glossaries, each under its heading."""
    indent = min(max((len(term) for _, terms in parts for term, _ in terms), default=0) + 4, 26)
    lines: list[Line] = []
    for heading, terms in parts:
        if terms:
            lines += [[], [Span(heading, "title")]]
        for term, meaning in terms:
            lines += hang(Span(f"  {printable(term)}", "strong"), indent, meaning, width)
    return lines
