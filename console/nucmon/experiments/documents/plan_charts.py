"""Draws the charts of a growth plan: what a history has shown, and what the plan predicts."""

import math
import re
from collections.abc import Iterator, Sequence
from datetime import date

from nucmon.analysis.html.chart import Marker
from nucmon.analysis.html.outlook import Outlook, Point
from nucmon.experiments.documents.evidence import spelt_out
from nucmon.experiments.plan.result import Period, Plan
from nucmon.experiments.whatif.projection import PROJECTED
from nucmon.formats.quantities import read_duration
from nucmon.history.charts import Series

_BOUND = re.compile(r"(\w+)\s*[<>]=?\s*(\d+(?:\.\d+)?)\s*(%|[a-z]*)")
_USUAL = ("response_p99_us", "etr")
_TICKS = 4


def month_name(today: date, months: int) -> str:
    years, month = divmod(today.month - 1 + months, 12)
    return f"{date(today.year + years, month + 1, 1):%b %Y}"


def failing_figures(plan: Plan, periods: Sequence[Period]) -> list[str]:
    """The figures that the objectives which these periods miss are about."""
    words = {
        w for each in periods for text in each.missed for w in re.findall(r"\w+", text.lower())
    }
    return [name for name in plan.objective_figures if name in words]


def main_figures(plan: Plan, most: int) -> list[str]:
    """Those that miss an objective, then response and load, and then the busiest resources."""
    last = plan.periods[-1].figures
    shares = [n for n in plan.objective_figures if n in last and PROJECTED[n].unit == "percent"]
    busy = [name for name in shares if PROJECTED[name].better != "higher"]
    busy.sort(key=lambda name: -last[name].likely)
    names = dict.fromkeys((*failing_figures(plan, plan.periods), *_USUAL, *busy))
    return [name for name in names if name in last][:most]


def predicted_charts(plan: Plan, today: date, names: Sequence[str]) -> Iterator[str]:
    cured = {step.months: [step.after] for step in plan.steps}
    periods = [each for period in plan.periods for each in (period, *cured.get(period.months, ()))]
    every = math.ceil(plan.horizon_months / _TICKS)
    ticks = [(m, month_name(today, m)) for m in range(0, plan.horizon_months + 1, every)]
    markers = [Marker(s.months, str(n), f"Step {n}") for n, s in enumerate(plan.steps, 1)]
    for name in names:
        figure, note = PROJECTED[name], "Modelled. The band is the range"
        points = [Point(p.months, *p.figures[name]) for p in periods if name in p.figures]
        limit = _limit(name, plan.objectives)
        yield Outlook(spelt_out(figure), note, figure.unit, points, ticks, limit, markers).html()


def history_chart(series: Series) -> str:
    points = [Point(day.toordinal(), v, v, v) for day, v in series.values.items()]
    if not points:
        return ""
    first, last = min(series.values), max(series.values)
    days = range(first.toordinal(), last.toordinal() + 1, max((last - first).days // _TICKS, 1))
    ticks = [(day, f"{date.fromordinal(day):%d %b}") for day in days]
    return Outlook(series.title, f"By day, {first} to {last}", series.unit, points, ticks).html()


def _limit(name: str, objectives: Sequence[str]) -> float | None:
    """The bound of an objective as plain as `response_p99_us < 20ms`. Others get no line."""
    for text in objectives:
        if (match := _BOUND.fullmatch(text.lower())) and match[1] == name:
            if match[3] in ("", "%"):
                return float(match[2])
            if name.endswith("_us") and (seconds := read_duration(match[2] + match[3])):
                return seconds * 1e6
    return None
