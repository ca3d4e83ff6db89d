"""Checks what-ifs against the truth, and measures the margins of their ranges.

Two runs of a family that differ in one setting make a pair: the first is given to the what-if, and
the second is the truth. A margin is the least that brings nine true values in ten inside the range
(conformal prediction). Each family is judged with margins that were set on the other families.
The runs on the host need a quiet machine.
"""

import argparse
import math
import os
import statistics
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import permutations
from pathlib import Path

import msgspec
from families import ON_THE_HOST, ON_THE_MODELS, Family
from observing import observed, trial_of

from nucmon.experiments.trials.batch import run_in_order
from nucmon.experiments.trials.trial import RATE
from nucmon.experiments.whatif.evidence import READS, THREADS, Kind, Observed
from nucmon.experiments.whatif.margins import MARGINS_FILE, Margins, stretch
from nucmon.experiments.whatif.predict import FEW_READS, WhatIf, predict
from nucmon.experiments.whatif.projection import (
    ARRIVALS,
    Projector,
    direction,
    memory_bytes,
    memory_change,
    stand_in_for,
)
from nucmon.experiments.whatif.stand_in import Conditions, Outlook
from nucmon.metrics.figures import Figures

METHODS: Mapping[Kind, Sequence[str]] = {
    "host": ("queueing", "model", ARRIVALS),
    "listing": ("model", ARRIVALS),
    "modelled": ("rerun", ARRIVALS),
}
PROCESSOR = "nucleus_busy_pct"
SHOWN = ("etr", READS, PROCESSOR, THREADS, "response_mean_us", "response_p99_us")
FIGURES = (*SHOWN, "itr", "reads_per_s", "buffer_efficiency", "cpu_busy_pct")
HELD = 0.9
BACKLOG_US = 100_000
MOST_FITS = 5  # of the pairs of a family, for the methods that take seconds for each


@dataclass(frozen=True)
class Run:
    family: Family
    variant: str
    seed: int
    kind: Kind
    folder: Path

    @cached_property
    def evidence(self) -> Observed:
        trial = trial_of(f"{self.family.settings} {self.variant}", self.family.seconds, self.seed)
        name = f"{self.kind} {self.family.name} {self.variant} {self.seed}"
        path = self.folder / f"{name.replace('.', '-')}.duckdb"
        return observed(name, trial, path, self.kind == "listing")

    @cached_property
    def recorded(self) -> Observed:
        """All that is known of the run. A listing's truth is the modelled run behind it."""
        return (replace(self, kind="modelled") if self.kind == "listing" else self).evidence

    @property
    def falls_behind(self) -> bool:
        run = self.recorded
        return bool(run.settings.get(RATE) and (run.figures["response_mean_us"] or 0) > BACKLOG_US)


@dataclass(frozen=True)
class Pair:
    run: Run
    truth: Run

    @property
    def conditions(self) -> Conditions:
        old, new = self.run.recorded.settings, self.truth.recorded.settings
        changes = {name: value for name, value in new.items() if old[name] != value}
        named = {word.split("=")[0] for word in (self.run.variant, self.truth.variant)}
        if RATE in changes:
            return Conditions(new[RATE] / old[RATE])
        return Conditions(changes={name: changes[name] for name in named & changes.keys()})

    @property
    def gets_a_warning(self) -> bool:
        """Whether the what-if says itself that its range does not hold."""
        return WhatIf(self.run.evidence, self.conditions.changes).is_blind

    @property
    def true_figures(self) -> dict[str, float]:
        """Where a backlog grows, response times say only how long the run has lasted."""
        found = true_figures(self.truth.recorded.figures)
        if not any(run.falls_behind for run in (self.run, self.truth)):
            return found
        return {name: value for name, value in found.items() if not name.startswith("response")}


