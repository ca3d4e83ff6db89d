"""A growth plan as plain data. Every figure in it is modelled, except those of `FitRow.run`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from nucmon.experiments.plan.faults import Fault
from nucmon.experiments.plan.growth import Growth
from nucmon.experiments.whatif.forecast import Range
from nucmon.settings.parameter import Value


@dataclass(frozen=True, slots=True)
class Period:
    """One month, with the changes of all earlier steps."""

    months: int
    load: float  # 1.0 is today's
    data: float
    figures: Mapping[str, Range]  # by their names in `whatif.projection.PROJECTED`
    missed: Sequence[str]  # the objectives that the likely figures miss
    fault: Fault | None  # behind the first of them
    at_risk: bool  # an objective is missed in the worst outlook, whether or not in the likely one

    @property
    def met(self) -> bool:
        return not self.missed


@dataclass(frozen=True, slots=True)
class Step:
    """A change that is due by the month in which an objective would be missed."""

    before: Period
    after: Period  # the same month, predicted again with the change
    set: Mapping[str, Value]  # sizes are in bytes
    was: Mapping[str, Value]
    arms: tuple[int, int] | None  # the disk arms before and after, which are not a setting
    restart: Sequence[str]  # the settings for which real Adabas must be restarted

    @property
    def months(self) -> int:
        return self.before.months


@dataclass(frozen=True, slots=True)
class Uncured:
    """An objective that no change could meet. From then on, the steps are for the others."""

    months: int
    objective: str
    fault: Fault


@dataclass(frozen=True, slots=True)
class FirstMiss:
    """The month in each outlook if nothing is changed. None means not within the horizon."""

    earliest: int | None
    likely: int | None
    latest: int | None


@dataclass(frozen=True, slots=True)
class FitRow:
    name: str
    run: float | None
    fit: float


@dataclass(frozen=True, slots=True)
class Plan:
    subject: str  # what was planned from, in words
    method: str  # in words
    growth: Growth
    horizon_months: int
    objectives: Sequence[str]
    objective_figures: Sequence[str]  # the figures that they name
    fit: Sequence[FitRow]
    periods: Sequence[Period]  # each quarter, and each month in which an objective is missed
    first_miss: FirstMiss
    steps: Sequence[Step]
    uncured: Sequence[Uncured]
    assumptions: Sequence[str]
    warnings: Sequence[str]
