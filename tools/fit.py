"""Fits the constants that profiles mark `fitted` to the published runs.

    python tools/fit.py zec12 orders-2012 --slope-scale 1/1000 --rounds 1/400 1/400 auto --write

The first name is the machine whose runs are used, and any others are databases. z9 and z900 are
based on zec12, so fit that first. docs/reference/model.md describes the method.
"""

import argparse
import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from pathlib import Path
from statistics import median

import numpy as np
from calibration import Runner, Values
from numpy.typing import NDArray
from scipy.optimize import lsq_linear

from nucmon.engine.model.profile import Kind
from nucmon.experiments.trials.trial import Summary
from nucmon.experiments.validation.cases import COST, HIT_RATE, LOG_WRITES, MeasuredCase, read_cases
from nucmon.experiments.validation.constants import Constant, constants_of
from nucmon.experiments.validation.judging import FULL_COUNT, compare
from nucmon.formats.text import AtLeast

# The error in each figure, in percent of its logarithm, that counts as one unit of misfit.
TOLERANCE = {
    "etr": 4,
    "itr": 3,
    "line_itr": 3,
    "cpu_busy_pct": 4,
    "transactions_per_s": 4,
    COST: 2,
    LOG_WRITES: 30,
    FULL_COUNT: 70,
    "structure_full": 200,  # of one more than the count, in a run that had none
}
OTHER_TOLERANCE = 10
OUTLIER = 3  # units of misfit, beyond which an error pulls no harder
NUDGE = 0.2  # of a constant's logarithm, to find its slope
# The penalty, in units of misfit, for changing a constant by a factor of e in one round. It keeps
# the step small enough for the slopes to hold.
RESTRAINT = 4

Array = NDArray[np.float64]
Results = Mapping[str, Summary]  # by the id of a case
Errors = dict[tuple[str, str], float]  # by the id of a case and the name of a figure

_IDLE_WITH_ZHPF = {"on": ("start_us", "connect_us"), "off": ("zhpf_start_us", "zhpf_connect_us")}
_SLIGHT_WAITS_PCT = 6  # below this, a run depends on its I/O only for the processor time
_OF_UPDATES = ("destage", "write", "update")


def acts_on(constant: Constant, result: Summary) -> bool:
    """Whether a run could depend on a constant. Skipping the others saves many runs."""
    on, (group, *choice) = result["settings"], constant.key.split(".")
    if on["workload"] == "read-only" and any(word in constant.key for word in _OF_UPDATES):
        return False
    waits_pct = result["wait_read_pct"] + result["wait_log_pct"]
    idle = on["machine.line"] != "local" or waits_pct < _SLIGHT_WAITS_PCT
    if idle and group == "io" and not constant.key.endswith("start_us"):
        return False
    pages = on["machine.pages"] or ("1m" if on["LARGEPAGE"] == "YES" else "4k")
    acts: dict[str, bool] = {
        "shared_memory": on["CLUSTER"] == "LOCAL" and choice[1:] in ([], [pages]),
        "coupling": on["CLUSTER"] == "SYSPLEX" and choice[1:] in ([], [on["machine.cf"]]),
        "paging": bool(result["pages_per_s"]) and choice[1:] in ([], [on["machine.paging"]]),
        "io": choice[0] not in _IDLE_WITH_ZHPF[on["machine.zhpf"]],
    }
    return acts.get(group, True)


def errors(cases: Sequence[MeasuredCase], results: Results) -> Errors:
    """For each case and figure, the logarithm of modelled over measured, in percent."""
    found = {}
    for each in compare(cases, results, {}):
        measured, modelled = each.measured, each.modelled or 1.0
        if each.figure in (HIT_RATE, COST):
            offset = 100 if each.figure == COST else -100
            measured, modelled = measured + offset, modelled + offset
        if each.figure == "structure_full" and not isinstance(measured, AtLeast) and not measured:
            found[each.case.id, each.figure] = 100 * math.log1p(each.modelled or 0)
        elif not each.by_occurrence:
            found[each.case.id, each.figure] = 100 * math.log(modelled / measured)
    return found


def misfits(cases: Sequence[MeasuredCase], results: Results) -> Array:
    found = errors(cases, results).items()
    return np.array([error / TOLERANCE.get(name, OTHER_TOLERANCE) for (_, name), error in found])


def loss(cases: Sequence[MeasuredCase], results: Results) -> float:
    """Huber's loss."""
    sizes = np.abs(misfits(cases, results))
    near = np.minimum(sizes, OUTLIER)
    return float((near * (2 * sizes - near)).sum())


