"""Lays out the screens that a source declares, to suit the size of the terminal."""

from collections.abc import Sequence
from functools import partial
from typing import ClassVar

from nucmon.source.look import Group, Page, View
from nucmon.ui.keys import Action, Handlers
from nucmon.ui.model.frame import Frame
from nucmon.ui.panels.declared_grid import declared_grid
from nucmon.ui.panels.facts import Facts, figure
from nucmon.ui.panels.panel import Across, Down, Layout, Panel
from nucmon.ui.panels.plot import Lane, Plot
from nucmon.ui.screens.overview import Marks, open_verdict, verdict
from nucmon.ui.screens.screen import ListScreen
from nucmon.ui.shell import Shell

_INKS = ("cpu", "read", "hold", "log", "flush", "queued", "full", "accent")
_SHARED_ROOM = 6  # rows that a list asks for beside other panels
_SMALL_LINES = 13  # inside a panel at 80x24
_VERDICT_LINES = 2


class DeclaredScreen(ListScreen):
    page: ClassVar[Page]
    leads: ClassVar[bool]

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self._roomy: list[Layout] = []
        self._small: list[Layout] = []
        for view in self.page.views:
            self._lay_out(view, shell.cursor.frame)

    @classmethod
    def of(cls, page: Page, *, leads: bool) -> type["DeclaredScreen"]:
        """Makes a screen class for a page. With `leads`, it also shows the verdict and marks."""
        about = {"name": page.name, "help": page.help, "commands": page.commands}
        return type(page.name, (cls,), {**about, "page": page, "leads": leads})

    def views(self, frame: Frame) -> Sequence[Layout]:
        return self._roomy if self.roomy else self._small

    def offered_keys(self) -> Sequence[Action]:
        lists = len(self._grids())
        charted = any(isinstance(panel, Plot) for panel in self.layout().panels())
        keys = [Action.OPEN, Action.SORT, Action.FILTER] if lists else []
        return keys + [Action.PANEL] * (lists > 1) + [Action.ZOOM] * charted

    def handlers(self) -> Handlers:
        if self.leads and not self._grids():
            return {**super().handlers(), Action.OPEN: partial(open_verdict, self.shell)}
        return super().handlers()

    def _lay_out(self, view: View, frame: Frame) -> None:
        room = _SHARED_ROOM if view.charts or len(view.listings) > 1 else None
        grids = [declared_grid(each, frame.description.tables, room) for each in view.listings]
        for grid in grids:
            grid.stretches = len(grids) > 1 or not view.charts
        figures = frame.track.figures
        facts: list[Panel] = [
            Facts(
                group.title,
                *(figure(n, figures, gauge=figures[n].unit == "percent") for n in group.figures),
            )
            for group in view.readings
        ]
        last = len(view.charts) - 1
        plots = [
            Plot(group.title, *_lanes(group), names_marks=number == last)
            for number, group in enumerate(view.charts)
        ]
        if self.leads and facts:
            facts.append(Marks("Changes and alerts"))
        beside: list[Layout] = [Down(*each) for each in (plots, facts) if each]
        if len(beside) > 1:
            beside = [Across(*beside, weights=(7, 3))]
        elif facts:
            beside = [Across(*facts)]
        top = [verdict("Verdict")] * self.leads
        self._roomy.append(Down(*top, *grids, *beside))
        lines = _SMALL_LINES - _VERDICT_LINES * self.leads
        parts: list[Layout] = [*grids, *_small_plots(view.charts, lines)]
        parts += [Across(*facts[first : first + 2]) for first in range(0, len(facts), 2)]
        self._small += [Down(*[verdict("")] * self.leads, part) for part in parts]


def _lanes(group: Group) -> list[Lane]:
    if group.same_scale:
        alike = " ".join(group.figures)
        return [Lane(n, _ink(at), scale_with=alike) for at, n in enumerate(group.figures)]
    return [Lane(name, _ink(at - 1), weight=2) for at, name in enumerate(group.figures)]


def _ink(number: int) -> str:
    return _INKS[number % len(_INKS)]


def _small_plots(groups: Sequence[Group], lines: int) -> list[Plot]:
    """Packs charts into as few panels as possible, each of at most `lines` lines."""
    panels: list[list[Group]] = []
    for group in groups:
        together = [*panels[-1], group] if panels else []
        if together and sum(lane.weight for g in together for lane in _lanes(g)) < lines:
            panels[-1] = together
        else:
            panels.append([group])
    return [
        Plot(
            ", ".join(group.title for group in panel),
            *(lane for group in panel for lane in _lanes(group)),
        )
        for panel in panels
    ]
