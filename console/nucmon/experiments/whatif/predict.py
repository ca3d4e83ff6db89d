"""Chooses how to predict a change, by the kind of run and the settings that change."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from nucmon.adabas.nucleus.catalog import PARAMETERS
from nucmon.adabas.nucleus.derived import cache_parts
from nucmon.adabas.nucleus.in_force import Settings
from nucmon.adabas.nucleus.rules import shown
from nucmon.errors import InputError, NucmonError
from nucmon.experiments.trials.batch import run_trials
from nucmon.experiments.trials.trial import Trial
from nucmon.experiments.whatif.curve import MissCurve, block_memory, miss_curve
from nucmon.experiments.whatif.evidence import Observed, outcome
from nucmon.experiments.whatif.fitting import Fitting
from nucmon.experiments.whatif.forecast import Estimate, Forecast
from nucmon.experiments.whatif.profiles import Fit
from nucmon.experiments.whatif.queueing import COVERS, by_queueing
from nucmon.formats.text import listed
from nucmon.metrics.figures import Figures, ratio
from nucmon.settings.parameter import Value
from nucmon.settings.values import format_value

_SEEDS = 3


@dataclass(frozen=True, slots=True)
class WhatIf:
    run: Observed
    changes: Mapping[str, Value]
    second: Observed | None = None
    database_bytes: int | None = None
    by_model: bool = False  # even where the queueing calculation would do

    @property
    def after(self) -> Mapping[str, Any]:
        """The settings after the change. A listing's defaults are derived again, as for a deck."""
        if self.run.kind == "listing":
            return self.run.settings_with(self.changes)
        return Settings(self.run.settings).changed(self.changes).values


@dataclass(frozen=True, slots=True)
class Prediction:
    question: WhatIf
    forecast: Forecast
    warnings: list[str]  # about the new settings
    fit: Fit | None = None  # the likeliest, where profiles were fitted


def predict(question: WhatIf, quiet: bool = False) -> Prediction:
    run, warnings = question.run, _checked(question)
    if run.kind == "modelled":
        if question.second or question.database_bytes:
            raise InputError("a modelled run is simply run again, so it needs no more evidence")
        return Prediction(question, _by_running_again(question, quiet), warnings)
    curve = miss_curve(run, question.second, question.database_bytes)
    if not run.figures["etr"]:
        return Prediction(question, _by_curve_alone(question, curve), warnings)
    if run.kind == "host" and not question.by_model and _is_plain(question):
        return Prediction(
            question, by_queueing(run, question.after, curve, question.second), warnings
        )
    for name in question.changes:
        if name.startswith("workload") and not (name == "workload.users" and name in run.given):
            raise InputError(
                f"{name} cannot be changed here, as the fit stands for the run's own work. "
                "Only workload.users can, if the run or --was gives it"
            )
    fitting = Fitting(run, question.after, curve, quiet)
    return Prediction(question, fitting.forecast(), warnings, fitting.fits[0])


def _checked(question: WhatIf) -> list[str]:
    """Refuse what could not run or could make no difference, and return any warnings."""
    run, after = question.run, question.after
    for name in question.changes:
        if PARAMETERS[name].ignored:
            raise InputError(f"nucmon does not act on {name}, so it cannot say what that would do")
        if name in ("machine", "machine.scale") or name.upper().startswith("AUTOTUNE"):
            raise InputError(f"{name} is beyond a what-if; try it with `nucmon run` or `sweep`")
        if run.kind != "modelled" and (not PARAMETERS[name].live or name.startswith("machine")):
            raise InputError(f"{name} belongs to the machine or the database, which are fitted")
    if question.changes and all(after[n] == run.settings.get(n) for n in question.changes):
        raise InputError(
            f"the run had {listed([shown(after, n) for n in question.changes])} already"
        )
    findings = Settings(after).findings(about=question.changes)
    if errors := [finding.message for finding in findings if finding.level == "error"]:
        raise InputError("\n".join(errors))
    return [finding.message for finding in findings if finding.level == "warning"]


def _is_plain(question: WhatIf) -> bool:
    """Whether the queueing calculation covers the change. It does not model buffer flushes."""
    before, after = question.run.settings, question.after
    if not COVERS.issuperset(question.changes):
        return False
    if before["CLUSTER"] == "NO" or all(
        before[name] == after[name] for name in ("CLUCACHESIZE", "DIRRATIO", "ELEMENTRATIO")
    ):
        return True
    _, data_bytes = cache_parts(after)
    return not question.run.figures["structure_full"] and data_bytes > 2 * after["LFIOP"]


def _by_running_again(question: WhatIf, quiet: bool) -> Forecast:
    run = question.run

    def typed(values: Mapping[str, Value]) -> dict[str, str]:
        return {name: format_value(PARAMETERS[name], value) for name, value in values.items()}

    start_s = run.interval.before.t
    same = Trial(seed=run.seed, warm_up_s=start_s, duration_s=run.interval.seconds)
    same = same.changed(typed({**run.settings, "AUTOTUNE": "OFF"}))
    changed = same.changed(typed(question.changes))
    trials = [same, *(replace(changed, seed=run.seed + n) for n in range(_SEEDS))]
    found: list[Figures] = []
    for summary in run_trials(trials, "Predicting", quiet=quiet):
        if isinstance(summary, NucmonError):
            raise summary
        found.append(outcome(summary))
    assumptions = [
        f"The range is that of {_SEEDS} seeds. It leaves out the model's own error against a real "
        "machine.",
        "The settings hold from the start. Earlier changes and commands are not repeated.",
    ]
    cases = [Estimate(found[0], after) for after in found[1:]]
    return Forecast("rerun", "running the same modelled machine again", cases, assumptions)


def _by_curve_alone(question: WhatIf, curve: MissCurve) -> Forecast:
    run, memory_bytes = question.run, block_memory(question.after)
    if question.changes and memory_bytes == curve.own.memory_bytes:
        raise InputError(
            f"{run.name} has no count of commands, so only its reads can be predicted, "
            "and this change does not alter the memory for blocks"
        )
    logical_per_s = run.interval.rate(run.interval.system.get("logical_reads"))
    least, likely, most, own = (
        {"reads_per_s": reads, "buffer_efficiency": ratio(logical_per_s, reads)}
        for reads in (*curve.reads(memory_bytes), curve.own.reads)
    )
    assumptions = [
        *curve.basis,
        "The listing has no count of commands, so the load stays as it is.",
    ]
    cases = [Estimate(own, after) for after in (likely, least, most)]
    return Forecast("curve", "the miss curve alone", cases, assumptions)


Question = WhatIf  # the released name
Answer = Prediction  # the released name
