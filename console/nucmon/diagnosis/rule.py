"""What an advice plugin is given, and what it gives back.

An entry point in the `nucmon.advice` group names a `Rule`. The entry point is called after the
source whose runs it judges: `postgres`, or `postgres.vacuum` if there are several. No other
source's rules are imported.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from nucmon.metrics.figures import Figures, figures
from nucmon.metrics.interval import Interval
from nucmon.settings.parameter import Parameter, Value
from nucmon.source import Description, Level

RULES = "nucmon.advice"


@dataclass(frozen=True)
class Case:
    """A stretch of a run in which no setting changed. Whatever is None or absent is unknown."""

    description: Description
    interval: Interval  # counters as their growth, gauges as they stood at its end
    settings: Mapping[str, Value]

    @cached_property
    def figures(self) -> Figures:
        return figures(self.interval)

    def parameter(self, name: str) -> Parameter | None:
        return next((each for each in self.description.parameters if each.name == name), None)


@dataclass(frozen=True, slots=True)
class Advice:
    """One problem. Its texts are whole sentences, and only `info` is fit for a healthy run."""

    problem: str  # a lasting id such as `small-pool`; a run's stretches are merged by it and `name`
    level: Level
    name: str  # the setting that it is about
    title: str  # a few words for a list, with no full stop
    evidence: str  # the numbers that show it
    cause: str  # why it happens, and what helps
    set: Mapping[str, Value] = field(default_factory=dict)  # to apply together; sizes in bytes
    cost_s: float | None = None  # time lost in this stretch, summed over all who waited
    command: str = ""  # an operator command that mends it, where no setting does


Rule = Callable[[Case], Iterable[Advice]]
"""A pure function, and a quick one: the console calls it for every sample.

nucmon ranks the findings by level and then by `cost_s`, and keeps the rule's order where that is
unknown. It words `set` and the need for a restart itself, from the source's declared parameters.
The overview names the first that is more than an `info`, or that has a cost, as the bottleneck.
"""
