"""Decides from repeated runs whether a check passed, failed or cannot be told."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

from nucmon.analysis.noise import mean_noise, noise
from nucmon.live.scenario.script import Outcome

Status = Literal["passed", "failed", "cannot tell", "error", "skipped"]

_QUANTILE = 0.95  # each decision is about one side of a limit, so its bound is one-sided


def judge_expectation(outcomes: Sequence[Outcome]) -> Status:
    """If the runs disagree, their mean must be clear of the limit by more than its noise.

    A condition that cannot nearly hold, such as `deadlocks == 0`, must hold in every run.
    """
    missed = [each.margin for each in outcomes if not each.held]
    if not missed:
        return "passed"
    if len(missed) == len(outcomes) or None in missed or -math.inf in missed:
        return "failed"
    margins = [min(each.margin or 0.0, 1.0) for each in outcomes]
    mean, chance = fmean(margins), mean_noise(margins, _QUANTILE) or 0.0
    return "passed" if mean > chance else "failed" if mean < -chance else "cannot tell"


@dataclass(frozen=True, slots=True)
class Shift:
    """How a figure moved from the baseline's runs to today's."""

    before: float
    after: float
    status: Status
    change_pct: float | None = None  # None if `before` is 0
    low_pct: float | None = None  # the bounds of the true change, if they can be told
    high_pct: float | None = None


def judge_shift(
    before: Sequence[float],
    after: Sequence[float],
    tolerance_pct: float,
    *,
    higher_is_better: bool,
    room_ratio: float = 1.0,
) -> Shift:
    """Fails if even the mildest likely loss is over the tolerance, and passes if the worst is not.

    `room_ratio` is the processor time that other programs left free today, over what they left the
    baseline. The spread of the runs does not show a load that lasted through all of them, so the
    bounds are widened by as much as that could explain.
    """
    # Scatter grows with a figure's size, so positive values are compared by their logarithms.
    is_ratio = min(*before, *after) > 0
    old, new = ([math.log(v) if is_ratio else v for v in side] for side in (before, after))
    was, now = (math.exp(fmean(side)) if is_ratio else fmean(side) for side in (old, new))

    def percent(difference: float) -> float:
        if is_ratio:
            return 100 * math.expm1(min(difference, 700))
        return 100 * difference / abs(was) if was else difference and difference * math.inf

    moved = fmean(new) - fmean(old)
    change_pct = _finite(percent(moved))
    if old == new:  # a model repeats itself exactly
        return Shift(was, now, "passed", 0.0, 0.0, 0.0)
    if (chance := _noise_between(old, new)) is None:
        return Shift(was, now, "cannot tell", change_pct)
    by_load = math.log(room_ratio) * (1 if higher_is_better else -1) if is_ratio else 0.0
    low_pct = percent(moved - chance - max(by_load, 0))
    high_pct = percent(moved + chance - min(by_load, 0))
    mildest_pct, worst_pct = (-high_pct, -low_pct) if higher_is_better else (low_pct, high_pct)
    status: Status = "passed" if worst_pct <= tolerance_pct else "cannot tell"
    status = "failed" if mildest_pct > tolerance_pct else status
    return Shift(was, now, status, change_pct, _finite(low_pct), _finite(high_pct))


def _noise_between(old: Sequence[float], new: Sequence[float]) -> float | None:
    """A side with one run is taken to scatter as much as the other."""
    fewer, more = sorted((old, new), key=len)
    if len(fewer) > 1:
        return noise(old, new, quantile=_QUANTILE)
    chance = mean_noise(more, _QUANTILE)
    return chance and chance * math.sqrt(len(more) + 1)


def _finite(value: float) -> float | None:
    return value if math.isfinite(value) else None
