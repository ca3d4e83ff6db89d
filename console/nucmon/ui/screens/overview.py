"""The Overview screen, which shows the present verdict and the run's recent history."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from nucmon.ui.chrome.verdict import verdict_lines
from nucmon.ui.draw.lines import Chunk, Line, width_of
from nucmon.ui.keys import Action, Handlers
from nucmon.ui.model.derived import ACTIVE
from nucmon.ui.model.frame import Frame
from nucmon.ui.panels.columns import any_ink, load_ink
from nucmon.ui.panels.facts import Facts, Prose, figure
from nucmon.ui.panels.panel import Across, Down, Layout, Panel
from nucmon.ui.panels.plot import Lane, Layer, Plot, Stack
from nucmon.ui.panels.thread_map import ThreadMap
from nucmon.ui.panels.time_axis import MARK_SIGNS, shortened
from nucmon.ui.screens.screen import Screen
from nucmon.ui.shell import Shell
from nucmon.ui.windows.opening import open_culprit, open_finding

_ETR = Lane("etr", "accent", weight=2)
_RESPONSE = Lane("response_mean_us", "log")
_TAIL = Lane("response_p99_us", "flush")
_WAITS = Stack(
    "Active commands",
    "How many commands were in progress on average, stacked by what they were doing. Each layer is "
    "the time spent in that way, divided by the elapsed time",
    (
        Layer(ACTIVE["cpu_work_us"], "█", "cpu"),
        Layer(ACTIVE["wait_read_us"], "░", "read"),
        Layer(ACTIVE["wait_log_us"], "≡", "log"),
        Layer(ACTIVE["wait_flush_us"], "║", "flush"),
        Layer(ACTIVE["wait_full_us"], "╬", "full"),
        Layer(ACTIVE["wait_hold_us"], "▒", "hold"),
        Layer(ACTIVE["wait_queued_us"], "o", "queued"),
    ),
    weight=8,
)
_VERDICT_LINES = 2
_VERDICT = [("Verdict", "The worst problem now. The Advice screen has the evidence")]


class OverviewScreen(Screen):
    name = "Overview"
    short_name = "Main"
    help = "What limits the engine now, with throughput, response time and waits over time."
    tables = ("system",)
    keys = (Action.ZOOM,)

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        has_waits = _WAITS.pruned(shell.cursor.frame.track.offer) is not None
        figures = Facts(
            "Figures",
            figure("etr"),
            figure("transactions_per_s"),
            *[figure("active_commands")] * (not has_waits),  # else the chart's legend shows it
            figure("response_p50_us"),
            figure("response_p99_us"),
            figure("reads_per_s"),
            figure("writes_per_s"),
            figure("structure_full_per_s", ink=any_ink),
            figure("nucleus_busy_pct", ink=load_ink, gauge=True),
            figure("disk_busy_pct", ink=load_ink, gauge=True),
            figure("queue_fill_pct", ink=load_ink, gauge=True),
        )
        marks = Marks("Changes and alerts")
        sentence = verdict("")
        self._small = (
            Down(sentence, Plot("", _ETR, _RESPONSE, _WAITS)),
            Down(sentence, Across(figures, marks)),
        )
        boxed = verdict("Verdict")
        lanes = (replace(lane, weight=lane.weight + 1) for lane in (_ETR, _RESPONSE, _TAIL))
        charts = Down(
            Plot("Where commands spend their time", replace(_WAITS, weight=12)),
            Plot("Throughput and response time", *lanes, names_marks=False),
        )
        self._roomy = (
            Down(boxed, Across(charts, Down(figures, ThreadMap(), marks), weights=(7, 3))),
            Down(boxed, charts),
        )

    def views(self, frame: Frame) -> Sequence[Layout]:
        return self._roomy if self.roomy else self._small

    def offered_keys(self) -> Sequence[Action]:
        return [*[Action.OPEN] * bool(self.shell.cursor.frame.diagnosis.top), *self.keys]

    def handlers(self) -> Handlers:
        return {**super().handlers(), Action.OPEN: partial(open_verdict, self.shell)}


def open_verdict(shell: Shell) -> None:
    """Opens the verdict's culprit, or its finding if it has none."""
    if (top := shell.cursor.frame.diagnosis.top) and not open_culprit(shell, top):
        open_finding(shell, top)


def verdict(title: str) -> Prose:
    return Prose(title, _sentence, _VERDICT_LINES, _VERDICT)


def _sentence(frame: Frame, width: int) -> list[Line]:
    return verdict_lines(frame.diagnosis, width, _VERDICT_LINES)


class Marks(Panel):
    """Lists the changes, alerts and operator's marks, newest first."""

    def need(self, frame: Frame, width: int) -> int:
        return 3

    def content(self, frame: Frame, width: int, height: int) -> list[Line]:
        lines = []
        for mark in frame.track.journal.marks(until=frame.horizon_t)[: -height - 1 : -1]:
            sign, ink = MARK_SIGNS[mark.kind]
            line = [Chunk(f"{frame.wall_time(mark.t):%H:%M:%S}", "dim"), Chunk(f" {sign} ", ink)]
            lines.append([*line, Chunk(shortened(mark.label, width - width_of(line)))])
        return lines or [[Chunk("None so far", "dim")]]
