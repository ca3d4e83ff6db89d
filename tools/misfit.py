"""How far modelled runs are from the published ones, in the units that the fit minimises."""

import math
from collections.abc import Mapping, Sequence
from statistics import median

from nucmon.experiments.trials.trial import Summary
from nucmon.experiments.validation.cases import (
    COST,
    HIT_RATE,
    LATCH_WAITS,
    LOG_WRITES,
    MeasuredCase,
)
from nucmon.experiments.validation.judging import FULL_COUNT, FigureComparison, compare

# The error in each figure, in percent of its logarithm, that counts as one unit of misfit.
TOLERANCE = {
    "etr": 3,
    "itr": 2,
    "cpu_busy_pct": 4,
    "transactions_per_s": 4,
    "buffer_efficiency": 6,
    "reads_per_s": 6,
    COST: 2,
    HIT_RATE: 20,
    LOG_WRITES: 30,
    LATCH_WAITS: 70,
    FULL_COUNT: 70,
}
OTHER_TOLERANCE = 10
OUTLIER = 3  # units of misfit, beyond which an error pulls no harder
_LEAST_SHARE = 0.1  # of the published figure, as a count of 0 has no logarithm

Results = Mapping[str, Summary]  # by the id of a case
Misfits = dict[str, float]  # by the id of a case and the name of a figure


def misfits(cases: Sequence[MeasuredCase], results: Results, *, smooth: bool = False) -> Misfits:
    """With `smooth`, leave out the figures that only agree or differ, and so have no slope."""
    return {
        f"{each.case.id} {each.figure}": _misfit(each)
        for each in compare(cases, results, {})
        if not (smooth and each.by_occurrence)
    }


def _misfit(each: FigureComparison) -> float:
    if each.by_occurrence:
        return OUTLIER if each.error else 0.0
    offset = {COST: 100, HIT_RATE: -100}.get(each.figure, 0)
    ratio = max(((each.modelled or 0) + offset) / (each.measured + offset), _LEAST_SHARE)
    return 100 * math.log(ratio) / TOLERANCE.get(each.figure, OTHER_TOLERANCE)


def huber(misfit: Misfits) -> float:
    sizes = [abs(size) for size in misfit.values()]
    return sum(min(size, OUTLIER) * (2 * size - min(size, OUTLIER)) for size in sizes)


def summarise(title: str, cases: Sequence[MeasuredCase], results: Results) -> None:
    """Print each figure's errors, in the units of `nucmon validate`."""
    print(title)
    comparisons = list(compare(cases, results, {}))
    for figure in dict.fromkeys(each.figure for each in comparisons):
        errors = {each.case.id: each.error for each in comparisons if each.figure == figure}
        listed = ", ".join(f"{case} {error:+.1f}" for case, error in errors.items() if error)
        print(f"  {figure}: median {median(map(abs, errors.values())):.1f}; {listed}", flush=True)