@dataclass(frozen=True)
class Fit:
    runner: Runner
    cases: Sequence[MeasuredCase]

    def results(self, values: Values, scale: float | None) -> Results:
        runs = self.runner.run([(case, _seen_by(case, values)) for case in self.cases], scale)
        return {case.id: result for case, result in zip(self.cases, runs, strict=True)}

    def slopes(self, values: Values, scale: float | None) -> Array:
        """Return a matrix of how each misfit (a row) moves with each constant's logarithm."""
        base, columns = self.results(values, scale), []
        for constant, value in values.items():
            nudged = {**values, constant: _rounded(constant, value * math.exp(NUDGE))}
            cases = [case for case in self.cases if acts_on(constant, base[case.id])]
            runs = self.runner.run([(it, _seen_by(it, nudged)) for it in cases], scale)
            results = {**base, **{case.id: run for case, run in zip(cases, runs, strict=True)}}
            columns.append(misfits(self.cases, results) - misfits(self.cases, base))
            print(f"Found the slopes of {constant.key}", flush=True)
        return np.array(columns).T / NUDGE

    def improve(self, values: Values, slopes: Array, scales: Sequence[float | None]) -> Values:
        """Take a Gauss-Newton step at each scale, and keep it if real runs show it to be better."""
        restraint = RESTRAINT
        for number, scale in enumerate(scales, start=1):
            results = self.results(values, scale)
            summarise(f"Before round {number}", self.cases, results)
            misfit = misfits(self.cases, results)
            tried = _stepped(values, slopes, misfit, restraint)
            new_results = self.results(tried, scale)
            summarise(f"After round {number}", self.cases, new_results)
            # Broyden's update corrects the slopes along the step, at the cost of no further run.
            step = np.log([tried[it] / values[it] for it in values])
            if not step.any():
                break
            surprise = misfits(self.cases, new_results) - misfit - slopes @ step
            slopes = slopes + np.outer(surprise, step) / (step @ step)
            if loss(self.cases, new_results) < loss(self.cases, results):
                values = tried
            else:
                restraint *= 2
        return values


def _stepped(values: Values, slopes: Array, misfit: Array, restraint: float) -> Values:
    """Return the values within their bounds at which the slopes promise the least loss."""
    now = np.array(list(values.values()))
    least, most = np.log(np.array([it.bounds for it in values]).T / now)
    step = np.zeros(len(now))
    for _ in range(20):
        weights = np.sqrt(OUTLIER / np.maximum(np.abs(misfit + slopes @ step), OUTLIER))
        rows = np.vstack([slopes * weights[:, None], restraint * np.eye(len(now))])
        wanted = np.concatenate([-misfit * weights, np.zeros(len(now))])
        step = lsq_linear(rows, wanted, (least, most)).x
    return {it: _rounded(it, value) for it, value in zip(values, now * np.exp(step), strict=True)}


def _rounded(constant: Constant, value: float) -> float:
    """To three digits, or to a whole number if the profile has one."""
    return float(f"{value:.3g}") if "." in constant.value else round(value)


def _seen_by(case: MeasuredCase, values: Values) -> Values:
    """The values of the constants that a case's profiles give or inherit."""
    names = dict(case.settings)
    return {
        it: value
        for it, value in values.items()
        if it.kind not in names or it in _constants(it.kind, names[it.kind])
    }


@cache
def _constants(kind: Kind, name: str) -> tuple[Constant, ...]:
    return tuple(constants_of(kind, name))


def fitted_values(machine: str, databases: Sequence[str]) -> Values:
    """The constants that these profiles themselves mark as fitted."""
    values = {}
    for name in (machine, *databases):
        for it in _constants("machine" if name == machine else "database", name):
            if it.origin == "fitted" and it.path.stem == name:
                if it.bounds is None:
                    raise SystemExit(f"{it.path}:{it.line + 1}: write `fitted within A to B`")
                values[it] = _rounded(it, float(it.value))
    return values


def write(values: Values) -> None:
    for constant, value in values.items():
        lines = constant.path.read_text().splitlines(keepends=True)
        lines[constant.line] = lines[constant.line].replace(f"= {constant.value}", f"= {value}", 1)
        constant.path.write_text("".join(lines))


def summarise(title: str, cases: Sequence[MeasuredCase], results: Results) -> None:
    print(f"{title}: loss {loss(cases, results):.1f}")
    found = errors(cases, results)
    for figure in dict.fromkeys(figure for _, figure in found):
        pcts = {case: 100 * math.expm1(e / 100) for (case, it), e in found.items() if it == figure}
        worst, middle = max(pcts, key=lambda case: abs(pcts[case])), median(map(abs, pcts.values()))
        print(
            f"  {figure:20} median {middle:4.1f}%, worst {pcts[worst]:+.1f}% ({worst})", flush=True
        )


def _scale(text: str) -> float | None:
    return None if text == "auto" else float(Fraction(text))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("machine")
    parser.add_argument("databases", nargs="*")
    parser.add_argument(
        "--rounds", type=_scale, nargs="+", default=[None], help="the scale of each, or auto"
    )
    parser.add_argument("--slope-scale", type=_scale, help="the same for the slopes")
    parser.add_argument("--runs", type=Path, help="keep each run here, and never repeat one")
    parser.add_argument("--workers", type=int, default=os.cpu_count())
    outcome = parser.add_mutually_exclusive_group()
    outcome.add_argument("--write", action="store_true", help="put the result in the profiles")
    outcome.add_argument(
        "--leave-out",
        metavar="NUCLEI",
        nargs="+",
        default=[],
        help="fit without the runs of these cluster sizes, and then give their errors",
    )
    options = parser.parse_args()
    runner = Runner(options.workers, options.runs)
    cases = [it for it in read_cases().cases if ("machine", options.machine) in it.settings]
    left_out = [it for it in cases if dict(it.settings).get("nuclei") in options.leave_out]
    fit = Fit(runner, [it for it in cases if it not in left_out])

    values = fitted_values(options.machine, options.databases)
    values = fit.improve(values, fit.slopes(values, options.slope_scale), options.rounds)
    for it, value in values.items():
        print(f"{it.key} = {value}{'  # at its bound' if value in (it.bounds or ()) else ''}")
    if left_out:
        results = Fit(runner, left_out).results(values, None)
        summarise("Left out", left_out, results)
    if options.write:
        write(values)


if __name__ == "__main__":
    main()
