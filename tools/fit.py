"""Fits the constants that profiles mark `fitted` to the published runs.

    python tools/fit.py zec12 orders-2012 --scale 1/800 --write

The first name is the machine whose runs are used, and any others are databases. z9 and z900 are
based on zec12, so fit that first. docs/reference/model.md describes the method.
"""

import argparse
import json
import math
import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cache
from pathlib import Path

from calibration import Runner, Values
from least_squares import NUDGE, Slopes, corrected, latitudes, loss, rounded, stepped
from misfit import Misfits, Results, misfits, summarise

from nucmon.engine.model.profile import Kind
from nucmon.experiments.trials.trial import Summary
from nucmon.experiments.validation.cases import MeasuredCase, read_cases
from nucmon.experiments.validation.constants import Constant, constants_of

RESTRAINT = 2.0  # keeps a step short enough for the slopes to hold

_IDLE_WITH_ZHPF = {"on": ("start_us", "connect_us"), "off": ("zhpf_start_us", "zhpf_connect_us")}
_SLIGHT_WAITS_PCT = 6  # below this, a run depends on its I/O only for the processor time
_OF_UPDATES = ("destage", "write", "update", "log_", "index_changes")


def acts_on(constant: Constant, result: Summary) -> bool:
    """Whether a run could depend on a constant. Skipping the others saves many runs."""
    on, (group, *choice) = result["settings"], constant.key.split(".")
    if on["machine.line"] != "local":
        return group == "processor" or constant.key.endswith("start_us")
    if on["workload"] == "read-only" and any(word in constant.key for word in _OF_UPDATES):
        return False
    idle = result["wait_read_pct"] + result["wait_log_pct"] < _SLIGHT_WAITS_PCT
    if idle and group == "io" and not constant.key.endswith("start_us"):
        return False
    acts: dict[str, bool] = {
        "shared_memory": on["CLUSTER"] == "LOCAL",
        "coupling": on["CLUSTER"] == "SYSPLEX" and choice[1:] in ([], [on["machine.cf"]]),
        "paging": bool(result["pages_per_s"]) and choice[1:] in ([], [on["machine.paging"]]),
        "io": choice[0] not in _IDLE_WITH_ZHPF[on["machine.zhpf"]],
    }
    return acts.get(group, True)


@dataclass(frozen=True)
class Fit:
    runner: Runner
    cases: Sequence[MeasuredCase]
    scale: float | None  # None is the automatic one, which `nucmon validate` uses
    offsets: Misfits = field(default_factory=dict)  # from this scale to the automatic one

    def results(self, values: Values) -> Results:
        runs = self.runner.run([(case, _seen_by(case, values)) for case in self.cases], self.scale)
        return {case.id: result for case, result in zip(self.cases, runs, strict=True)}

    def misfits(self, values: Values) -> Misfits:
        own = misfits(self.cases, self.results(values))
        return {name: size + self.offsets.get(name, 0.0) for name, size in own.items()}

    def anchored(self, values: Values) -> "Fit":
        """Measure how far a small scale shifts each figure, so that the steps can allow for it."""
        small, usual = (
            misfits(self.cases, fit.results(values), sized=True)
            for fit in (self, replace(self, scale=None))
        )
        return replace(self, offsets={name: usual[name] - small[name] for name in small})

    def slopes(self, values: Values, constant: Constant) -> dict[str, float]:
        """Return how each misfit moves with the constant's logarithm."""
        base = self.results(values)
        nudged = {**values, constant: rounded(constant, values[constant] * math.exp(NUDGE))}
        moved = replace(self, cases=[it for it in self.cases if acts_on(constant, base[it.id])])
        before = misfits(self.cases, base)
        after = misfits(self.cases, {**base, **moved.results(nudged)})
        print(f"Found the slopes of {constant.key}", flush=True)
        return {name: (after[name] - before[name]) / NUDGE for name in before}

    def improve(self, values: Values, slopes: Slopes, steps: int) -> Values:
        """Take Gauss-Newton steps, and keep those that real runs show to be better."""
        restraint = RESTRAINT
        for number in range(1, steps + 1):
            before = self.misfits(values)
            tried = stepped(values, slopes, before, restraint)
            after = self.misfits(tried)
            slopes = corrected(slopes, values, tried, before, after)
            old, new = loss(values, before), loss(tried, after)
            print(f"Step {number}: loss {old:.1f} to {new:.1f}", flush=True)
            values, restraint = (tried, 0.8 * restraint) if new < old else (values, 2 * restraint)
        return values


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
                values[it] = rounded(it, float(it.value))
    return values