@dataclass(frozen=True)
class Result:
    """One figure of one pair, before any margin."""

    family: str
    figure: str
    base: float | None
    true: float
    likely: float
    lows: Sequence[float]  # the cases that a margin moves down
    highs: Sequence[float]

    @property
    def needed(self) -> float:
        """The least margin that brings the true value inside the range."""
        cases = (self.likely, *self.lows, *self.highs)
        if min(cases) <= self.true <= max(cases):
            return 0.0
        movable = self.highs if self.true > self.likely else self.lows
        gaps = (abs(math.log(self.true / v)) / stretch(v, self.base) for v in movable if v > 0)
        return min(gaps, default=math.inf)


def pairs_of(runs: Sequence[Run]) -> list[Pair]:
    """The first run has the family's own settings, and each other run changes one of them."""
    return [
        Pair(a, b)
        for a, b in permutations(runs, 2)
        if len({run.variant.split("=")[0] for run in (a, b)} - {""}) == 1
    ]


def true_figures(figures: Figures) -> dict[str, float]:
    few_reads = (figures[READS] or 0) < FEW_READS
    unfit = (READS, "reads_per_s", "buffer_efficiency") * few_reads
    return {name: value for name in FIGURES if (value := figures[name]) and name not in unfit}


def closed_results(pairs: Sequence[Pair], method: str) -> Iterator[Result]:
    for pair in pairs:
        run, by_model = pair.run.evidence, method == "model"
        if run.kind == "listing" and "workload.users" in pair.conditions.changes:
            continue
        forecast = predict(WhatIf(run, pair.conditions.changes, by_model=by_model), True).forecast
        for name, true in pair.true_figures.items():
            base, values = forecast.values(name, run.figures)
            disowned = run.kind == "listing" and name.startswith("response")  # in its assumptions
            if values and forecast.method == method and not disowned:
                yield Result(pair.run.family.name, name, base, true, values[0], values, values)


def arrival_results(pairs: Sequence[Pair]) -> tuple[list[Result], Margins]:
    """Also return how wrong the processor's use is, by which the best and worst cases are tried."""
    projectors: dict[tuple[Run, float], Projector] = {}

    def projector_for(pair: Pair) -> Projector:
        """As in a what-if, the fit depends on the run and on the new memory for blocks."""
        run = pair.run.evidence
        key = pair.run, memory_bytes(run, pair.conditions)
        if key not in projectors:
            stand_in = stand_in_for(run, pair.conditions)
            projectors[key] = Projector(stand_in, lambda trials: run_in_order(trials, lambda: None))
        return projectors[key]

    def results(pair: Pair, margins: Margins) -> dict[str, Result]:
        projector, run = projector_for(pair), pair.run.evidence
        projector.margins = margins
        cases = projector.project([(outlook, pair.conditions) for outlook in Outlook])
        found = {}
        for name, true in pair.true_figures.items():
            if all(name in case.figures for case in cases):
                rising = sorted(Outlook, key=lambda outlook: direction(outlook, name))
                low, likely, high = (cases[outlook].figures[name] for outlook in rising)
                family, base = pair.run.family.name, run.figures[name]
                found[name] = Result(family, name, base, true, likely, [low], [high])
        return found

    def cost_margins(some: Iterable[Pair]) -> Margins:
        growth, memory = list[float](), list[float]()
        for pair in some:
            error = replace(results(pair, Margins())[PROCESSOR], base=None).needed
            if load := abs(math.log(pair.conditions.load)):
                growth.append(error / load)
            elif change := memory_change(pair.run.evidence, pair.conditions):
                memory.append(error / change)
        return Margins(growth=conformal(growth), memory=conformal(memory))

    judged: list[Result] = []
    for pair in pairs:
        others = cost_margins(each for each in pairs if each.run.family != pair.run.family)
        judged += results(pair, others).values()
    return judged, cost_margins(pairs)


def conformal(errors: Sequence[float]) -> float:
    """The error that a further pair stays within nine times in ten, or the largest of too few."""
    ranked = sorted(error for error in errors if math.isfinite(error))
    return round(ranked[min(math.ceil(HELD * (len(errors) + 1)), len(ranked)) - 1], 3)


