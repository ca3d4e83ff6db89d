"""What all screens share: views of panels, and the keys that work a list."""

from collections.abc import Sequence
from typing import ClassVar

from nucmon.metrics.schema import Row
from nucmon.ui.draw.lines import Line
from nucmon.ui.model.frame import Frame
from nucmon.ui.panels.grid import Grid
from nucmon.ui.panels.panel import Layout, Panel
from nucmon.ui.shell import Shell
from nucmon.ui.windows.details import details

_ROOMY = (116, 26)


class Screen:
    """A screen is built when it is first shown. Its `do_` methods answer the bindings."""

    name: ClassVar[str]
    help: ClassVar[str]
    commands: ClassVar[tuple[str, ...]] = ()  # that show it, besides its name
    tables: ClassVar[tuple[str, ...]] = ()  # it is offered if the source has any of them
    keys: ClassVar[tuple[str, ...]] = ()  # bindings for the key bar
    names_bottleneck: ClassVar[bool] = False  # so that the header need not

    def __init__(self, shell: Shell) -> None:
        self.shell = shell
        self.view = 0
        self.roomy = False

    @classmethod
    def names(cls) -> tuple[str, ...]:
        return (cls.name.upper(), *cls.commands)

    def views(self, frame: Frame) -> Sequence[Layout]:
        """The arrangements that the view key goes through."""
        raise NotImplementedError

    def layout(self) -> Layout:
        views = self.views(self.shell.cursor.frame)
        return views[self.view % len(views)]

    def panels(self, frame: Frame) -> list[Panel]:
        """Those of all its views."""
        return list(dict.fromkeys(panel for view in self.views(frame) for panel in view.panels()))

    def draw(self, frame: Frame, width: int, height: int) -> list[Line]:
        self.roomy = width >= _ROOMY[0] and height >= _ROOMY[1]
        return self.layout().draw(frame, width, height)

    def place(self, frame: Frame) -> tuple[int, int]:
        """Which view is on show, counted from 1, and how many there are."""
        count = len(self.views(frame))
        return self.view % count + 1, count

    def offered_keys(self) -> Sequence[str]:
        return self.keys

    def scroll(self, lines: int) -> None:
        """The mouse wheel turned."""

    def set_filter(self, text: str) -> None:
        self.shell.say(f"{self.name} has no list to filter.")

    def show_answer(self) -> bool:
        """Bring the answer to the last command into sight, if this screen can."""
        return False

    def settings_changed(self) -> None:
        """The operator has just changed a setting."""

    def do_view(self) -> None:
        self.view += 1


class ListScreen(Screen):
    """A screen with one list or more, of which one has the keys."""

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self._focus: Grid | None = None

    @property
    def grid(self) -> Grid:
        grids = self._grids()
        return self._focus if self._focus in grids and self._focus else grids[0]

    def draw(self, frame: Frame, width: int, height: int) -> list[Line]:
        self.roomy = width >= _ROOMY[0] and height >= _ROOMY[1]
        focus = self.grid
        for grid in self._grids():
            grid.focused, grid.clicked = grid is focus, self._clicked
        return super().draw(frame, width, height)

    def offered_keys(self) -> Sequence[str]:
        return [key for key in self.keys if key != "panel" or len(self._grids()) > 1]

    def open_row(self, grid: Grid, row: Row) -> None:
        self.shell.window = details(self.shell, grid, row)

    def scroll(self, lines: int) -> None:
        self.grid.move(lines)

    def set_filter(self, text: str) -> None:
        self.grid.filter, self.grid.chosen = text, 0

    def do_cancel(self) -> None:
        for grid in self._grids():
            grid.filter = ""

    def do_open(self) -> None:
        if row := self.grid.chosen_row(self.shell.cursor.frame):
            self.open_row(self.grid, row)

    def do_panel(self) -> None:
        grids = self._grids()
        self._focus = grids[(grids.index(self.grid) + 1) % len(grids)]

    def do_up(self) -> None:
        self.scroll(-1)

    def do_down(self) -> None:
        self.scroll(1)

    def do_page_up(self) -> None:
        self.scroll(-self.grid.page_rows)

    def do_page_down(self) -> None:
        self.scroll(self.grid.page_rows)

    def do_top(self) -> None:
        self.grid.choose(0)

    def do_bottom(self) -> None:
        self.grid.choose(len(self.grid.rows(self.shell.cursor.frame)))

    def do_sort(self) -> None:
        self.grid.sort_by_next(1)

    def do_sort_back(self) -> None:
        self.grid.sort_by_next(-1)

    def do_reverse(self) -> None:
        self.grid.reverse()

    def _grids(self) -> list[Grid]:
        return [panel for panel in self.layout().panels() if isinstance(panel, Grid)]

    def _clicked(self, grid: Grid, index: int) -> None:
        """A click chooses a row, and a click on the chosen row opens it."""
        if grid is self.grid and index == grid.chosen:
            self.do_open()
        self._focus = grid
        grid.choose(index)
