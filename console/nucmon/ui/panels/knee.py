"""The knee curve of a governed machine, with the present point on it."""

from dataclasses import dataclass
from itertools import groupby

from nucmon.metrics.figures import ratio
from nucmon.ui.draw.lines import Chunk, Line
from nucmon.ui.model.frame import Frame
from nucmon.ui.panels.panel import Glossary, Panel

GUIDELINE_PCT = 70
"""IBM advises keeping interactive work below this percentage of the knee."""

_GUTTER = 5
_PAST_MAXIMUM = 1.12
_POINT = Chunk("●", "strong")
_INTERACTIVE, _CFINT, _BATCH = Chunk("█", "accent"), Chunk("▒", "flush"), Chunk("·", "log")
_LEGEND = ((_INTERACTIVE, "interactive"), (_CFINT, "CFINT"), (_BATCH, "batch"), (_POINT, "now"))


@dataclass(frozen=True, slots=True)
class Curve:
    """IBM's formula, with all figures in percent of the machine."""

    knee: float
    maximum: float

    @classmethod
    def of(cls, frame: Frame) -> "Curve | None":
        knee, maximum = (
            ratio(frame.latest.system.get(n), 1e4) for n in ("knee_ppm", "maximum_ppm")
        )
        return cls(knee, maximum) if knee and maximum else None

    def effective(self, interactive: float) -> float:
        """Returns the share that interactive work takes together with its CFINT charge."""
        if interactive <= self.knee or self.maximum <= self.knee:
            return interactive
        past = (interactive - self.knee) / (self.maximum - self.knee)
        return self.knee + past * (100 - self.knee)


class KneeCurve(Panel):
    """Charts how the machine is divided at each level of interactive use."""

    stretches = True

    def need(self, frame: Frame, width: int) -> int:
        return 10

    def note(self, frame: Frame) -> Line:
        return [
            span for sign, word in _LEGEND for span in (Chunk(" "), sign, Chunk(f" {word}", "dim"))
        ]

    def content(self, frame: Frame, width: int, height: int) -> list[Line]:
        curve, columns, rows = Curve.of(frame), width - _GUTTER, height - 2
        if curve is None or columns < 10 or rows < 2:
            return []
        step = min(curve.maximum * _PAST_MAXIMUM, 100) / columns
        grid = [
            [_area(curve, (x + 0.5) * step, 100 * (y + 0.5) / rows) for x in range(columns)]
            for y in range(rows)
        ]
        if (interactive := frame.figures["interactive_pct"]) is not None:
            taken = interactive + (frame.figures["cfint_pct"] or 0)
            x = min(int(interactive / step), columns - 1)
            grid[min(int(taken / 100 * rows), rows - 1)][x] = _POINT
        scale = {rows - 1: "100%", rows // 2: "50%", 0: "0%"}
        lines = [
            [
                Chunk(f"{scale.get(y, ''):>{_GUTTER - 1}}{'┤' if y in scale else '│'}", "dim"),
                *_joined(grid[y]),
            ]
            for y in reversed(range(rows))
        ]
        return [*lines, *_axis(curve, step, columns)]

    def glossary(self, frame: Frame) -> Glossary:
        return [
            (
                "Knee curve",
                "Interactive use grows from left to right, and each column shows how IBM divides "
                "the machine. The point is what interactive work and CFINT really took",
            ),
            ("guide", f"{GUIDELINE_PCT}% of the knee. IBM advises staying below it"),
            ("max", "The most that interactive work can have. There CFINT takes all the rest"),
        ]


def _area(curve: Curve, interactive: float, share: float) -> Chunk:
    if interactive > curve.maximum:
        return Chunk(" ")
    if share <= interactive:
        return _INTERACTIVE
    return _CFINT if share <= curve.effective(interactive) else _BATCH


def _joined(cells: list[Chunk]) -> Line:
    return [Chunk(cell.text * len(list(run)), cell.ink) for cell, run in groupby(cells)]


def _axis(curve: Curve, step: float, columns: int) -> list[Line]:
    """Draws a tick for the knee, the maximum and the guideline, and labels where they fit."""
    rule, labels = ["─"] * columns, [" "] * columns
    landmarks = (
        ("knee" if curve.maximum > curve.knee else "limit", curve.knee),
        ("max", curve.maximum),
        ("guide", curve.knee * GUIDELINE_PCT / 100),
    )
    for word, pct in landmarks[:: 1 if curve.maximum > curve.knee else 2]:
        x, label = min(int(pct / step), columns - 1), f"{word} {pct:.1f}%"
        rule[x] = "┬"
        ending_there = x + 1 - len(label)
        for start in (*range(ending_there, x + 1), ending_there - 1):
            end = start + len(label)
            if start >= 0 and end <= columns and set(labels[max(start - 1, 0) : end + 1]) == {" "}:
                labels[start:end] = label
                break
    return [[Chunk(" " * _GUTTER + "".join(cells), "dim")] for cells in (rule, labels)]
