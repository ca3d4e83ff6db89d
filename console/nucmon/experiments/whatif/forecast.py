"""The result of a prediction: how well it reproduces the run, and what the change would do."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from nucmon.metrics.figures import Figures, ratio


class Estimate(NamedTuple):
    """The figures under one set of assumptions, with the run's settings and with the new ones."""

    before: Figures
    after: Figures


class Range(NamedTuple):
    low: float
    likely: float
    high: float


@dataclass(frozen=True, slots=True)
class Forecast:
    method: str  # a name for scripts
    explained: str  # the method in words, for the first line of the report
    cases: Sequence[Estimate]  # the likeliest first
    assumptions: Sequence[str]
    fit: Figures | None = None  # where the cases have already been applied to the run's figures

    def fitted(self, name: str) -> float | None:
        return (self.fit or self.cases[0].before).get(name)

    def predicted(self, name: str, observed: Mapping[str, float | None]) -> Range | None:
        """Apply each estimate's change to the run's own figure, so that fitting errors cancel."""
        base = observed.get(name)
        base = self.fitted(name) if base is None else base
        values = []
        for before, after in self.cases:
            if (value := after.get(name)) is None:
                return None
            values.append(value * (ratio(base, before.get(name)) or 1))
        return Range(min(values), values[0], max(values))


Case = Estimate  # the released name
