"""A stand-in is a model that takes the place of a run's system, to try it under other loads."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import Any

from nucmon.adabas.nucleus.catalog import PARAMETERS
from nucmon.engine.model.machines import with_values
from nucmon.engine.startup import Inputs
from nucmon.errors import InputError
from nucmon.experiments.trials.overload import LEAST_SERVED_SHARE
from nucmon.experiments.trials.trial import RATE, Summary, Trial
from nucmon.experiments.whatif.evidence import Observed
from nucmon.formats.text import quoted
from nucmon.metrics.figures import Figures, ratio
from nucmon.settings.parameter import Value
from nucmon.settings.values import format_value

ARMS = "io.arms"
"""The number of disk arms. It changes like a setting, but is a constant of a machine's profile."""

SPEED = "machine.speed"

MOST_FACTOR = 100
"""No run says anything about a load or a database that is more than so many times its own."""

_LOAD = re.compile(r"([-+]?)([0-9]{1,6}(?:\.[0-9]{1,6})?)\s*([%x]?)", re.IGNORECASE)
_SATURATED_SHARE = 0.25  # of the users, waiting for an answer at any moment

RunTrials = Callable[[Sequence[Trial]], list[Summary]]


class Outlook(IntEnum):
    """A set of assumptions. The best and the worst give the ends of a range."""

    LIKELY = 0
    BEST = 1
    WORST = 2

    @property
    def lean(self) -> int:
        """Which way a cost is moved by its margin of error."""
        return (0, -1, 1)[self]


@dataclass(frozen=True, slots=True)
class Conditions:
    """The load and the amount of data as multiples of the run's, and the settings that differ."""

    load: float = 1.0
    data: float = 1.0
    changes: Mapping[str, Value] = field(default_factory=dict)

    def __hash__(self) -> int:
        return hash((self.load, self.data, frozenset(self.changes.items())))


class StandIn(ABC):
    settings: Mapping[str, Any]  # the run's, with only as much of its machine as is known
    explained: str  # the method in words
    is_exact = False  # whether its figures are the run's own, apart from chance

    def __init__(self, run: Observed) -> None:
        self.run = run
        self.demand = _demand(run)

    @property
    def saturated(self) -> bool:
        """Whether the run's users waited so much that the system, and not they, set the pace."""
        run = self.run
        if run.given.get(RATE) or not (users := run.settings.get("workload.users")):
            return False
        waiting = run.figures["active_commands"] or 0
        return run.kind != "listing" and bool(waiting >= _SATURATED_SHARE * users)

    def felt(self, conditions: Conditions) -> Conditions:
        """The conditions without the changes that make no difference to a trial."""
        return conditions

    def paced_as_the_run(self, trial: Trial) -> Trial:
        """At a saturated run's own rate a backlog would grow, so its users take turns instead."""
        return trial.changed({RATE: "0"}) if self.saturated else trial

    def throughput(self, outlook: Outlook, summary: Summary) -> float:
        """The work that a trial did in a second, as a multiple of the run's demand."""
        return (self.figures(outlook, summary)["etr"] or 0) / self.demand

    @abstractmethod
    def reproduce(self, run_trials: RunTrials) -> list[Summary]:
        """Return, for each outlook, a trial that is as like the run as the model can make it."""

    @abstractmethod
    def trial(self, outlook: Outlook, conditions: Conditions) -> Trial:
        """Make a trial in which transactions arrive at a rate, whether or not the last ended."""

    @abstractmethod
    def figures(self, outlook: Outlook, summary: Summary) -> Figures:
        """Return a trial's figures in the run's terms, without those that the model cannot tell."""

    @abstractmethod
    def queues(self, conditions: Conditions, summary: Summary) -> dict[str, float]:
        """Return the peak use of each queue in percent, by the setting that sizes it."""

    @abstractmethod
    def assumptions(self) -> list[str]: ...


def _demand(run: Observed) -> float:
    """The commands a second that were asked for. A run with a backlog did fewer, or more."""
    etr, rate = run.figures["etr"] or 0.0, run.given.get(RATE)
    served = ratio(run.figures["transactions_per_s"], float(rate or 0))
    return etr / served if served and abs(served - 1) > 1 - LEAST_SERVED_SHARE else etr


def parse_load(text: str) -> float:
    """Read a multiple of the run's load: `1.3`, `1.3x`, `130%` or `+30%`."""
    match = _LOAD.fullmatch(text.strip())
    if not match or (match[1] and match[3] != "%"):
        raise InputError(f"{quoted(text)} is not a load; write it like 1.3, 130% or +30%")
    load = float(match[1] + match[2]) / (100 if match[3] == "%" else 1) + bool(match[1])
    if not 1 / MOST_FACTOR <= load <= MOST_FACTOR:
        raise InputError(f"it takes {1 / MOST_FACTOR} to {MOST_FACTOR} times the run's load")
    return load


def command_effort(settings: Mapping[str, Any]) -> float:
    """How much longer the model takes for a command in a cluster, where it is more events."""
    return float(1 + (settings["nuclei"] - 1) / 8)


def typed(values: Mapping[str, Value]) -> dict[str, str]:
    """Write settings as a trial takes them."""
    return {n: format_value(PARAMETERS[n], value) for n, value in values.items() if n != ARMS}


def with_constants(inputs: Inputs, constants: Mapping[str, Any]) -> Inputs:
    assert inputs.machine
    changed = with_values(inputs.machine.constants, constants)
    return replace(inputs, machine=replace(inputs.machine, constants=changed))


def with_more_data(inputs: Inputs, factor: float) -> Inputs:
    """Grow every file of the database alike."""
    assert inputs.database
    sizes = {}
    for name, file in inputs.database.tables["files"].items():
        sizes[name] = file | {part: file[part] * factor for part in ("data_gb", "index_gb")}
        sizes[name]["records"] = math.ceil(file["records"] * factor)
    tables = {**inputs.database.tables, "files": sizes}
    return replace(inputs, database=replace(inputs.database, tables=tables))


def commands_a_transaction(inputs: Inputs, workload: str) -> float:
    """The mean that a database profile gives. Unlike a run's count, it also covers `read-only`."""
    assert inputs.database
    updates = workload != "read-only"
    commands = {"values": 1, "read": 1, "update": 1 + updates, "insert": int(updates)}
    mix = "update" if workload in ("read-only", "mixed") else workload
    total = weight = 0.0
    for transaction in inputs.database.tables["transactions"].values():
        share = transaction["shares"].get(mix, 0.0)
        weight += share
        for step in transaction["steps"]:
            places, records = (sum(step.get(key, (1, 1))) / 2 for key in ("places", "records"))
            total += share * places * records * commands[step["do"]]
    return total / weight + updates
