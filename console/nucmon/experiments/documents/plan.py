"""The document for `nucmon plan`: when growth misses an objective, and each change that is due."""

from collections.abc import Mapping
from datetime import date
from pathlib import Path

from nucmon.analysis.html import render
from nucmon.analysis.report.opening import Opening
from nucmon.analysis.section import Field, Section
from nucmon.experiments.documents.document import written
from nucmon.experiments.documents.evidence import spelt_out
from nucmon.experiments.documents.plan_charts import (
    failing_figures,
    main_figures,
    month_name,
    predicted_charts,
)
from nucmon.experiments.documents.plan_start import Origin, from_history, from_run
from nucmon.experiments.plan.planner import PlanRequest
from nucmon.experiments.plan.report import change_in_words, headline, why_missed
from nucmon.experiments.plan.result import Period, Plan, Step
from nucmon.experiments.whatif.forecast import Range
from nucmon.experiments.whatif.projection import PROJECTED
from nucmon.experiments.whatif.report import change_pct
from nucmon.formats.text import format_change

_TEMPLATE = Path(__file__).with_name("plan.html.jinja")
_MODELLED = "The predictions are modelled, not measured."
_MOST_CHARTS, _MOST_COLUMNS = 4, 3
_SOON_MONTHS = 3


def plan_page(plan: Plan, request: PlanRequest, origin: Origin) -> str:
    if origin.history:
        start = from_history(plan, request, origin, origin.history)
    else:
        start = from_run(plan, request, origin)
    steps = [
        {
            "when": _when(start.today, step.months),
            "change": change_in_words(step),
            "why": why_missed(step.before),
            "proposal": proposal,
            "effect": _effect(plan, step),
        }
        for step, proposal in zip(plan.steps, start.proposals, strict=True)
    ]
    page = render(
        _TEMPLATE,
        title=f"Growth plan for {plan.subject}",
        heading=[_growth(plan, start.today), *start.cautions, written()],
        warning=_MODELLED,
        plan=plan,
        verdict=Opening(_level(plan, bool(start.trends)), headline(plan), (), "", {}),
        start=start,
        steps=steps,
        uncured=[(_when(start.today, each.months), each) for each in plan.uncured],
        charts=[*predicted_charts(plan, start.today, main_figures(plan, _MOST_CHARTS))],
        periods=_periods(plan, start.today),
        fit=_fit(plan),
    )
    return str(page)


def _level(plan: Plan, has_trends: bool) -> str:
    miss = plan.first_miss
    if miss.likely is None:
        return "none" if miss.earliest is None and not (plan.warnings or has_trends) else "info"
    return "error" if miss.likely <= _SOON_MONTHS or plan.uncured else "warning"


def _growth(plan: Plan, today: date) -> str:
    load, data = (
        f"{pct.likely:.3g}%" + f" ({pct.low:.3g}% to {pct.high:.3g}%)" * (pct.low != pct.high)
        for pct in (plan.growth.load_pct, plan.growth.data_pct)
    )
    return (
        f"From {month_name(today, 0)} to {month_name(today, plan.horizon_months)}. "
        f"Each year the load grows by {load}, and the data by {data}."
    )


def _when(today: date, months: int) -> str:
    return f"By {month_name(today, months)} (month {months})" if months else "Now"


def _effect(plan: Plan, step: Step) -> Section:
    names = dict.fromkeys((*failing_figures(plan, [step.before]), "response_p99_us"))
    rows = [
        {
            "figure": spelt_out(PROJECTED[name]),
            "without": _ranged(name, step.before.figures),
            "with": _ranged(name, step.after.figures),
        }
        for name in names
        if name in step.before.figures
    ]
    fields = (
        Field("figure", "Modelled, with ranges", "text"),
        Field("without", "Without the change", "text"),
        Field("with", "With it", "text"),
    )
    return Section("effect", "", fields, rows)


def _periods(plan: Plan, today: date) -> Section:
    names = [name for name in main_figures(plan, _MOST_COLUMNS + 1) if name != "etr"]
    names = names[:_MOST_COLUMNS]
    cured = {step.months: (n, step.after) for n, step in enumerate(plan.steps, 1)}

    def row(period: Period, month: str) -> dict[str, str]:
        state = "Missed" if not period.met else "At risk" if period.at_risk else "Met"
        cells = {name: _ranged(name, period.figures) for name in names}
        return {"month": month, "load": f"{period.load:.2f}", "state": state, **cells}

    rows = []
    for period in plan.periods:
        rows.append(row(period, f"{period.months}: {month_name(today, period.months)}"))
        if period.months in cured:
            number, after = cured[period.months]
            rows.append(row(after, f"With step {number}"))
    fields = (
        Field("month", "Month", "text"),
        Field("load", "Load"),
        *(Field(name, PROJECTED[name].label, "text") for name in names),
        Field("state", "Objectives", "text"),
    )
    return Section("periods", "", fields, rows)


def _fit(plan: Plan) -> Section:
    rows = [
        {
            "figure": spelt_out(figure := PROJECTED[row.name]),
            "run": figure.format(row.run),
            "fit": figure.format(row.fit),
            "error": format_change(change_pct(row.run, row.fit)),
        }
        for row in plan.fit
    ]
    fields = (
        Field("figure", "", "text"),
        Field("run", "The run"),
        Field("fit", "Model of the run"),
        Field("error", "Error"),
    )
    return Section("fit", "", fields, rows)


def _ranged(name: str, figures: Mapping[str, Range]) -> str:
    figure = PROJECTED[name]
    if name not in figures:
        return figure.format(None)
    write = "{:.0f}%".format if figure.unit == "percent" else figure.format
    low, likely, high = map(write, figures[name])
    return likely if low == high else f"{likely} ({low} to {high})"
