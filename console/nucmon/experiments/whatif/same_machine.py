"""The stand-in for a modelled run, which is the run's own machine and database."""

import math
from dataclasses import replace

from nucmon.adabas.nucleus.catalog import PARAMETERS
from nucmon.adabas.nucleus.in_force import Settings
from nucmon.engine.model.scale import automatic_scale
from nucmon.engine.source import EnginePreview
from nucmon.errors import InputError
from nucmon.experiments.trials.trial import RATE, Summary, Trial
from nucmon.experiments.whatif.evidence import READS, THREADS, Observed, outcome
from nucmon.experiments.whatif.stand_in import (
    ARMS,
    Conditions,
    Outlook,
    RunTrials,
    StandIn,
    command_effort,
    commands_a_transaction,
    typed,
    with_constants,
    with_more_data,
)
from nucmon.metrics.catalog import FIGURES
from nucmon.metrics.figures import Figures

# Modelled commands in a trial.
_LEAST_COMMANDS, _MOST_COMMANDS, _MOST_WARM_UP_COMMANDS = 100_000, 250_000, 250_000
_MOST_USERS = int(PARAMETERS["workload.users"].maximum or 0)
_INTERACTIVE = "interactive_transactions"
_AMOUNTS = {name for name, figure in FIGURES.items() if figure.grows}
_QUEUES = ("NC", "NU", "NH")


class SameMachine(StandIn):
    explained = "the run's own modelled machine"

    def __init__(self, run: Observed) -> None:
        super().__init__(run)
        self._same = Trial(diagnosed=True, drops_backlog=True).changed(
            typed({**run.settings, "AUTOTUNE": "OFF"})
        )
        preview = self._same.preview()
        assert isinstance(preview, EnginePreview)
        self._inputs = preview.inputs
        assert self._inputs.machine
        assert self._inputs.machine.constants
        self.settings = {**preview.settings(), ARMS: self._inputs.machine.constants["io"]["arms"]}
        self._commands = commands_a_transaction(self._inputs, run.settings["workload"])
        self._rate = self.demand / self._commands
        if run.settings["workload"] == "mixed":  # only the interactive work arrives at a rate
            self._rate = run.interval.rate(run.interval.system.get(_INTERACTIVE)) or 0.0
            if not self._rate:
                raise InputError(f"{run.name} has no interactive work, so it has no load to raise")
        self._rate = run.settings.get(RATE) or self._rate
        self.is_exact = self.trial(Outlook.LIKELY, Conditions()).warm_up_s == run.interval.before.t

    def reproduce(self, run_trials: RunTrials) -> list[Summary]:
        return run_trials([self.paced_as_the_run(self.trial(o, Conditions())) for o in Outlook])

    def throughput(self, outlook: Outlook, summary: Summary) -> float:
        if self.run.settings["workload"] != "mixed":
            return float(summary["etr"] / self._commands / self._rate)
        return float(summary["system"][_INTERACTIVE] / summary["elapsed_s"] / self._rate)

    def trial(self, outlook: Outlook, conditions: Conditions) -> Trial:
        """Measure the same part of the run, or as much of it as the time for a trial allows."""
        run, load = self.run, conditions.load
        users = min(round(run.settings["workload.users"] * load), _MOST_USERS)
        changes = {RATE: self._rate * load, "workload.users": max(users, 1), **conditions.changes}
        least_scale = automatic_scale(Settings({**self.settings, **changes}), None, math.inf)
        enough = min(_LEAST_COMMANDS / (self.demand * run.interval.seconds), 1)
        scale = max(min(enough, self.settings["machine.scale"]), least_scale)
        per_s = self.demand * load * scale
        commands = min(max(per_s * run.interval.seconds, _LEAST_COMMANDS), _MOST_COMMANDS)
        warm_up = _MOST_WARM_UP_COMMANDS / math.sqrt(command_effort(self.settings))
        arms = {ARMS: changes.get(ARMS, self.settings[ARMS])}
        return replace(
            self._same.changed(typed({**changes, "machine.scale": scale})),
            seed=run.seed + outlook,
            warm_up_s=min(run.interval.before.t, warm_up / per_s),
            duration_s=commands / per_s,
            inputs=with_more_data(with_constants(self._inputs, arms), conditions.data),
        )

    def figures(self, outlook: Outlook, summary: Summary) -> Figures:
        found = outcome(summary)
        return {n: found[n] for n in (*FIGURES, READS, THREADS) if n not in _AMOUNTS}

    def queues(self, conditions: Conditions, summary: Summary) -> dict[str, float]:
        return {name: summary["pools"][name] for name in _QUEUES}

    def assumptions(self) -> list[str]:
        mixed = self.run.settings["workload"] == "mixed"
        return [
            *["Only the interactive work grows, and batch jobs take what is left."] * mixed,
            "The number of users grows with the load. Caches are as warm as in the same part of "
            "the run, or in as much of it as a trial can repeat.",
            "The range leaves out the model's own error against a real machine.",
        ]
