"""Decides whether two measurements of a figure differ by more than chance explains."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import NormalDist, fmean
from typing import Literal

from nucmon.analysis.span import Span
from nucmon.formats.text import AtLeast
from nucmon.metrics.catalog import FIGURES, Figure
from nucmon.metrics.figures import figures
from nucmon.metrics.own_figures import figures_of

EQUAL_PCT = 3.0
"""A difference of this much or less counts as none, however steady the runs."""

UNMEASURED_NOISE_PCT = 20.0
"""The noise that `compare` assumes for a run of one interval, such as a night's listing."""

_STEPS = 60
_FEWEST_STEPS = 2

Verdict = Literal["better", "worse", "higher", "lower", "equal", "within noise", "unknown"]
"""`higher` and `lower` are for figures with no better direction."""


@dataclass(frozen=True, slots=True)
class Difference:
    """One figure, before and after."""

    name: str
    before: float | None
    after: float | None
    change_pct: float | None  # of `before`; None if that is 0, or either is unknown or a bound
    noise_pct: float | None  # the change that chance explains, at 95% confidence
    verdict: Verdict

    @property
    def real(self) -> bool:
        return self.verdict in ("better", "worse", "higher", "lower")


def differences(
    before: Span,
    after: Span,
    names: Iterable[str],
    equal_pct: float = EQUAL_PCT,
    assumed_pct: float = 0.0,
) -> list[Difference]:
    """Judges how each of the named figures moved from one span to another.

    `assumed_pct` stands for the noise where a span has too few intervals to show it.
    """
    spans = (before, after)
    old, new = (figures(span.interval()) for span in spans)
    steps = [[values for _, values in span.series(_STEPS)] for span in spans]
    declared, found = figures_of(after.timeline.run.description.tables), []
    for name in names:
        series = [[value for step in each if (value := step[name]) is not None] for each in steps]
        chance = noise(*series)
        if chance and (was := old[name]) and (now := new[name]):
            chance = min(chance, was * _proportional_noise(*series, rising=now > was))
        elif chance is None and assumed_pct and (was := old[name]):
            chance = abs(was) * assumed_pct / 100
        found.append(judge(name, old[name], new[name], chance, equal_pct, declared))
    return found


def shows_noise(span: Span) -> bool:
    """Says whether a span has enough intervals for its noise to be measured."""
    return len(span.series(_FEWEST_STEPS + 1)) >= _FEWEST_STEPS


def _proportional_noise(first: Sequence[float], second: Sequence[float], *, rising: bool) -> float:
    """Returns the noise as a share of the first mean, assuming that scatter grows with size.

    Without this, a response time that grows twentyfold would be hidden by its own new scatter. On
    steady values it agrees with `noise`.
    """
    if min(*first, *second) <= 0:
        return math.inf
    spread = noise([*map(math.log, first)], [*map(math.log, second)]) or 0.0
    return math.expm1(spread) if rising else -math.expm1(-spread)


def judge(
    name: str,
    before: float | None,
    after: float | None,
    chance: float | None,
    equal_pct: float,
    declared: Mapping[str, Figure] = FIGURES,
) -> Difference:
    """Judges two values. `chance` is the difference that noise explains, if that is known."""
    if before is None or after is None:
        return Difference(name, before, after, None, None, "unknown")
    moved, better = after - before, declared[name].better
    verdict: Verdict
    if abs(moved) <= abs(before) * equal_pct / 100:
        verdict = "equal"
    elif chance is not None and abs(moved) <= chance:
        verdict = "within noise"
    else:
        verdict = "higher" if moved > 0 else "lower"
        if better:
            verdict = "better" if verdict == better else "worse"
    if isinstance(before, AtLeast) or isinstance(after, AtLeast):
        return Difference(name, before, after, None, None, _of_bounds(before, after, verdict))
    change_pct = 100 * moved / before if before else None if moved else 0.0
    noise_pct = 100 * chance / before if before and chance is not None else None
    return Difference(name, before, after, change_pct, noise_pct, verdict)


def _of_bounds(before: float, after: float, verdict: Verdict) -> Verdict:
    """Corrects a verdict on values of which one or both are only lower bounds.

    A bound decides the comparison only if it lies clearly above a measured value.
    """
    lower = min(before, after)
    if isinstance(before, AtLeast) and isinstance(after, AtLeast):
        return "equal"  # both are better than can be measured
    return "unknown" if isinstance(lower, AtLeast) or verdict == "equal" else verdict


def noise(
    first: Sequence[float], second: Sequence[float], *, quantile: float = 0.975
) -> float | None:
    """Returns half the confidence interval of the difference between two means (Welch).

    The default quantile gives the 95% interval.
    """
    if min(len(first), len(second)) < _FEWEST_STEPS:
        return None
    errors = [_squared_error(series) for series in (first, second)]
    if not any(errors):
        return 0.0
    spread = sum(e * e / (len(s) - 1) for e, s in zip(errors, (first, second), strict=True))
    return _student(quantile, sum(errors) ** 2 / spread) * math.sqrt(sum(errors))


def mean_noise(series: Sequence[float], quantile: float = 0.975) -> float | None:
    """Returns half the confidence interval of one mean."""
    if len(series) < _FEWEST_STEPS:
        return None
    return _student(quantile, len(series) - 1) * math.sqrt(_squared_error(series))


def _squared_error(series: Sequence[float]) -> float:
    """Returns the variance of the mean. Correlated neighbours count as fewer measurements."""
    mean, count = fmean(series), len(series)
    offsets = [value - mean for value in series]
    squares = sum(offset * offset for offset in offsets)
    if not squares:
        return 0.0
    alike = max(sum(a * b for a, b in pairwise(offsets)) / squares, 0.0)
    independent = max(count * (1 - alike) / (1 + alike), _FEWEST_STEPS)
    return squares / (count - 1) / independent


def _student(quantile: float, freedom: float) -> float:
    """Approximates Student's t by Fisher's expansion, as SciPy is too slow for the console to load.

    At 97.5%, the result is 11% too low at one degree of freedom, and 1% too low at two.
    """
    z = NormalDist().inv_cdf(quantile)
    terms = (
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
    )
    return z + sum(term / freedom**power for power, term in enumerate(terms, 1))
