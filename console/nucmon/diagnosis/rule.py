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
UNKNOWN = "unknown"
"""The `problem` with which a rule says that the figures it needs are missing."""


@dataclass(frozen=True)
class Case:
    """A stretch of a run in which no setting changed. Whatever is None or absent is unknown."""

    description: Description
    interval: Interval  # counters as their growth, gauges as they stood at its end
    settings: Mapping[str, Value]

    @cached_property
    def figures(self) -> Figures:
        return figures(self.interval)

    @property
    def command_time_s(self) -> float:
        """The time that all commands together were in progress. Every cost is a share of this."""
        return (self.figures["active_commands"] or 0) * self.interval.seconds

    def parameter(self, name: str) -> Parameter | None:
        return next((each for each in self.description.parameters if each.name == name), None)


@dataclass(frozen=True, slots=True)
class Culprit:
    """The user or process at the head of the trouble."""

    name: str  # such as `teller-7` or `psql (PID 4711)`
    number: int | None = None  # its user number or PID
    story: str = ""  # whole sentences: what it holds, for how long, and how many wait for it


@dataclass(frozen=True, slots=True)
class Advice:
    """One problem. Its texts are whole sentences, and only `info` is fit for a healthy run."""

    problem: str  # a lasting id such as `small-pool`; sightings are joined by it and `name`
    level: Level  # an error is raised at once, and a warning when it has lasted three seconds
    name: str  # the setting that it is about
    title: str  # a few words for a list, with no full stop
    evidence: str  # the numbers that show it
    cause: str  # why it happens, and what helps
    set: Mapping[str, Value] = field(default_factory=dict)  # to apply together; sizes in bytes
    cost_s: float | None = None  # the time lost to it in this stretch, summed over all who waited
    command: str = ""  # an operator command that cures it, where no setting does
    culprit: Culprit | None = None
    age_s: float = 0.0  # if the figures tell: how long it had lasted at the end of this stretch
    imminent: bool = False  # a note that trouble is near, which a one-line verdict mentions


Rule = Callable[[Case], Iterable[Advice]]
"""A pure function, and a quick one, as it is called for every sample.

It is given the last second of a run, to learn whether a problem is there, and then the whole time
for which the problem has lasted, to describe it. nucmon ranks the findings by level and then by
`cost_s`, and keeps the rule's order where the cost is unknown. It puts `set` and the need for a
restart into words itself, from the parameters that the source declares.
"""


def finds(*problems: str) -> Callable[[Rule], Rule]:
    """Declares every `problem` that a rule can give, so that expressions can name and check it."""

    def declare(rule: Rule) -> Rule:
        vars(rule)["problems"] = problems
        return rule

    return declare
