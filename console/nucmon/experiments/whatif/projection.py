"""Projects a run's figures to another load, another amount of data and other settings.

Each projected figure is the run's own, changed by as much as the stand-in's changed. An error that
the stand-in makes under both loads therefore cancels out.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from nucmon.errors import InputError, NucmonError, RunError
from nucmon.experiments.trials.batch import Outcome
from nucmon.experiments.trials.overload import LEAST_SERVED_SHARE
from nucmon.experiments.trials.trial import Summary, Trial
from nucmon.experiments.whatif.curve import block_memory, miss_curve
from nucmon.experiments.whatif.evidence import READS, THREADS, Observed
from nucmon.experiments.whatif.fitted_machine import FittedMachine
from nucmon.experiments.whatif.margins import margins_for
from nucmon.experiments.whatif.same_machine import SameMachine
from nucmon.experiments.whatif.stand_in import ARMS, Conditions, Outlook, StandIn, command_effort
from nucmon.metrics.catalog import FIGURES, Figure
from nucmon.metrics.figures import Figures, ratio

SERVED = "served_pct"
ARRIVALS = "arrivals"  # the name of this method

PROJECTED: Mapping[str, Figure] = {
    **{name: figure for name, figure in FIGURES.items() if not figure.grows},
    READS: Figure(READS, "Reads a command", "ratio", "ASSO and DATA reads for each", "lower"),
    THREADS: Figure(THREADS, "Threads busy", "percent", "Mean use of the NT threads"),
    SERVED: Figure(SERVED, "Served", "percent", "Share of the arriving work that ends", "higher"),
}

_FEWEST_COMMANDS = 1000
_COMMANDS_AN_EFFORT = 100_000
_FULL_PCT = 95  # what is this busy in the stand-in is saturated, however the two compared before
_BUSY = ("cpu_busy_pct", "nucleus_busy_pct", "arm_busy_pct", "channel_busy_pct", THREADS)
_RESPONSES = ("response_mean_us", "response_p50_us", "response_p99_us", "interactive_response_us")
_FLOWS = ("etr", "transactions_per_s")
_COSTS = ("itr", READS, "reads_per_s", "buffer_efficiency", "interactive_pct", "knee_used_pct")
_ANCHORED = (*_BUSY, *_RESPONSES, *_FLOWS, *_COSTS)

_T = TypeVar("_T")

Question = tuple[Outlook, Conditions]


@dataclass(frozen=True, slots=True)
class Projection:
    """The system under one set of conditions, in one outlook."""

    figures: Mapping[str, float]  # only those that can be told
    queues: Mapping[str, float]  # the peak use in percent, by the setting that sizes each
    findings: Sequence[Mapping[str, Any]]  # of the trial's diagnosis, as in `advise --json`

    @property
    def keeps_up(self) -> bool:
        return self.figures[SERVED] >= 100 * LEAST_SERVED_SHARE


def stand_in_for(
    run: Observed,
    furthest: Conditions,
    second: Observed | None = None,
    database_bytes: int | None = None,
    arms: int | None = None,
) -> StandIn:
    """Choose the stand-in for a run, or say why the run cannot support a projection."""
    commands = run.interval.system.get("commands")
    if not commands or not run.figures["etr"]:
        raise InputError(
            f"{run.name} does not show how many commands ran in what time, so it has no load to "
            "start from. Use a whole end-of-session report, or a recording"
        )
    if commands < _FEWEST_COMMANDS:
        raise InputError(
            f"{run.name} has only {commands:,} commands in that part, too few to show what one "
            f"costs. Use a longer or busier run, with at least {_FEWEST_COMMANDS:,}"
        )
    if run.kind == "host" and run.settings["workload"] == "mixed":
        raise InputError(
            f"{run.name} ran workload=mixed on the host, and a fit cannot tell its batch jobs from "
            "the load. Record another workload, or use a modelled machine"
        )
    if arms and run.kind != "listing":
        raise InputError(f"--arms is for imported statistics; {run.name} has its own disks")
    if run.kind == "modelled":
        if second or database_bytes:
            raise InputError("a modelled run is simply run again, so it needs no more evidence")
        return SameMachine(run)
    curve = miss_curve(run, second, database_bytes)
    return FittedMachine(run, curve, memory_bytes(run, furthest), arms)


def memory_bytes(run: Observed, conditions: Conditions) -> float:
    """More data in the same memory misses as often as the same data in less memory."""
    changes = {name: value for name, value in conditions.changes.items() if name != ARMS}
    return block_memory(run.settings_after(changes)) / conditions.data


def memory_change(run: Observed, conditions: Conditions) -> float:
    """How far the conditions move along the miss curve, as the logarithm of a factor."""
    return abs(math.log(memory_bytes(run, conditions) / memory_bytes(run, Conditions())))


class Projector:
    """Creating it fits the stand-in. It runs no trial twice."""

    def __init__(self, stand_in: StandIn, run: Callable[[Sequence[Trial]], list[Outcome]]) -> None:
        self.stand_in = stand_in
        self.margins = margins_for(stand_in.run.kind, ARRIVALS)
        self._run_trials = run
        self.effort = 0.0  # the work done so far, in about tenths of a CPU second, but reproducible
        self.measured = stand_in.run.figures
        self._ended: dict[Question, Outcome] = {}
        summaries = stand_in.reproduce(lambda trials: list(map(_succeeded, self._run(trials))))
        self.fitted = [self._figures(o, s) for o, s in zip(Outlook, summaries, strict=True)]
        self._paces = list(map(stand_in.throughput, Outlook, summaries))
        self._ended |= zip((self._tried(o, Conditions()) for o in Outlook), summaries, strict=True)

    def project(self, questions: Sequence[Question]) -> list[Projection]:
        return list(map(_succeeded, self.attempt(questions)))

    def attempt(self, questions: Sequence[Question]) -> list[Projection | NucmonError]:
        """As `project`, but a trial that cannot run gives its error as a value."""
        tried = [self._tried(*question) for question in questions]
        new = [each for each in dict.fromkeys(tried) if each not in self._ended]
        self._ended |= zip(new, self._run([self.stand_in.trial(*q) for q in new]), strict=True)
        return [
            ended if isinstance(ended, NucmonError) else self._projection(*question, ended)
            for question, ended in zip(questions, map(self._ended.__getitem__, tried), strict=True)
        ]

    def assumptions(self) -> list[str]:
        return [
            "Transactions of the same mix arrive at random, whether or not the last has ended. "
            "Response time includes the wait to start.",
            *self.stand_in.assumptions(),
            self.margins.explained(self.stand_in.run.kind),
        ]

    def _run(self, trials: Sequence[Trial]) -> list[Outcome]:
        outcomes = self._run_trials(trials)
        for trial, ended in zip(trials, outcomes, strict=True):
            if not isinstance(ended, NucmonError):
                settings, seconds = ended["settings"], trial.warm_up_s + ended["elapsed_s"]
                commands = ended["etr"] * seconds * settings["machine.scale"]
                self.effort += 1 + commands * command_effort(settings) / _COMMANDS_AN_EFFORT
        return outcomes

    def _tried(self, outlook: Outlook, conditions: Conditions) -> Question:
        felt = self.stand_in.felt(conditions)
        return outlook, replace(felt, load=self._strain(outlook, conditions))

    def _strain(self, outlook: Outlook, conditions: Conditions) -> float:
        """The load to put on the stand-in. Work that may cost more is tried as more work."""
        leeway = self.margins.growth * abs(math.log(conditions.load))
        leeway += self.margins.memory * memory_change(self.stand_in.run, conditions)
        # If the stand-in was slower than a run that it limited, it gets that much less to do.
        pace = self._paces[outlook] if self.stand_in.saturated else 1
        return pace * conditions.load * math.exp(outlook.lean * leeway)

    def _figures(self, outlook: Outlook, summary: Summary) -> Figures:
        if not summary["commands"]:
            raise RunError("no command ended in a trial of the model")
        return self.stand_in.figures(outlook, summary)

    def _anchored(self, outlook: Outlook, name: str, value: float) -> float:
        """Apply the stand-in's change in a figure to the run's own, or else to the likeliest."""
        likely = self.fitted[Outlook.LIKELY]
        if not (own := self.measured.get(name)) and (own := likely[name]) and name in _RESPONSES:
            own *= ratio(self.measured["response_mean_us"], likely["response_mean_us"]) or 1
        before = self.fitted[outlook][name] or 0
        change = ratio(value, before)
        if not own or not change or (name in _BUSY and before < _FULL_PCT <= value):
            return value
        return own * change

    def _projection(self, outlook: Outlook, conditions: Conditions, summary: Summary) -> Projection:
        stand_in, unchanged = self.stand_in, self.stand_in.felt(conditions) == Conditions()
        modelled = self._figures(outlook, summary)
        found = {name: value for name, value in modelled.items() if value is not None}
        if not stand_in.is_exact:
            found |= {n: self._anchored(outlook, n, found[n]) for n in found.keys() & _ANCHORED}
        found |= {name: min(found[name], 100.0) for name in found.keys() & _BUSY}
        served = stand_in.throughput(outlook, summary) / self._strain(outlook, conditions)
        if served >= LEAST_SERVED_SHARE:  # it differs from 1 only by the luck of the arrivals
            served = 1.0
        if "batch_pct" not in found:
            done = served * conditions.load * stand_in.demand / (self.measured["etr"] or 1)
            found |= {name: done * (self.measured[name] or 0) for name in found.keys() & _FLOWS}
        for name in found.keys() & self.margins.figures:
            if not unchanged or self.measured.get(name) is None:
                way = direction(outlook, name)
                found[name] = self.margins.widened(name, found[name], self.measured.get(name), way)
        if queues := self.stand_in.queues(conditions, summary):
            found["queue_fill_pct"] = max(queues.values())
        return Projection({**found, SERVED: 100 * served}, queues, summary["findings"])


def direction(outlook: Outlook, name: str) -> int:
    """Which way an outlook moves a figure."""
    return -outlook.lean if PROJECTED[name].better == "higher" else outlook.lean


def _succeeded(outcome: _T | NucmonError) -> _T:
    if isinstance(outcome, NucmonError):
        raise outcome
    return outcome