def write(values: Values) -> None:
    for constant, value in values.items():
        lines = constant.path.read_text().splitlines(keepends=True)
        lines[constant.line] = lines[constant.line].replace(f"= {constant.value}", f"= {value}", 1)
        constant.path.write_text("".join(lines))


def cross_validate(
    fit: Fit, values: Values, slopes: Slopes, steps: int, sizes: Sequence[str]
) -> None:
    """Refit without each cluster size in turn, and then run the cases of that size."""
    results: dict[str, Summary] = {}
    for size in sizes:
        left_out = [it for it in fit.cases if dict(it.settings).get("nuclei") == size]
        if not left_out:
            raise SystemExit(f"--leave-out: no run has {size} nuclei")
        kept = replace(fit, cases=[it for it in fit.cases if it not in left_out])
        # `values` were fitted to the runs that are left out too. A step with no restraint forgets
        # them: it goes where the other runs and the ranges point, whether that is better or not.
        start = stepped(values, slopes, kept.misfits(values), restraint=0.0)
        results |= Fit(fit.runner, left_out, None).results(kept.improve(start, slopes, steps))
        summarise(f"Left out: {size} nuclei", left_out, results)
    summarise("Left out: all", [it for it in fit.cases if it.id in results], results)


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("machine")
    parser.add_argument("databases", nargs="*")
    parser.add_argument("--scale", type=Fraction, help="a smaller one for the slopes and the steps")
    parser.add_argument("--anchor", action="store_true", help="allow for that scale's errors")
    parser.add_argument("--steps", type=int, default=4)
    parser.add_argument("--slopes", type=Path, help="keep the slopes here, and find only new ones")
    parser.add_argument("--runs", type=Path, help="keep each run here, and never repeat one")
    parser.add_argument("--workers", type=int, default=os.cpu_count())
    outcome = parser.add_mutually_exclusive_group()
    outcome.add_argument("--write", action="store_true", help="put the result in the profiles")
    outcome.add_argument(
        "--leave-out",
        metavar="NUCLEI",
        nargs="+",
        help="refit without each of these cluster sizes in turn, and give its errors",
    )
    return parser.parse_args()


def main() -> None:
    options = _options()
    cases = [it for it in read_cases().cases if ("machine", options.machine) in it.settings]
    fit = Fit(Runner(options.workers, options.runs), cases, options.scale and float(options.scale))
    values, path = fitted_values(options.machine, options.databases), options.slopes
    slopes: Slopes = json.loads(path.read_text()) if path and path.exists() else {}
    for constant in values:
        if constant.key not in slopes:
            slopes[constant.key] = fit.slopes(values, constant)
            if path:
                path.write_text(json.dumps(slopes))
    if options.anchor:
        fit = fit.anchored(values)
    if options.leave_out:
        cross_validate(fit, values, slopes, options.steps, options.leave_out)
        return
    values = fit.improve(values, slopes, options.steps)
    for it, factor in latitudes(values, slopes, fit.misfits(values)).items():
        bound = ", and at its bound" if values[it] in (it.bounds or ()) else ""
        print(f"{it.key} = {values[it]}  # to a factor of {factor:.2f}{bound}")
    summarise("Errors at the fit's scale", cases, fit.results(values))
    if options.write:
        write(values)


if __name__ == "__main__":
    main()
