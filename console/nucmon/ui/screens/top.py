"""The Top screen, which ranks users, programs, files and commands over an interval or a range."""

from collections.abc import Sequence
from functools import partial

from nucmon.formats.text import format_duration
from nucmon.ui.draw.lines import Chunk, Line
from nucmon.ui.keys import Action, Handlers
from nucmon.ui.model.frame import Frame
from nucmon.ui.panels.facts import Prose
from nucmon.ui.panels.grid import Grid
from nucmon.ui.panels.panel import Across, Down, Layout
from nucmon.ui.panels.top_grid import TopGrid
from nucmon.ui.screens.screen import ListScreen
from nucmon.ui.shell import Shell

_SMALL = (("blockers", "users"), ("programs", "files"), ("commands",), ("slowest",))
_ROOMY = (("blockers",), ("users",), ("programs", "files"), ("commands", "slowest"))
_BLOCKER_ROWS = 2
_SHARED_ROWS = 4
_RANGE = [("Range", "The last interval, or the time that the Average key or RANGE has chosen")]


class TopScreen(ListScreen):
    name = "Top"
    help = (
        "The users, programs, files and commands that took the most time, and the users who kept "
        "others waiting, in the last interval or in a range."
    )
    keys = (Action.OPEN, Action.PANEL, Action.SORT, Action.FILTER)

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        frame = shell.cursor.frame
        grids = {
            key: TopGrid(ranking, frame, _BLOCKER_ROWS if key == "blockers" else _SHARED_ROWS)
            for key, ranking in frame.track.top.lists.items()
        }
        for key, grid in grids.items():
            grid.stretches = key != "blockers"
        heading = Prose("", self._range, 1, _RANGE)
        small, rows = (
            [kept for keys in plan if (kept := [grids[key] for key in keys if key in grids])]
            for plan in (_SMALL, _ROOMY)
        )
        self._small = [Down(heading, *each) for each in small]
        self._roomy = [Down(heading, *(Across(*row) for row in rows)), *self._small]

    @property
    def grid(self) -> Grid:
        """Until the operator chooses a list, the first one with rows has the focus."""
        grids, frame = self._grids(), self.shell.cursor.frame
        filled = (grid for grid in grids if grid.filter or grid.rows(frame))
        return super().grid if self._focus in grids else next(filled, super().grid)

    def scroll(self, lines: int) -> None:
        self._focus = self.grid
        super().scroll(lines)

    def handlers(self) -> Handlers:
        steps = {Action.UP: partial(self.scroll, -1), Action.DOWN: partial(self.scroll, 1)}
        return {**super().handlers(), **steps}

    def views(self, frame: Frame) -> Sequence[Layout]:
        return self._roomy if self.roomy else self._small

    def _range(self, frame: Frame, width: int) -> list[Line]:
        interval, key = frame.interval, self.shell.keymap.name(Action.AVERAGE)
        start, end = (frame.wall_time(sample.t) for sample in (interval.before, interval.after))
        length = format_duration(round(interval.seconds, 1))
        whole = "since the start" if frame.restart is None else "since the restart"
        other = "last interval" if frame.averaged else whole
        return [
            [
                Chunk(f"{start:%H:%M:%S} to {end:%H:%M:%S} ({length})", "strong"),
                Chunk(f"   {key}", "accent", self.shell.cursor.toggle_average),
                Chunk(f"={other}   ", "dim", self.shell.cursor.toggle_average),
                Chunk("RANGE FROM TO", "accent", lambda: self.shell.suggest("RANGE ")),
                Chunk("=any other", "dim"),
            ]
        ]
