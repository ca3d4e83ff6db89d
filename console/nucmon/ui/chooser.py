"""The list from which the user chooses what to watch, before the console opens."""

from collections.abc import Callable
from functools import partial

from nucmon.live.configuration import load_config
from nucmon.source.questions import Choice, Menu
from nucmon.ui.draw.boxes import MARGIN, box
from nucmon.ui.draw.canvas import Canvas
from nucmon.ui.draw.lines import Chunk, Line, fit
from nucmon.ui.draw.themes import Painter
from nucmon.ui.keys import Action, Keymap
from nucmon.ui.launch import preferences
from nucmon.ui.terminal.app import TerminalApp

_OTHER_LINES = 4  # two borders, the headings and the keys


def choose(menu: Menu, should_leave: Callable[[], bool] = lambda: False) -> Choice | None:
    """Returns None if the user leaves without choosing."""
    return Chooser(menu, *preferences(load_config())).show(should_leave)


class Chooser(TerminalApp[Choice]):
    def __init__(self, menu: Menu, keymap: Keymap, painter: Painter) -> None:
        super().__init__(Canvas(self.menu, painter))
        self._menu = menu
        self._keys = keymap
        self._chosen = 0
        self._page_rows = 1

    def menu(self, width: int, height: int) -> list[Line]:
        headings, *rows = self._menu.lines()
        self._page_rows = max(height - _OTHER_LINES, 1)
        first = self._chosen - self._chosen % self._page_rows
        lines = [[Chunk(f"  {headings}", "dim")]]
        for index, row in enumerate(rows[first : first + self._page_rows], first):
            sign, ink = (">", "reverse") if index == self._chosen else (" ", "")
            text = fit(f"{sign} {row}", max(width - MARGIN, 1))
            lines.append([Chunk(text, ink, partial(self._open, index))])
        title = [Chunk(self._menu.title, "strong")]
        place = [Chunk(f"{self._chosen + 1} of {len(rows)}", "dim")]
        keys = "   ".join(f"{self._keys.name(a)}={a.label}" for a in (Action.OPEN, Action.QUIT))
        return [*box(lines, width, height - 1, title=title, foot=place), [Chunk(f" {keys}")]]

    def press(self, key: str) -> None:
        count = len(self._menu.choices)
        steps = {
            Action.UP: -1,
            Action.DOWN: 1,
            Action.PAGE_UP: -self._page_rows,
            Action.PAGE_DOWN: self._page_rows,
            Action.TOP: -count,
            Action.BOTTOM: count,
        }
        action = self._keys.action(key)
        if action is Action.OPEN:
            self._open(self._chosen)
        elif action in (Action.QUIT, Action.CANCEL):
            self.exit()
        elif action and action in steps:
            self._chosen = min(max(self._chosen + steps[action], 0), count - 1)

    def _open(self, index: int) -> None:
        self.exit(self._menu.choices[index])
