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
from nucmon.formats.text import AtLeast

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
OUTLIER = 5  # units of misfit, beyond which an error pulls no harder
_SPARE_PCT = 15  # a cache with less room than this is near to filling
_LEAST_SHARE = 0.1  # of the published figure, as a count of 0 has no logarithm

Results = Mapping[str, Summary]  # by the id of a case
Misfits = dict[str, float]  # by the id of a case and the name of a figure


def misfits(cases: Sequence[MeasuredCase], results: Results, *, sized: bool = False) -> Misfits:
    """With `sized`, leave out the figures that were published only as occurring or not."""
    return {
        f"{each.case.id} {each.figure}": _misfit(each, results[each.case.id])
        for each in compare(cases, results, {})
        if not (sized and each.by_occurrence)
    }


def _misfit(each: FigureComparison, result: Summary) -> float:
    if each.figure == "structure_full":
        return _misfit_of_filling(isinstance(each.measured, AtLeast) or each.measured > 0, result)
    if each.by_occurrence:
        return OUTLIER if each.error else 0.0
    offset = {COST: 100, HIT_RATE: -100}.get(each.figure, 0)
    ratio = max(((each.modelled or 0) + offset) / (each.measured + offset), _LEAST_SHARE)
    return 100 * math.log(ratio) / TOLERANCE.get(each.figure, OTHER_TOLERANCE)


def _misfit_of_filling(filled: bool, result: Summary) -> float:
    """Whether the cache filled has no slope, so count how near it came, or how far past it went."""
    spare = (100 - (result["cache_fill_pct"] or 0)) / _SPARE_PCT
    if filled:
        return 0.0 if result["structure_full"] else 2 + spare
    return max(1 - spare, 0) + math.log10(1 + result["structure_full"])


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
