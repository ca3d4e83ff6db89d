"""The advice screen: the present findings, one key to apply one, and the miss-ratio curve."""

from collections.abc import Sequence
from functools import lru_cache

from nucmon.analysis.miss_curve import miss_curve
from nucmon.diagnosis.findings import Finding
from nucmon.diagnosis.remedy import typed
from nucmon.diagnosis.rule import Case
from nucmon.diagnosis.wording import COST, LEVELS
from nucmon.formats.text import format_number, format_percent
from nucmon.metrics.interval import Interval
from nucmon.metrics.schema import Row
from nucmon.ui.chrome.verdict import verdict_ink
from nucmon.ui.draw.graphs import bar
from nucmon.ui.draw.lines import Chunk, Line, fit, wrap
from nucmon.ui.keys import Action, Handlers
from nucmon.ui.model.frame import Frame
from nucmon.ui.model.offer import has_standard_screens
from nucmon.ui.panels.columns import GridColumn, words
from nucmon.ui.panels.facts import Prose
from nucmon.ui.panels.grid import Grid
from nucmon.ui.panels.panel import Across, Down, Layout
from nucmon.ui.panels.plot import Lane, Plot
from nucmon.ui.screens.screen import ListScreen
from nucmon.ui.shell import Shell
from nucmon.ui.windows.confirmation import Confirmation
from nucmon.ui.windows.opening import finding_lines, open_culprit, open_finding

_INTERVALS = 10  # of the miss curve, so that it holds still
_LINES = 7  # below the list, on the smallest terminal
_INKS = {"Error": "error", "Warning": "warning", "Note": "dim"}
_SIZES = {50: "Half", 100: "Now", 200: "Twice", 400: "4 times"}

_COLUMNS = (
    words("Level", "level", 7, "An error loses work, or stalls it outright", ink=_INKS.__getitem__),
    GridColumn("Cost", "cost_pct", 6, format_percent, COST),
    words("Finding", "title", 36, "What is wrong", grow=24, ink=lambda _: "strong"),
    words("Try", "command", 18, "What applying it does", grow=40),
)
_CURVE = [
    ("Efficiency", "Buffer efficiency with that LBP, estimated from a sample of the blocks"),
    ("Reads", "Disk reads with that LBP, as a percentage of the present ones"),
]


