"""Compares the model's figures with the measured ones, and checks the errors against limits."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import median

from nucmon.experiments.trials.trial import Summary
from nucmon.experiments.validation.cases import (
    CHANGES,
    HIT_RATE,
    LATCH_WAITS,
    LOG_WRITES,
    MeasuredCase,
)
from nucmon.formats.text import AtLeast
from nucmon.metrics.figures import percent

HALVED = "etr_at_half_scale"
"""Tests that the scale does not matter. Its "measured" value is the model's at the usual scale."""

IN_POINTS = (HIT_RATE, "hit_rate_pct", *CHANGES, "interactive_pct", "cfint_pct", "batch_pct")
"""The errors of these figures are in percentage points."""

FULL_COUNT = "structure_full_count"
"""How often the structure was full, in a run where it was. `structure_full` says only whether."""

IN_FACTORS = (FULL_COUNT, LOG_WRITES, LATCH_WAITS)
"""The errors of these counts are factors: 2 is twice as many, and -2 is half as many.

The errors of all other figures are relative, in percent.
"""


@dataclass(frozen=True, slots=True)
class FigureComparison:
    """One figure of one case."""

    case: MeasuredCase
    figure: str
    measured: float
    modelled: float | None

    @property
    def by_occurrence(self) -> bool:
        """Whether it has no size of error, as when the measurement is a bound or zero."""
        nothing = self.measured == 0 and self.figure not in IN_POINTS
        return nothing or isinstance(self.measured, AtLeast) or self.figure == "structure_full"

    @property
    def error(self) -> float:
        """The signed error. It is infinite if the model has no value, or simply disagrees."""
        if self.modelled is None:
            return math.inf
        if isinstance(self.measured, AtLeast):
            return 0.0 if self.modelled > self.measured else math.inf
        if self.by_occurrence:
            return 0.0 if bool(self.modelled) == bool(self.measured) else math.inf
        if self.figure in IN_FACTORS:
            if self.modelled >= self.measured:
                return self.modelled / self.measured
            return -self.measured / self.modelled if self.modelled else -math.inf
        difference = self.modelled - self.measured
        return difference if self.figure in IN_POINTS else 100 * difference / self.measured


@dataclass(frozen=True, slots=True)
class Target:
    """A limit that `share` of a figure's errors must keep. A share of 0.5 tests their median."""

    figure: str
    limit: float
    share: float = 1.0

    def reached(self, errors: Sequence[float]) -> float:
        sizes = sorted(map(abs, errors))
        if self.share == 0.5:
            return median(sizes)
        return sizes[math.ceil(round(len(sizes) * self.share, 6)) - 1]


TARGETS = (
    Target("etr", 5, share=0.5),
    Target("etr", 15, share=0.9),
    Target("etr", 15),
    Target("itr", 3, share=0.5),
    Target("itr", 12),
    *(Target(name, 20) for name in ("buffer_efficiency", "reads_per_s", "pages_per_s")),
    Target("structure_full", 0),
    *(Target(name, 2) for name in IN_FACTORS),
    *(Target(n, 10) for n in ("transactions_per_s", "cpu_busy_pct", "cf_busy_pct", "ios_per_s")),
    Target("log_mb_per_s", 10),
    *(Target(name, 3) for name in CHANGES),
    *(Target(name, 2) for name in ("interactive_pct", "cfint_pct", "batch_pct")),
    Target(HALVED, 5),
)


@dataclass(frozen=True, slots=True)
class TargetResult:
    target: Target
    comparisons: Sequence[FigureComparison]

    @property
    def reached(self) -> float:
        return self.target.reached([each.error for each in self.comparisons])

    @property
    def met(self) -> bool:
        return self.reached <= self.target.limit

    @property
    def worst(self) -> FigureComparison:
        return max(self.comparisons, key=lambda each: abs(each.error))


def compare(
    cases: Sequence[MeasuredCase], results: Mapping[str, Summary], halved: Mapping[str, Summary]
) -> Iterator[FigureComparison]:
    """Compare each figure. Results are keyed by case id, and a missing one fails every target."""
    for case in cases:
        changes = {name: _change_pct(case, of, results) for name, of in CHANGES.items()}
        modelled = {**results.get(case.id, {}), **changes}
        for figure, measured in case.measured.items():
            yield FigureComparison(case, figure, measured, modelled.get(figure))
            if figure == "structure_full" and measured and not isinstance(measured, AtLeast):
                yield FigureComparison(case, FULL_COUNT, measured, modelled.get(figure))
        if case.id in halved and modelled.get("etr"):
            yield FigureComparison(case, HALVED, modelled["etr"], halved[case.id]["etr"])


def judge(comparisons: Sequence[FigureComparison]) -> Iterator[TargetResult]:
    """Yield a result for each target whose figure was measured in these cases."""
    for target in TARGETS:
        if bearing := [each for each in comparisons if each.figure == target.figure]:
            yield TargetResult(target, bearing)


def _change_pct(case: MeasuredCase, figure: str, results: Mapping[str, Summary]) -> float | None:
    own, base = (results.get(name or "", {}).get(figure) for name in (case.id, case.against))
    relative_pct = percent(own, base)
    return None if relative_pct is None else relative_pct - 100


Comparison = FigureComparison  # the released name
Verdict = TargetResult  # the released name
