"""Checks plans against the truth: it plans from one run, and then runs the planned months.

A `host` case runs for real, and needs a quiet machine. A `model` case plans from a modelled run.
A `listing` case plans from only what a listing would show of one, so that it tests the fit.
"""

import argparse
import os
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from observing import observed, trial_of

from nucmon.engine.source import EnginePreview
from nucmon.experiments.plan.growth import Growth
from nucmon.experiments.plan.objectives import parse_objectives
from nucmon.experiments.plan.planner import PlanRequest, make_plan
from nucmon.experiments.plan.result import Period, Plan
from nucmon.experiments.trials.batch import run_in_order
from nucmon.experiments.trials.trial import RATE, Trial, run_trial
from nucmon.experiments.whatif.evidence import READS, THREADS, outcome
from nucmon.experiments.whatif.projection import PROJECTED
from nucmon.experiments.whatif.stand_in import ARMS, typed, with_constants, with_more_data
from nucmon.metrics.figures import Figures
from nucmon.settings.parameter import Value

FIGURES = ("etr", READS, "nucleus_busy_pct", THREADS, "response_mean_us", "response_p99_us")
MONTHS = (12, 24, 36)
LEAST = 0.005  # an error in fewer reads a command than this means nothing
TARGET_S = 120
GROWING = ("workload.users", "workload.warehouses", "machine.speed")


@dataclass(frozen=True)
class Case:
    kind: str
    name: str
    settings: str
    rate: float
    seconds: float  # of a run, whose first third is its warm-up
    load_pct: float
    data_pct: float


SMALL = "machine=zec12 database=orders-small CLUSTER=NO LFIOP=2M machine.scale=1/4"
READING = f"{SMALL} LBP=64M NT=12 workload.users=200"
SLOW = f"{SMALL} LBP=512M NT=32 workload.users=200 machine.speed=0.1"
LARGE = "machine=zec12 CLUSTER=NO LBP=1G LFIOP=50M NT=80 workload.users=500 machine.scale=1/100"
HOST = "workload.users=100 LFIOP=1M"
CASES = (
    Case("model", "cluster", "machine=zec12 machine.scale=1/40", 2000, 900, 35, 35),
    Case("model", "z900", "machine=z900 workload.users=800 machine.scale=1/10", 5000, 150, 30, 0),
    *(
        Case(kind, *case)
        for kind in ("model", "listing")
        for case in (
            ("reads", READING, 800, 150, 50, 25),
            ("processor", SLOW, 400, 300, 40, 0),
            ("large", LARGE, 300, 9000, 30, 30),
        )
    ),
    Case("host", "in memory", f"{HOST} LBP=64M", 3000, 9, 100, 0),
    Case("host", "reads", f"{HOST} nuclei=1 LBP=8M NT=16 workload.warehouses=48", 600, 9, 80, 0),
    Case(
        "host",
        "more data",
        f"{HOST} nuclei=1 LBP=24M NT=16 workload.warehouses=16",
        1500,
        9,
        40,
        40,
    ),
)


def base_trial(case: Case) -> Trial:
    return trial_of(f"{case.settings} {RATE}={case.rate}", case.seconds)


def truth(case: Case, period: Period, changes: Mapping[str, Value]) -> Figures:
    trial = replace(base_trial(case), seed=99)
    preview = trial.preview()
    assert isinstance(preview, EnginePreview)
    own = {name: float(preview.settings().get(name) or 0) for name in GROWING}
    grown: dict[str, Value] = {
        RATE: case.rate * period.load,
        "workload.users": round(own["workload.users"] * period.load),
        **changes,
    }
    if case.kind == "host":
        grown["workload.warehouses"] = round(own["workload.warehouses"] * period.data)
        return outcome(run_trial(trial.changed(typed(grown))))
    if case.kind == "listing" and "machine.speed" in changes:  # there, a ratio to the run's
        grown["machine.speed"] = own["machine.speed"] * float(changes["machine.speed"] or 1)
    inputs = with_constants(preview.inputs, {ARMS: changes[ARMS]} if ARMS in changes else {})
    trial = replace(trial, inputs=with_more_data(inputs, period.data))
    return outcome(run_trial(trial.changed(typed(grown))))


