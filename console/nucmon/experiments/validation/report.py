"""The outcome of a validation, as lines for a terminal or as JSON."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from nucmon.analysis.section import align
from nucmon.experiments.trials.trial import Summary
from nucmon.experiments.validation.cases import (
    COST,
    GAIN,
    HIT_RATE,
    LATCH_WAITS,
    LOG_CHANNEL_CHANGE,
    LOG_WRITES,
    MeasuredCase,
)
from nucmon.experiments.validation.constants import ORIGINS
from nucmon.experiments.validation.judging import (
    FULL_COUNT,
    HALVED,
    IN_FACTORS,
    IN_POINTS,
    FigureComparison,
    Target,
    TargetResult,
)
from nucmon.experiments.validation.plot import scatter
from nucmon.formats.text import UNKNOWN, AtLeast, format_amount, format_change, format_number
from nucmon.metrics.catalog import FIGURES

_OWN = {
    HIT_RATE: ("Hit rate", "percent"),
    COST: ("CPU cost", "percent"),
    GAIN: ("Throughput gain", "percent"),
    LOG_CHANNEL_CHANGE: ("Log channel change", "percent"),
    HALVED: ("ETR at half scale", "per second"),
    FULL_COUNT: ("Structure-full count", "count"),
    LOG_WRITES: ("Log writes", "count"),
    LATCH_WAITS: ("Latch waits", "count"),
}
_SHARES = {0.5: "median", 0.9: "9 in 10", 1.0: "all"}
_PLOTTED = ("etr", "itr")


@dataclass(frozen=True, slots=True)
class Validation:
    cases: Sequence[MeasuredCase]
    results: Mapping[str, Summary]  # by id
    failures: Mapping[str, str]
    comparisons: Sequence[FigureComparison]
    verdicts: Sequence[TargetResult]
    notes: Sequence[str]
    commands_per_cpu_s: float  # the commands that the model really computed
    constants: Mapping[str, int] = field(default_factory=dict)  # how many there are of each origin

    @property
    def met(self) -> bool:
        return all(verdict.met for verdict in self.verdicts)

    @property
    def longest_s(self) -> float | None:
        return max((result["took_s"] for result in self.results.values()), default=None)


def validation_lines(validation: Validation) -> Iterator[str]:
    yield from _table(validation.comparisons)
    for figure in _PLOTTED:
        plotted = (c for c in validation.comparisons if c.figure == figure and not c.by_occurrence)
        if points := [(c.measured, c.modelled) for c in plotted if c.modelled]:
            yield from ("", f"{_label(figure)}: modelled against measured; the dots are agreement")
            yield from scatter(points)
    if validation.verdicts:
        rows = [("Target", "", "Runs", "Limit", "Reached", "", "Worst")]
        rows += map(_verdict_cells, validation.verdicts)
        yield from ("", *align(rows, (False, False, True, True, True, False, False)))
    if validation.results:
        yield ""
        yield (
            f"Speed: {format_number(validation.commands_per_cpu_s)} modelled commands a CPU "
            f"second; the longest case took {format_amount(validation.longest_s, 'seconds')}."
        )
    if counts := [f"{n} {ORIGINS[origin]}" for origin, n in validation.constants.items() if n]:
        yield f"Constants set from measured runs: {', '.join(counts)}."
        yield "Errors on the runs that set them understate the errors on other runs."
    if validation.notes:
        yield from ("", *validation.notes)


def validation_json(validation: Validation) -> dict[str, Any]:
    return {
        "modelled": True,
        "met": validation.met,
        "cases": [_case_json(validation, case) for case in validation.cases],
        "targets": [
            {
                "figure": verdict.target.figure,
                "of": _SHARES[verdict.target.share],
                "unit": _unit(verdict.target.figure),
                "limit": verdict.target.limit,
                "reached": _finite(verdict.reached),
                "met": verdict.met,
                "runs": len(verdict.comparisons),
                "worst": verdict.worst.case.id,
            }
            for verdict in validation.verdicts
        ],
        "speed": {
            "commands_per_cpu_s": validation.commands_per_cpu_s,
            "longest_s": validation.longest_s,
        },
        "constants": dict(validation.constants),
        "notes": list(validation.notes),
    }


def _case_json(validation: Validation, case: MeasuredCase) -> dict[str, Any]:
    result = validation.results.get(case.id, {})
    return {
        "id": case.id,
        "study": case.study,
        "figures": {
            each.figure: {
                "measured": each.measured,
                "is_lower_bound": isinstance(each.measured, AtLeast),
                "modelled": each.modelled,
                "error": _finite(each.error),
            }
            for each in validation.comparisons
            if each.case is case
        },
        "scale": result.get("settings", {}).get("machine.scale"),
        "took_s": result.get("took_s"),
        "failure": validation.failures.get(case.id),
    }


def _table(comparisons: Sequence[FigureComparison]) -> Iterator[str]:
    rows = [("Case", "Study", "Figure", "Measured", "Modelled", "Error")]
    for case, members in groupby(comparisons, key=lambda each: each.case):
        for number, each in enumerate(members):
            name, study = ("", "") if number else (case.id, case.study)
            measured, modelled = (_amount(each.figure, v) for v in (each.measured, each.modelled))
            rows.append((name, study, _label(each.figure), measured, modelled, _error(each)))
    return align(rows, (False, False, False, True, True, True))


def _verdict_cells(verdict: TargetResult) -> tuple[str, str, str, str, str, str, str]:
    target, worst, runs = verdict.target, verdict.worst, len(verdict.comparisons)
    limit, reached = _size(target, target.limit), _size(target, verdict.reached)
    if not target.limit:
        limit, reached = "agree", f"{sum(not each.error for each in verdict.comparisons)} do"
    return (
        *(_label(target.figure), _SHARES[target.share], str(runs), limit, reached),
        "met" if verdict.met else "MISSED",
        f"{worst.case.id} {_error(worst)}" if worst.error else "",
    )


def _error(comparison: FigureComparison) -> str:
    if comparison.modelled is None:
        return UNKNOWN
    if comparison.by_occurrence:
        return "differs" if comparison.error else "agrees"
    if comparison.figure in IN_POINTS:
        return f"{comparison.error:+.1f} pt"
    if comparison.figure in IN_FACTORS:
        fewer = comparison.error < 0
        return (
            f"{'/' if fewer else 'x'}{abs(comparison.error):.1f}" if comparison.modelled else "none"
        )
    return format_change(comparison.error)


def _unit(figure: str) -> str:
    return "points" if figure in IN_POINTS else "factor" if figure in IN_FACTORS else "percent"


def _size(target: Target, error: float) -> str:
    form = {"points": "{:.1f} pt", "factor": "x{:.1f}", "percent": "{:.1f}%"}[_unit(target.figure)]
    return form.format(error) if math.isfinite(error) else UNKNOWN


def _label(figure: str) -> str:
    return _OWN[figure][0] if figure in _OWN else FIGURES[figure].label


def _amount(figure: str, value: float | None) -> str:
    unit = _OWN[figure][1] if figure in _OWN else FIGURES[figure].unit
    return format_amount(value, unit)


def _finite(number: float) -> float | None:
    return number if math.isfinite(number) else None
