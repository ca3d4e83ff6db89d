"""The result of a prediction: how well it reproduces the run, and what the change would do."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from nucmon.experiments.whatif.margins import Margins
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
    margins: Margins = field(default_factory=Margins)  # unless the cases include them
    # The figures that the change can only raise (1) or only lower (-1).
    one_way: Mapping[str, int] = field(default_factory=dict)

    def fitted(self, name: str) -> float | None:
        return (self.fit or self.cases[0].before).get(name)

    def predicted(self, name: str, observed: Mapping[str, float | None]) -> Range | None:
        """Return the likeliest value, in a range that reaches a margin beyond every case."""
        base, values = self.values(name, observed)
        if not values:
            return None
        low, high = ([self.margins.widened(name, v, base, way) for v in values] for way in (-1, 1))
        least, most = min(low), max(high)
        if base is not None and self.one_way.get(name) == 1:
            least = max(least, min(base, *values))
        if base is not None and self.one_way.get(name) == -1:
            most = min(most, max(base, *values))
        return Range(least, values[0], most)

    def values(
        self, name: str, observed: Mapping[str, float | None]
    ) -> tuple[float | None, list[float]]:
        """Return the run's own figure, and what each case makes of it if they all can tell.

        Only a case's change is applied, so that fitting errors cancel.
        """
        base = observed.get(name)
        base = self.fitted(name) if base is None else base
        values = []
        for before, after in self.cases:
            if (value := after.get(name)) is None:
                return base, []
            values.append(value * (ratio(base, before.get(name)) or 1))
        return base, values


Case = Estimate  # the released name