def checked_periods(case: Case, plan: Plan) -> Iterator[tuple[Period, dict[str, Value]]]:
    """The end of each year and the first miss, each with the changes that are in force by then."""
    for period in plan.periods:
        changes: dict[str, Value] = {}
        for step in (step for step in plan.steps if step.months < period.months):
            changes |= {**step.set, **({ARMS: step.arms[1]} if step.arms else {})}
        if case.kind == "host" and any(name.startswith("machine") for name in changes):
            return  # this computer cannot be given more processors
        if period.months and period.months in (*MONTHS, plan.first_miss.likely):
            yield period, changes


def is_met(plan: Plan, period: Period, figures: Figures) -> bool:
    served_pct = 100 * (figures["etr"] or 0) / (plan.periods[0].figures["etr"].likely * period.load)
    known = {n: v for n, v in {**figures, "served_pct": served_pct}.items() if v is not None}
    return all(objective.is_met(known) for objective in parse_objectives(plan.objectives))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=["model", "listing", "host"])
    kinds = parser.parse_args().kinds
    os.environ["NUCMON_CONFIG"] = os.devnull
    errors: dict[tuple[str, str], list[tuple[float, bool]]] = defaultdict(list)
    verdicts: dict[str, list[tuple[bool, bool]]] = defaultdict(list)
    slowest_s = 0.0
    for case in (case for case in CASES if case.kind in kinds):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "run.duckdb")
            run = observed(case.name, base_trial(case), path, case.kind == "listing")
        began_s, cpu_s = time.monotonic(), time.process_time()
        request = PlanRequest(run, Growth.of(case.load_pct, case.data_pct))
        plan = make_plan(request, lambda trials: run_in_order(trials, lambda: None))
        took_s, cpu_s = time.monotonic() - began_s, time.process_time() - cpu_s
        slowest_s = max(slowest_s, took_s)
        print(f"{case.kind}, {case.name}: {took_s:.0f} s, {cpu_s:.0f} s of CPU, {plan.first_miss}")
        for period, changes in checked_periods(case, plan):
            real = truth(case, period, changes)
            verdicts[case.kind].append((period.met, is_met(plan, period, real)))
            print(f"  month {period.months}, {typed(changes)}, met: {verdicts[case.kind][-1]}")
            for name in FIGURES:
                if (found := period.figures.get(name)) and (true := real[name] or 0) > LEAST:
                    error_pct, inside = (
                        100 * (found.likely / true - 1),
                        found.low <= true <= found.high,
                    )
                    errors[case.kind, name].append((error_pct, inside))
                    low, likely, high, shown = map(PROJECTED[name].format, (*found, true))
                    line = f"{name:<20}{likely:>9} ({low} to {high}), true {shown}"
                    print(f"    {line:<70}{error_pct:+5.0f}%{'' if inside else ' *'}", flush=True)
    print("* is outside the range. `met` gives the plan's answer, and then the truth.")
    for (kind, name), found_errors in errors.items():
        sizes = [error for error, _ in found_errors]
        print(
            f"{kind:<8}{name:<20}median error {statistics.median(map(abs, sizes)):3.0f}%, worst "
            f"{max(sizes, key=abs):+.0f}%, "
            f"{sum(i for _, i in found_errors)} of {len(sizes)} in range"
        )
    for kind, pairs in verdicts.items():
        print(
            f"{kind}: of {len(pairs)} months, {pairs.count((False, True))} were wrongly called "
            f"missed, and {pairs.count((True, False))} wrongly called met"
        )
    print(f"The slowest plan took {slowest_s:.0f} s")
    sys.exit(slowest_s > TARGET_S)


if __name__ == "__main__":
    main()
