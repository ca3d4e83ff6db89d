"""The Overhead screen, which shows interactive work, CFINT, batch and any interactive knee."""

from collections.abc import Sequence

from nucmon.formats.text import format_percent
from nucmon.ui.draw.lines import Line, wrap
from nucmon.ui.keys import Action
from nucmon.ui.model.derived import OVERHEAD
from nucmon.ui.model.frame import Frame
from nucmon.ui.panels.dedicated import dedicated_facts, dedicated_finding, dedicated_plot
from nucmon.ui.panels.facts import Fact, Facts, Prose, figure
from nucmon.ui.panels.knee import GUIDELINE_PCT, Curve, KneeCurve
from nucmon.ui.panels.panel import Across, Down, Layout
from nucmon.ui.panels.plot import Lane, Plot
from nucmon.ui.panels.processor import largest_overhead, processor_time
from nucmon.ui.screens.screen import Screen
from nucmon.ui.shell import Shell

_NOTICEABLE_CFINT_PCT = 0.5
_AT_THE_LIMIT_PCT = 97
_WITH_MIXED = "With workload=mixed, this screen also sets interactive work against batch."


class OverheadScreen(Screen):
    name = "Overhead"
    help = (
        "How the processors are shared between interactive work, CFINT and batch. On a governed "
        "machine CFINT takes ever more of them past the interactive knee; elsewhere it is only "
        "the overhead of running the nuclei. A dedicated server also charges for other work, once "
        "favoured work uses less than three times as much."
    )
    commands = ("CFINT",)
    tables = ("jobs",)
    keys = (Action.ZOOM,)

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self._sentence = Prose("", _sentence, 2)
        self._curve = KneeCurve("Knee")
        self._causes = processor_time(shell.cursor.frame.description)
        self._shares = Facts(
            "Shares",
            figure("interactive_pct", gauge=True),
            figure("favoured_pct", gauge=True, needs="favoured_us"),
            figure("cfint_pct", ink=lambda _: "flush", gauge=True),
            figure("batch_pct", ink=lambda _: "log", gauge=True),
            figure("knee_used_pct", ink=_knee_ink, gauge=True, needs="knee_ppm"),
            figure("interactive_response_us", label="Response"),
            Fact(
                "Bands dropped",
                lambda frame: frame.latest.system.get("bands_dropped"),
                "Priority bands by which QDYNPTYADJ has lowered the interactive jobs",
                ink=lambda bands: "warning" if bands else "",
                needs="knee_ppm",
            ),
        )
        self._classes = Plot(
            "Over time",
            Lane("interactive_pct", "accent"),
            Lane("cfint_pct", "flush"),
            Lane("batch_pct", "log"),
            Lane("interactive_response_us", "hold", "Response"),
        )
        self._plain = Plot("Over time", Lane("cpu_busy_pct", "cpu"), Lane(OVERHEAD, "flush"))
        sentence = Prose("", _dedicated_sentence, 2)
        facts, plot = dedicated_facts(), dedicated_plot()
        self._dedicated = Down(sentence, Across(plot, facts, weights=(2, 1)))
        self._roomy_dedicated = Down(
            sentence, Across(plot, Down(facts, self._causes), weights=(5, 2))
        )

    def views(self, frame: Frame) -> Sequence[Layout]:
        side = Down(self._shares, self._causes)
        parts: Sequence[Layout]
        if frame.figures["interactive_pct"] is None:
            both = Across(self._plain, self._causes, weights=(2, 1))
            parts = [both] if self.roomy else [self._plain, self._causes]
        elif Curve.of(frame) is None and self.roomy:
            parts = [Across(self._classes, side, weights=(2, 1))]
        elif Curve.of(frame) is None:
            parts = [Across(self._shares, self._causes), self._classes]
        elif self.roomy:
            parts = [Across(Down(self._curve, self._classes), side, weights=(5, 2))]
        else:
            parts = [Across(self._curve, self._shares, weights=(2, 1)), self._classes, self._causes]
        views: list[Layout] = [Down(self._sentence, part) for part in parts]
        if frame.figures["other_pct"] is not None and frame.figures["interactive_pct"] is not None:
            views.insert(0, self._roomy_dedicated if self.roomy else self._dedicated)
        return views


def _knee_ink(used_pct: float) -> str:
    return "error" if used_pct > 100 else "warning" if used_pct >= GUIDELINE_PCT else ""


def _sentence(frame: Frame, width: int) -> list[Line]:
    text, ink = _finding(frame)
    return wrap(text, width, ink)


def _dedicated_sentence(frame: Frame, width: int) -> list[Line]:
    text, ink = dedicated_finding(frame.figures)
    return wrap(text, width, ink)


def _overhead(frame: Frame) -> str:
    if not (overhead_pct := frame.figures[OVERHEAD]):
        return ""
    share = f"Overhead takes {format_percent(overhead_pct)} of the machine"
    return f"{share}; its largest part is {largest_overhead(frame)}."


def _finding(frame: Frame) -> tuple[str, str]:
    curve, used_pct = Curve.of(frame), frame.figures["knee_used_pct"]
    if frame.figures["interactive_pct"] is None:
        return f"{_overhead(frame)} {_WITH_MIXED}".strip(), ""
    if curve is None or used_pct is None:
        how = "modelled" if frame.description.modelled else "measured"
        return f"This machine has no knee and charges nothing: CFINT is the {how} overhead.", "dim"
    cfint_pct, batch = frame.figures["cfint_pct"] or 0, format_percent(frame.figures["batch_pct"])
    if used_pct > 100 and cfint_pct >= _NOTICEABLE_CFINT_PCT:
        taken = f"CFINT takes {format_percent(cfint_pct)} of the machine, and batch is left {batch}"
        return f"Interactive work is past the knee: {taken}.", "error"
    if curve.maximum <= curve.knee and used_pct >= _AT_THE_LIMIT_PCT:
        return f"Interactive work is held to its rating, and waits. Batch keeps {batch}.", "warning"
    where = f"Interactive work is at {used_pct:.0f}% of the knee"
    if used_pct >= GUIDELINE_PCT:
        return f"{where}, above the guideline of {GUIDELINE_PCT}%. Peaks will cross it.", "warning"
    return f"{where}, within the guideline of {GUIDELINE_PCT}%.", "good"
