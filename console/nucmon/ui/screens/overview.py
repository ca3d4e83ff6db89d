"""The Overview screen, which shows the present bottleneck and the run's recent history."""

from collections.abc import Sequence

from nucmon.formats.text import format_clock
from nucmon.ui.draw.lines import Chunk, Line, width_of, wrap
from nucmon.ui.keys import Action
from nucmon.ui.model.frame import Frame
from nucmon.ui.panels.columns import any_ink, load_ink
from nucmon.ui.panels.facts import Facts, Prose, figure
from nucmon.ui.panels.panel import Across, Down, Layout, Panel
from nucmon.ui.panels.plot import MARK_SIGNS, Lane, Plot, shortened
from nucmon.ui.panels.thread_map import ThreadMap
from nucmon.ui.screens.screen import Screen
from nucmon.ui.shell import Shell

_ETR = Lane("etr", "accent", weight=3)
_RESPONSE = Lane("response_mean_us", "log", weight=2)
_TAIL = Lane("response_p99_us", "flush", weight=2)
_TIME = (
    Lane("on_cpu_pct", "cpu", "CPU"),
    Lane("wait_read_pct", "read", "Read"),
    Lane("wait_hold_pct", "hold", "Hold"),
    Lane("wait_log_pct", "log", "Log write"),
    Lane("wait_flush_pct", "flush", "Flush"),
    Lane("wait_full_pct", "full", "Structure full"),
    Lane("wait_queued_pct", "queued", "Queued"),
)
_VERDICT = [("Bottleneck", "What holds commands up most, judged from where their time goes")]


class OverviewScreen(Screen):
    name = "Overview"
    help = "What limits the engine now, with throughput, response time and waits over time."
    tables = ("system",)
    keys = (Action.ZOOM,)
    names_bottleneck = True

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        figures = Facts(
            "Figures",
            figure("etr"),
            figure("transactions_per_s"),
            figure("active_commands"),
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
            Down(sentence, Plot("", _ETR, _RESPONSE, *_TIME)),
            Down(sentence, Across(figures, marks)),
        )
        boxed = verdict("Bottleneck")
        charts = Down(
            Plot("Throughput", Lane("etr", "accent", weight=5), axis=False),
            Plot("Response time", _RESPONSE, _TAIL, axis=False),
            Plot("Where commands spend their time", *_TIME),
        )
        self._roomy = (
            Down(boxed, Across(charts, Down(figures, ThreadMap(), marks), weights=(7, 3))),
            Down(boxed, charts),
        )

    def views(self, frame: Frame) -> Sequence[Layout]:
        return self._roomy if self.roomy else self._small


def verdict(title: str) -> Prose:
    return Prose(title, _sentence, 2, _VERDICT)


def _sentence(frame: Frame, width: int) -> list[Line]:
    found = frame.bottleneck
    return wrap(found.sentence, width, "good" if found.level == "info" else found.level)


class Marks(Panel):
    """Lists the changes, alerts and operator's marks, newest first."""

    def need(self, frame: Frame, width: int) -> int:
        return 3

    def content(self, frame: Frame, width: int, height: int) -> list[Line]:
        lines = []
        for mark in frame.track.journal.marks(until=frame.horizon_t)[: -height - 1 : -1]:
            sign, ink = MARK_SIGNS[mark.kind]
            line = [Chunk(format_clock(mark.t), "dim"), Chunk(f" {sign} ", ink)]
            lines.append([*line, Chunk(shortened(mark.label, width - width_of(line)))])
        return lines or [[Chunk("None so far", "dim")]]
