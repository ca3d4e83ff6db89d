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
from nucmon.experiments.trials.trial import RATE, Trial
from nucmon.experiments.whatif.curve import MissCurve, block_memory, miss_curve
from nucmon.experiments.whatif.evidence import READS, Observed, outcome
from nucmon.experiments.whatif.fitting import Fitting
from nucmon.experiments.whatif.forecast import Estimate, Forecast
from nucmon.experiments.whatif.margins import margins_for
from nucmon.experiments.whatif.profiles import Fit
from nucmon.experiments.whatif.projection import ARRIVALS, Projector, stand_in_for
from nucmon.experiments.whatif.queueing import COVERS, by_queueing
from nucmon.experiments.whatif.stand_in import SPEED, Conditions, Outlook, parse_load, typed
from nucmon.formats.text import listed
from nucmon.metrics.figures import Figures, ratio
from nucmon.settings.parameter import Value

FEW_READS = 0.005  # for each command

_SEEDS = 3
_PROCESSORS = ("machine.cps", SPEED)


@dataclass(frozen=True, slots=True)
class WhatIf:
    run: Observed
    changes: Mapping[str, Value]
    second: Observed | None = None
    database_bytes: int | None = None
    by_model: bool = False  # even where the queueing calculation would do
    load: float = 1.0  # as a multiple of the run's

    @property
    def before(self) -> Mapping[str, Any]:
        """The run's settings, with what is known of its processors."""
        counted = {"machine.cps": self.run.interval.system.get("processors"), SPEED: 1.0}
        return {**counted, **self.run.given, **self.run.settings}

    @property
    def is_blind(self) -> bool:
        """Whether a pool shrinks that held all the data in use, of which nothing shows the size."""
        run = self.run
        if run.kind != "listing" or self.second or (reads := run.figures[READS]) is None:
            return False
        return reads < FEW_READS and block_memory(self.after) < block_memory(run.settings)

    @property
    def after(self) -> Mapping[str, Any]:
        return self.run.settings_after(self.changes)


@dataclass(frozen=True, slots=True)
class Prediction:
    question: WhatIf
    forecast: Forecast
    warnings: list[str]  # about the new settings
    fit: Fit | None = None  # the likeliest, where profiles were fitted


def predict(question: WhatIf, quiet: bool = False) -> Prediction:
    run, warnings = question.run, _checked(question)
    if _has_arrivals(question):
        return Prediction(question, _by_projection(question, quiet), warnings)
    forecast, fit = _for_waiting_users(question, quiet)
    if question.changes:
        margins = margins_for(run.kind, forecast.method)
        assumptions = [*forecast.assumptions, margins.explained(run.kind)]
        forecast = replace(forecast, assumptions=assumptions, margins=margins)
    if question.changes.keys() == {"LBP"}:
        way = 1 if question.after["LBP"] > question.before["LBP"] else -1
        forecast = replace(forecast, one_way={READS: -way, "buffer_efficiency": way})
    return Prediction(question, forecast, warnings, fit)


def _for_waiting_users(question: WhatIf, quiet: bool) -> tuple[Forecast, Fit | None]:
    run = question.run
    if run.kind == "modelled":
        if question.second or question.database_bytes:
            raise InputError("a modelled run is simply run again, so it needs no more evidence")
        return _by_running_again(question, quiet), None
    curve = miss_curve(run, question.second, question.database_bytes)
    if not run.figures["etr"]:
        return _by_curve_alone(question, curve), None
    if run.kind == "host" and not question.by_model and _is_plain(question):
        return by_queueing(run, question.after, curve, question.second), None
    for name in question.changes:
        if name.startswith("workload") and not (name == "workload.users" and name in run.given):
            raise InputError(
                f"{name} cannot be changed here, as the fit stands for the run's own work. "
                "Only workload.users can, if the run or --was gives it"
            )
    fitting = Fitting(run, question.after, curve, quiet)
    return fitting.forecast(), fitting.fits[0]


def _checked(question: WhatIf) -> list[str]:
    """Refuse what could not run or could make no difference, and return any warnings."""
    run, after = question.run, question.after
    for name in question.changes:
        if PARAMETERS[name].ignored:
            raise InputError(f"nucmon does not act on {name}, so it cannot say what that would do")
        if name in ("machine", "machine.scale") or name.upper().startswith("AUTOTUNE"):
            raise InputError(f"{name} is beyond a what-if; try it with `nucmon run` or `sweep`")
        if name in _PROCESSORS and run.kind == "listing":
            _check_told(run, name)
        elif name in _PROCESSORS:
            continue
        elif run.kind != "modelled" and (not PARAMETERS[name].live or name.startswith("machine")):
            raise InputError(f"{name} belongs to the machine or the database, which are fitted")
    if question.load != 1 and RATE in question.changes:
        raise InputError(f"give either --load or {RATE}, not both")
    before = question.before
    if question.changes and all(after[n] == before.get(n) for n in question.changes):
        raise InputError(
            f"the run had {listed([shown(after, n) for n in question.changes])} already"
        )
    findings = Settings(after).findings(about=question.changes)
    if errors := [finding.message for finding in findings if finding.level == "error"]:
        raise InputError("\n".join(errors))
    warnings = [finding.message for finding in findings if finding.level == "warning"]
    if question.is_blind:
        warnings.append(
            f"{run.name} read almost nothing from disk, so it cannot show how small a pool is "
            "enough. A smaller one may be far worse than this range. Give a run that had a smaller "
            "pool with --second"
        )
    return warnings


def _check_told(run: Observed, name: str) -> None:
    if run.cpu_us is None:
        raise InputError(f"{run.name} shows no processor time, so {name} cannot be predicted")
    if name != SPEED and name not in run.given:
        raise InputError(f"say how many processors the run had, as in --was {name}=4")


def _has_arrivals(question: WhatIf) -> bool:
    """Whether to predict for transactions that arrive at a rate, and not for users who wait."""
    run, changes = question.run, question.changes
    if question.load != 1:
        return True
    if run.kind == "modelled":
        return False
    if changes.get(RATE, run.given.get(RATE)):
        return True
    closed = run.kind == "host" and not question.by_model and _is_plain(question)
    return not closed and not changes.keys().isdisjoint(_PROCESSORS)


def _by_projection(question: WhatIf, quiet: bool) -> Forecast:
    run, changes, load = question.run, dict(question.changes), question.load
    if rate := changes.pop(RATE, None):
        if not (own_rate := run.given.get(RATE) or run.figures["transactions_per_s"]):
            raise InputError(f"{run.name} does not count transactions; give a factor with --load")
        load = parse_load(f"{float(rate) / float(own_rate):.6f}")
    for name in changes:
        if name.startswith("workload"):
            raise InputError(
                f"{name} cannot be changed where transactions arrive at a rate; use --load"
            )
    conditions = Conditions(load, 1.0, changes)
    stand_in = stand_in_for(run, conditions, question.second, question.database_bytes)
    projector = Projector(stand_in, lambda trials: run_trials(trials, "Predicting", quiet=quiet))
    today = projector.project([(Outlook.LIKELY, Conditions())])[0].figures
    found = projector.project([(outlook, conditions) for outlook in Outlook])
    cases = [Estimate(dict(today), dict(each.figures)) for each in found]
    fit = projector.fitted[Outlook.LIKELY]
    return Forecast(ARRIVALS, stand_in.explained, cases, projector.assumptions(), fit)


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
        f"The change is run with {_SEEDS} seeds, of which the run's own gives the likely value.",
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
