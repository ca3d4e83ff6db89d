"""Runs the model with other constants than those in its profiles, so that they can be fitted.

A constant is named by its dotted key, such as "processor.command_us" or "files.stock.skew".
"""

from collections.abc import Mapping
from dataclasses import replace

from nucmon.engine.model.machines import with_values
from nucmon.engine.startup import Inputs, plan_startup
from nucmon.experiments.trials.trial import Summary, run_trial
from nucmon.experiments.validation.cases import MeasuredCase
from nucmon.experiments.validation.running import trial_of
from nucmon.source import Request


def run_case(
    case: MeasuredCase,
    scale: float | None,
    machine: Mapping[str, float],
    database: Mapping[str, float],
) -> Summary:
    """Run a validation case with these constants changed, and return its summary at full size."""
    trial = trial_of(case, [("machine.scale", f"{scale:.17f}")] if scale else [])
    own = plan_startup(Request(settings=case.settings)).inputs
    assert own.machine, "trial_of accepts only a modelled machine"
    assert own.database
    inputs = Inputs(
        machine=replace(own.machine, constants=with_values(own.machine.constants, machine)),
        database=replace(own.database, tables=with_values(own.database.tables, database)),
    )
    return run_trial(replace(trial, inputs=inputs))
