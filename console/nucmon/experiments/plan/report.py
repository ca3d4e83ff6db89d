"""A growth plan as text and as JSON."""

from collections.abc import Iterator, Mapping
from typing import Any

from nucmon.adabas.nucleus.catalog import PARAMETERS
from nucmon.adabas.nucleus.rules import shown
from nucmon.analysis.section import align
from nucmon.diagnosis.verdict import NONE
from nucmon.experiments.plan.result import Period, Plan, Step
from nucmon.experiments.whatif.evidence import THREADS
from nucmon.experiments.whatif.forecast import Range
from nucmon.experiments.whatif.projection import PROJECTED, SERVED
from nucmon.experiments.whatif.report import change_pct, wrapped
from nucmon.formats.text import clean, format_change, listed
from nucmon.settings.values import format_value

_COLUMNS = {
    "response_p99_us": "p99",
    "cpu_busy_pct": "CPU",
    "nucleus_busy_pct": "Nucleus",
    "arm_busy_pct": "Arms",
    "knee_used_pct": "Knee",
    THREADS: "Threads",
    "queue_fill_pct": "Queue",
}
_MOST_COLUMNS = 3  # with a range in each, no more fit in 80 characters


def plan_json(plan: Plan) -> dict[str, Any]:
    return {
        "modelled": True,
        "growth_pct": plan.growth.load_pct.likely,
        "data_growth_pct": plan.growth.data_pct.likely,
        "horizon_months": plan.horizon_months,
        "objectives": list(plan.objectives),
        "first_miss_months": plan.first_miss.likely,
        "earliest_miss_months": plan.first_miss.earliest,
        "latest_miss_months": plan.first_miss.latest,
        "uncured": [
            {"months": each.months, "objective": each.objective, "resource": each.fault.resource}
            for each in plan.uncured
        ],
        "steps": [_step_json(step) for step in plan.steps],
        "periods": [_period_json(period) for period in plan.periods],
        "run": {row.name: row.run for row in plan.fit},
        "fit": {row.name: row.fit for row in plan.fit},
        "assumptions": list(plan.assumptions),
        "warnings": list(plan.warnings),
    }


def plan_lines(plan: Plan) -> Iterator[str]:
    yield from wrapped(f"Growth plan for {plan.subject}")
    load, data = map(_growth, (plan.growth.load_pct, plan.growth.data_pct))
    yield from wrapped(f"Each year the load grows by {load}, and the data by {data}.")
    yield from wrapped(f"All figures are modelled, not measured: by {plan.method}.")
    for sentence in plan.warnings:
        yield from ("", *wrapped(f"Warning: {sentence}"))
    yield from ("", *wrapped(headline(plan)))
    for step in plan.steps:
        yield from ("", *_step_lines(plan, step))
    for each in plan.uncured:
        sentence = f"nucmon found no change that meets {each.objective}. {each.fault.title}."
        yield from (
            "",
            *wrapped(f"{f'From month {each.months}' if each.months else 'Now'}: {sentence}"),
        )
    yield from ("", "Each period, with the likely figure and its range", *_periods_table(plan))
    yield from ("", "Objectives", *(clean(f"  {text}") for text in plan.objectives))
    yield from ("", "The fit", *_fit_table(plan))
    yield from ("", "Assumptions")
    for sentence in plan.assumptions:
        yield from wrapped(sentence, "  - ")


def headline(plan: Plan) -> str:
    miss, horizon = plan.first_miss, plan.horizon_months
    if miss.likely is None:
        risk = f" In the worst case one is missed in month {miss.earliest}."
        return f"Every objective is met for {horizon} months.{risk * (miss.earliest is not None)}"
    fault = next(period.fault for period in plan.periods if period.fault)
    latest = f"after month {horizon}" if miss.latest is None else f"month {miss.latest}"
    spread = f" (month {miss.earliest} to {latest})" * (miss.earliest != miss.latest)
    when = f"first missed in month {miss.likely}" if miss.likely else "already missed today"
    return f"An objective is {when}{spread}. {fault.title}."


def why_missed(period: Period) -> str:
    return " ".join(_cause_and_misses(period))


def _cause_and_misses(period: Period) -> tuple[str, str]:
    assert period.fault
    load = f" at {period.load:.2f} times today's load" * bool(period.months)
    return f"{period.fault.title}{load}.", f"Missed: {'; '.join(period.missed)}."