class AdviceScreen(ListScreen):
    name = "Advice"
    help = "What is wrong now, costliest first: who is behind it, since when, and what to try."
    commands = ("ADVISE",)
    keys = (Action.OPEN, Action.APPLY, Action.UNDO)

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self._case = lru_cache(1)(_recent)
        self._list = Grid("Findings", self._rows, _COLUMNS, room=3)
        self._evidence = Prose("What to do, and why", self._tell_briefly, _LINES)
        self._cause = Prose("What lies behind it", self._tell_cause, _LINES)
        self._whole = Prose("The chosen finding", self._tell, 13)
        self._curve = Prose("If LBP were another size", self._draw_curve, 5, _CURVE)
        self._outcome = Plot("What changes did", Lane("etr", "accent", weight=3))

    def views(self, frame: Frame) -> Sequence[Layout]:
        tables = {table.name for table in frame.description.tables}
        curve = [self._curve] * ("miss_curve" in tables)
        if not self.roomy:
            return [Down(self._list, below) for below in (self._evidence, self._cause, *curve)]
        middle = Across(self._whole, *curve, weights=(2, 1)[: 1 + len(curve)])
        outcome = [self._outcome] * has_standard_screens(frame.description)
        return [Down(self._list, middle, *outcome)]

    def offered_keys(self) -> Sequence[Action]:
        return (Action.OPEN,) if self._why_not_applicable() else self.keys

    def handlers(self) -> Handlers:
        return {**super().handlers(), Action.APPLY: self._apply}

    def _apply(self) -> None:
        finding = self._chosen(self.shell.cursor.frame)
        line = _first_cure(finding) if finding else ""
        if why_not := self._why_not_applicable() or (not line and "There is no setting to apply."):
            self.shell.say(why_not, "warning")
        else:
            self.shell.run(line)

    def open_row(self, grid: Grid, row: Row) -> None:
        line = row["command"]
        if open_culprit(self.shell, row["finding"]):
            return
        if self._why_not_applicable() or not line:
            open_finding(self.shell, row["finding"])
        else:
            question = f"{row['title']}. Apply {line}?"
            self.shell.window = Confirmation(
                self.shell, line, question, lambda: self.shell.run(line)
            )

    def _why_not_applicable(self) -> str:
        link = self.shell.link
        if link is None or link.ended:
            return "This run is over, so nothing can be applied."
        if link.read_only:
            return "This console is read-only."
        if not self.shell.cursor.following:
            return f"This advice is old. {self.shell.keymap.name(Action.LIVE)} goes to the present."
        return ""

    def _rows(self, frame: Frame) -> list[Row]:
        return [
            {
                "finding": finding,
                "level": LEVELS[finding.advice.level],
                "cost_pct": finding.cost_pct,
                "title": finding.advice.title,
                "command": _first_cure(finding),
            }
            for finding in frame.diagnosis.findings
        ]

    def _chosen(self, frame: Frame) -> Finding | None:
        row = self._list.chosen_row(frame)
        return row["finding"] if row else None

    def _tell(self, frame: Frame, width: int, only: Sequence[str] = ()) -> list[Line]:
        if (finding := self._chosen(frame)) is None:
            return self._nothing(frame, width)
        return finding_lines(finding, frame, width, only)

    def _tell_briefly(self, frame: Frame, width: int) -> list[Line]:
        """Tells as much as fits, of what an operator needs first."""
        labels = ("Who", "Try", "Evidence", "When", "Restart")
        tellings = (self._tell(frame, width, labels[:count]) for count in (5, 4, 3))
        fitting = (lines for lines in tellings if len(lines) <= _LINES)
        return next(fitting, None) or self._tell(frame, width, labels[:2])

    def _tell_cause(self, frame: Frame, width: int) -> list[Line]:
        return self._tell(frame, width, ("When", "Cause", "Restart"))

    def _nothing(self, frame: Frame, width: int) -> list[Line]:
        return wrap(frame.diagnosis.sentence, width, verdict_ink(frame.diagnosis))

    def _draw_curve(self, frame: Frame, width: int) -> list[Line]:
        case = self._case(frame)
        points, pool_bytes = miss_curve(case.interval), case.settings.get("LBP")
        if not points or not isinstance(pool_bytes, int):
            text = "Too few of the sampled blocks missed the pool to tell."
            return wrap(text if case.interval.seconds > 0 else "Waiting for reads.", width, "dim")
        most_pct = max(point.reads_pct for point in points)
        lines = [[Chunk(_cells("", "LBP", "Efficiency", "Reads"), "dim")]]
        for point in points:
            text = _cells(
                _SIZES.get(point.lbp_pct, f"{point.lbp_pct}%"),
                typed(case, "LBP", pool_bytes * point.lbp_pct // 100),
                format_number(point.buffer_efficiency),
                f"{point.reads_pct:,.0f}%",
            )
            gauge = bar(100 * point.reads_pct / most_pct, max(width - len(text), 0), "read")
            lines.append([Chunk(text, "strong" * (point.lbp_pct == 100)), *gauge])
        return lines


def _first_cure(finding: Finding) -> str:
    return next(iter(finding.cures), "") if finding.lasting else ""


def _cells(size: str, value: str, efficiency: str, reads: str) -> str:
    numbers = zip((value, efficiency, reads), (7, 11, 7), strict=True)
    return fit(size, 7) + "".join(fit(text, room, right=True) for text, room in numbers) + " "


def _recent(frame: Frame) -> Case:
    """Returns the latest intervals, leaving out any that began before the last change."""
    first = max(frame.index - _INTERVALS, frame.restart or 0)
    if frame.changes:
        first = max(first, frame.track.timeline.index_at(frame.changes[-1].t) + 1)
    after = frame.latest.after
    before = frame.track.sample(first) if first < frame.index else after
    interval = Interval(frame.description.tables, before, after)
    return Case(frame.description, interval, frame.settings.common)
