"""Draws amounts side by side as horizontal bars, in inline SVG."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from nucmon.analysis.html import axis, render
from nucmon.formats.text import format_amount

_TEMPLATE = Path(__file__).with_name("bars.html.jinja")


@dataclass(frozen=True, slots=True)
class Bar:
    """A bar with a range is a prediction, and is drawn hollow."""

    label: str
    value: float
    range: tuple[float, float] | None = None


@dataclass(frozen=True, slots=True)
class Bars:
    WIDTH, LEFT, RIGHT, TOP, ROW = 560, 104, 456, 18, 24

    title: str
    unit: str
    bars: Sequence[Bar]
    note: str = ""  # under the title, such as the time that the amounts cover
    guideline: Bar | None = None  # a dashed line across the bars

    def html(self) -> str:
        """Returns a `figure` element, or nothing if there are no bars."""
        if not self.bars:
            return ""
        every = [*self.bars, *filter(None, [self.guideline])]
        reach = max((bar.range[1] for bar in every if bar.range), default=0)
        highest = axis.top(max(bar.value for bar in every), reach, self.unit)

        def x(value: float) -> float:
            return round(self.LEFT + (self.RIGHT - self.LEFT) * min(value / highest, 1), 1)

        ticks = axis.ticks(highest, self.unit)
        return render(
            _TEMPLATE, chart=self, x=x, ticks=ticks, highest=highest, amount=format_amount
        )
