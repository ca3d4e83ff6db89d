"""Runs the model with other constants than those in its profiles, so that they can be fitted.

A constant is named by its dotted key, such as "processor.command_us" or "files.stock.skew".
"""

import hashlib
import json
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from nucmon.engine.model.machines import with_values
from nucmon.engine.startup import Inputs, plan_startup
from nucmon.experiments.trials.trial import Summary, Trial, run_trial
from nucmon.experiments.validation.cases import MeasuredCase
from nucmon.experiments.validation.constants import Constant
from nucmon.experiments.validation.running import trial_of
from nucmon.source import Request

Values = Mapping[Constant, float]


def trial_with(
    case: MeasuredCase,
    scale: float | None,
    machine: Mapping[str, float],
    database: Mapping[str, float],
) -> Trial:
    """Return a validation case's trial, with these constants changed."""
    trial = trial_of(case, [("machine.scale", f"{scale:.17f}")] if scale else [])
    own = plan_startup(Request(settings=case.settings)).inputs
    assert own.machine, "trial_of accepts only a modelled machine"
    assert own.database
    inputs = Inputs(
        machine=replace(own.machine, constants=with_values(own.machine.constants, machine)),
        database=replace(own.database, tables=with_values(own.database.tables, database)),
    )
    return replace(trial, inputs=inputs)


class Runner:
    """Runs cases in parallel. It keeps the summaries in a file, so that a fit can be resumed.

    A run is known by its settings and profiles, so delete the file when the engine changes.
    """

    def __init__(self, workers: int, path: Path | None) -> None:
        self._workers, self._path = workers, path
        lines = path.read_text().splitlines() if path and path.exists() else []
        self._kept: dict[str, Summary] = dict(map(json.loads, lines))

    def run(
        self, jobs: Sequence[tuple[MeasuredCase, Values]], scale: float | None
    ) -> list[Summary]:
        trials = [
            trial_with(case, scale, _of("machine", values), _of("database", values))
            for case, values in jobs
        ]
        keys = [_key(trial) for trial in trials]
        new = {key: trial for key, trial in zip(keys, trials, strict=True) if key not in self._kept}
        with ThreadPoolExecutor(self._workers) as pool:
            for key, summary in zip(new, pool.map(run_trial, new.values()), strict=True):
                self._kept[key] = summary
                if self._path:
                    with self._path.open("a") as file:
                        print(json.dumps([key, summary]), file=file)
        return [self._kept[key] for key in keys]


def _of(kind: str, values: Values) -> dict[str, float]:
    return {it.key: value for it, value in values.items() if it.kind == kind}


def _key(trial: Trial) -> str:
    assert trial.inputs
    machine, database = trial.inputs.machine, trial.inputs.database
    assert machine
    assert database
    facts = [repr(replace(trial, inputs=None)), machine.deck, machine.settings, machine.constants]
    return hashlib.sha256(json.dumps([*facts, database.tables], default=dict).encode()).hexdigest()