def change_in_words(step: Step) -> str:
    old = {n: format_value(PARAMETERS[n], value) or "not set" for n, value in step.was.items()}
    parts = [f"{shown(step.set, name)} (was {old[name]})" for name in step.set]
    if step.arms:
        parts.append(f"{step.arms[1]:,} disk arms (was {step.arms[0]:,})")
    return listed(parts)


def _step_json(step: Step) -> dict[str, Any]:
    before = _period_json(step.before)
    return {
        "months": step.months,
        "set": dict(step.set),
        "was": dict(step.was),
        "arms": step.arms and step.arms[1],
        "restart": bool(step.restart),
        **{key: before[key] for key in ("problem", "resource", "missed")},
        "after": _period_json(step.after),
    }


def _period_json(period: Period) -> dict[str, Any]:
    return {
        "months": period.months,
        "load": period.load,
        "data": period.data,
        "met": period.met,
        "at_risk": period.at_risk,
        "problem": period.fault.problem if period.fault else NONE,
        "resource": period.fault and period.fault.resource,
        "missed": list(period.missed),
        **dict.fromkeys(PROJECTED),
        **{name: found.likely for name, found in period.figures.items()},
        "ranges": {name: found._asdict() for name, found in period.figures.items()},
    }


def _step_lines(plan: Plan, step: Step) -> Iterator[str]:
    yield from wrapped(f"{_when(step.before)}: {change_in_words(step)}")
    restart = f"Real Adabas needs a restart for {listed(list(step.restart))}." * bool(step.restart)
    for sentence in (*_cause_and_misses(step.before), restart):
        yield from wrapped(sentence, "  ")
    names = [
        n for n in plan.objective_figures if any(n in text.lower() for text in step.before.missed)
    ]
    rows = [["", "Without", "With"]]
    for name in dict.fromkeys((*names, *{"response_p99_us"} & step.before.figures.keys())):
        cells = (_ranged(name, period.figures) for period in (step.before, step.after))
        rows.append([PROJECTED[name].label, *cells])
    yield from (f"    {line}" for line in align(rows, [False] * 3))


def _periods_table(plan: Plan) -> Iterator[str]:
    """Shows the figures that an objective fails on, then the response time, then the fullest."""
    failed = [text.lower() for period in plan.periods for text in period.missed]
    names = [n for n in plan.objective_figures if n != SERVED and any(n in t for t in failed)]
    last = plan.periods[-1].figures
    usual = sorted(_COLUMNS.keys() & last.keys(), key=lambda n: (n[-3:] != "_us", -last[n].likely))
    names = list(dict.fromkeys((*names, *usual)))[:_MOST_COLUMNS]
    rows = [["Month", "Load", *(_COLUMNS.get(n, PROJECTED[n].label) for n in names), ""]]
    cured = {step.months: step.after for step in plan.steps}
    for period in plan.periods:
        status = "at risk" if period.at_risk else ""
        cells = (_ranged(name, period.figures) for name in names)
        rows.append(
            [str(period.months), f"{period.load:.2f}", *cells, status if period.met else "MISSED"]
        )
        if after := cured.get(period.months):
            rows.append(["", "", *(_ranged(name, after.figures) for name in names), "changed"])
    yield from (f"  {line}" for line in align(rows, [True, True, *[False] * (len(names) + 1)]))


def _fit_table(plan: Plan) -> Iterator[str]:
    rows = [["", "Run", "Fit", "Error"]]
    for row in plan.fit:
        figure, error = PROJECTED[row.name], format_change(change_pct(row.run, row.fit))
        rows.append([figure.label, figure.format(row.run), figure.format(row.fit), error])
    yield from (f"  {line}" for line in align(rows, (False, True, True, True)))


def _ranged(name: str, figures: Mapping[str, Range]) -> str:
    figure = PROJECTED[name]
    if name not in figures:
        return figure.format(None)
    if figure.unit == "percent":
        low, likely, high = (f"{value:.0f}" for value in figures[name])
        likely += "%"
    else:
        low, likely, high = map(figure.format, figures[name])
    return likely if low == high else f"{likely} ({low}-{high})"


def _growth(pct: Range) -> str:
    return f"{pct.likely:.3g}%" + f" ({pct.low:.3g}% to {pct.high:.3g}%)" * (pct.low != pct.high)


def _when(period: Period) -> str:
    return f"By month {period.months}" if period.months else "Now"