def repeat_errors(runs: Iterable[Run]) -> dict[str, float]:
    """How much each figure usually differs between two runs of the same settings."""
    errors = defaultdict(list)
    for run in runs:
        first, again = (true_figures(r.recorded.figures) for r in (run, replace(run, seed=99)))
        for name in first.keys() & again.keys():
            errors[name].append(abs(math.log(again[name] / first[name])))
    return {name: round(statistics.median(found), 3) for name, found in errors.items()}


def figure_margins(results: Iterable[Result], least: Mapping[str, float]) -> dict[str, float]:
    needed = defaultdict(list)
    for result in results:
        needed[result.figure].append(result.needed)
    return {name: max(conformal(found), least.get(name, 0)) for name, found in needed.items()}


def print_scores(title: str, results: Sequence[Result], least: Mapping[str, float]) -> None:
    for name in SHOWN:
        errors, widths, inside = [], [], 0
        for result in (each for each in results if each.figure == name):
            others = (r for r in results if r.figure == name and r.family != result.family)
            margins = Margins(figures=figure_margins(others, least))
            ends = [result.likely, *result.lows, *result.highs]
            ends += [margins.widened(name, value, result.base, -1) for value in result.lows]
            ends += [margins.widened(name, value, result.base, 1) for value in result.highs]
            inside += min(ends) <= result.true <= max(ends)
            errors.append(100 * (result.likely / result.true - 1))
            widths.append(max(ends) / min(ends) if min(ends) else math.inf)
        if errors:
            print(
                f"{title:<18}{name:<20}{statistics.median(map(abs, errors)):6.0f}%"
                f"{max(errors, key=abs):+7.0f}%{inside:6} of {len(errors):<4}"
                f"{statistics.median(widths):7.2f}",
                flush=True,
            )


def measure(kind: Kind, method: str, folder: Path) -> Margins:
    pairs, firsts = [], []
    for family in ON_THE_HOST if kind == "host" else ON_THE_MODELS:
        if (RATE in family.settings) == (method == ARRIVALS):
            variants = enumerate(("", *family.variants.split()))
            runs = [Run(family, variant, 10 * n, kind, folder) for n, variant in variants]
            own = [pair for pair in pairs_of(runs) if not pair.gets_a_warning]
            firsts.append(runs[0])
            if method == ARRIVALS:
                pairs += [pair for pair in own if pair.run in (runs[0], runs[1], runs[-1])]
            else:
                pairs += own[:: 1 if method == "queueing" else math.ceil(len(own) / MOST_FITS)]
    least = repeat_errors(firsts)
    results, margins = (
        arrival_results(pairs)
        if method == ARRIVALS
        else (list(closed_results(pairs, method)), Margins())
    )
    print_scores(f"{kind} {method}", results, least)
    count = sum(result.figure == "etr" for result in results)
    return replace(margins, pairs=count, figures=figure_margins(results, least))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", help="kinds of run or methods, such as host or queueing")
    parser.add_argument("--keep", type=Path, help="a folder for the runs, to use them again")
    parser.add_argument("--write", action="store_true", help=f"save {MARGINS_FILE.name}")
    arguments = parser.parse_args()
    os.environ["NUCMON_CONFIG"] = os.devnull
    print(f"{'':<38}Median   Worst   In range   High/low")
    found: dict[Kind, dict[str, Margins]] = defaultdict(dict)
    with tempfile.TemporaryDirectory() as scratch:
        (folder := arguments.keep or Path(scratch)).mkdir(exist_ok=True)
        for kind, methods in METHODS.items():
            for method in (each for each in methods if {kind, each}.issuperset(arguments.only)):
                found[kind][method] = measure(kind, method, folder)
    if arguments.write:
        saved = msgspec.json.decode(MARGINS_FILE.read_bytes())
        merged = {kind: methods | found[kind] for kind, methods in saved.items()}
        MARGINS_FILE.write_bytes(msgspec.json.format(msgspec.json.encode(merged)) + b"\n")


if __name__ == "__main__":
    main()
