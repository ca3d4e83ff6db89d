"""The base classes of screens, which handle views and the keys for lists."""

from collections.abc import Sequence
from functools import lru_cache, partial
from typing import ClassVar

from nucmon.metrics.schema import Row
from nucmon.ui.draw.lines import Line
from nucmon.ui.keys import Action, Handlers
from nucmon.ui.model.frame import Frame
from nucmon.ui.model.offer import Offer
from nucmon.ui.panels.columns import words
from nucmon.ui.panels.grid import Grid
from nucmon.ui.panels.panel import Layout, Panel
from nucmon.ui.shell import Shell
from nucmon.ui.windows.opening import open_row

_ROOMY = (116, 26)


@lru_cache(64)
def _pruned(view: Layout, offer: Offer) -> Layout | None:
    return view.pruned(offer)


class Screen:
    """One tab of the console. It is built when it is first shown."""

    name: ClassVar[str]
    short_name: ClassVar[str] = ""  # for its tab, if the full names of all tabs do not fit
    help: ClassVar[str]
    commands: ClassVar[tuple[str, ...]] = ()  # other commands that show it, besides its name
    tables: ClassVar[tuple[str, ...]] = ()  # it is offered if the source has any of them
    keys: ClassVar[tuple[Action, ...]] = ()  # the actions that the key bar offers

    def __init__(self, shell: Shell) -> None:
        self.shell = shell
        self.view = 0
        self.roomy = False

    @classmethod
    def names(cls) -> tuple[str, ...]:
        return tuple(filter(None, (cls.name.upper(), cls.short_name.upper(), *cls.commands)))

    def views(self, frame: Frame) -> Sequence[Layout]:
        """Returns the layouts that the View key cycles through."""
        raise NotImplementedError

    def about(self) -> str:
        """Returns the first paragraph of the screen's help."""
        return self.help

    def layout(self) -> Layout:
        views = self._offered_views(self.shell.cursor.frame)
        return views[self.view % len(views)]

    def panels(self, frame: Frame) -> list[Panel]:
        """Returns the panels of all its views."""
        views = self._offered_views(frame)
        return list(dict.fromkeys(panel for view in views for panel in view.panels()))

    def draw(self, frame: Frame, width: int, height: int) -> list[Line]:
        self.roomy = width >= _ROOMY[0] and height >= _ROOMY[1]
        return self.layout().draw(frame, width, height)

    def place(self, frame: Frame) -> tuple[int, int]:
        """Returns the number of the present view, counted from 1, and the number of views."""
        count = len(self._offered_views(frame))
        return self.view % count + 1, count

    def offered_keys(self) -> Sequence[Action]:
        return self.keys

    def scroll(self, lines: int) -> None:
        """Called when the mouse wheel turns."""

    def set_filter(self, text: str) -> None:
        self.shell.say(f"{self.name} has no list to filter.")

    def show_answer(self) -> bool:
        """Shows the answer to the last command if this screen can, and says whether it did."""
        return False

    def settings_changed(self) -> None:
        """Called after the operator has changed a setting."""

    def handlers(self) -> Handlers:
        return {Action.VIEW: self._next_view}

    def _offered_views(self, frame: Frame) -> Sequence[Layout]:
        """Returns the views without the panels that the source has no data for."""
        views = self.views(frame)
        return [kept for view in views if (kept := _pruned(view, frame.track.offer))] or views[:1]

    def _next_view(self) -> None:
        self.view += 1


class ListScreen(Screen):
    """A screen with lists. The list that has the focus receives the keys."""

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self._focus: Grid | None = None
        self._no_list = Grid("", lambda _: (), [words("", "", 1)])  # for a view that has none

    @property
    def grid(self) -> Grid:
        grids = self._grids() or [self._no_list]
        return self._focus if self._focus in grids and self._focus else grids[0]

    def draw(self, frame: Frame, width: int, height: int) -> list[Line]:
        self.roomy = width >= _ROOMY[0] and height >= _ROOMY[1]
        focus = self.grid
        for grid in self._grids():
            grid.focused, grid.clicked = grid is focus, self._clicked
        return super().draw(frame, width, height)

    def offered_keys(self) -> Sequence[Action]:
        return [key for key in self.keys if key is not Action.PANEL or len(self._grids()) > 1]

    def open_row(self, grid: Grid, row: Row) -> None:
        open_row(self.shell, grid, row)

    def scroll(self, lines: int) -> None:
        self.grid.move(lines)

    def set_filter(self, text: str) -> None:
        if self._grids():
            self.grid.filter, self.grid.chosen = text, 0
        else:
            self.shell.say("This view has no list to filter.")

    def handlers(self) -> Handlers:
        grid, frame = self.grid, self.shell.cursor.frame
        return {
            **super().handlers(),
            Action.CANCEL: self._drop_filters,
            Action.OPEN: self._open_chosen,
            Action.PANEL: self._focus_next,
            Action.UP: partial(grid.move, -1),
            Action.DOWN: partial(grid.move, 1),
            Action.PAGE_UP: partial(grid.move, -grid.page_rows),
            Action.PAGE_DOWN: partial(grid.move, grid.page_rows),
            Action.TOP: partial(grid.choose, 0),
            Action.BOTTOM: lambda: grid.choose(len(grid.rows(frame))),
            Action.SORT: partial(grid.sort_by_next, 1),
            Action.SORT_BACK: partial(grid.sort_by_next, -1),
            Action.REVERSE: grid.reverse,
        }

    def _drop_filters(self) -> None:
        for grid in self._grids():
            grid.filter = ""

    def _open_chosen(self) -> None:
        if row := self.grid.chosen_row(self.shell.cursor.frame):
            self.open_row(self.grid, row)

    def _focus_next(self) -> None:
        if grids := self._grids():
            self._focus = grids[(grids.index(self.grid) + 1) % len(grids)]

    def _grids(self) -> list[Grid]:
        return [panel for panel in self.layout().panels() if isinstance(panel, Grid)]

    def _clicked(self, grid: Grid, index: int) -> None:
        """A click chooses a row, and a click on the chosen row opens it."""
        if grid is self.grid and index == grid.chosen:
            self._open_chosen()
        self._focus = grid
        grid.choose(index)
