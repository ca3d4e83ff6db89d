"""Fits the constants that profiles mark `fitted` to the published runs, and cross-validates them.

    python tools/fit.py zec12 orders-2012 --rounds 3 --write

The first name is the machine whose runs are used, and any others are databases. z9 and z900 are
based on zec12, so fit that first. docs/reference/model.md describes the method.
"""

import argparse
import json
import math
import os
import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
from calibration import run_case
from numpy.typing import NDArray
from rich.progress import track

import nucmon.engine
from nucmon.experiments.trials.trial import Summary
from nucmon.experiments.validation.cases import COST, HIT_RATE, MeasuredCase, read_cases
from nucmon.experiments.validation.judging import compare

PROFILES = Path(nucmon.engine.__file__).with_name("model") / "profiles"
# The error in each figure, in percent, that counts as one unit of misfit.
TOLERANCE = {"etr": 5, "itr": 3, "line_itr": 3, "cpu_busy_pct": 4, "transactions_per_s": 4, COST: 2}
OTHER_TOLERANCE = 12
OUTLIER = 3  # units of misfit, beyond which an error pulls less
NUDGE = 0.25  # of a constant's logarithm, to find its slope
# The penalty, in units of misfit, for changing a constant by a factor of e. In a round it keeps the
# step small enough for the slopes to hold. In a refit it is low, so left-out runs leave no trace.
ROUND_RESTRAINT, REFIT_RESTRAINT = 8, 1.5


@dataclass(frozen=True)
class Constant:
    path: Path
    table: str
    name: str

    @property
    def kind(self) -> str:
        return self.path.parent.name.removesuffix("s")

    @property
    def key(self) -> str:
        return f"{self.table}.{self.name}"

    def is_in(self, case: MeasuredCase) -> bool:
        """Whether a case's profile has it, or inherits it."""
        profile = self.path.with_stem(dict(case.settings).get(self.kind, self.path.stem))
        return _defining(profile, self.key) == self.path

    def acts_on(self, result: Summary) -> bool:
        """Whether a run could depend on this constant. Skipping the others saves most runs."""
        on, (group, *choice) = result["settings"], self.key.split(".")
        acts: dict[str, bool] = {
            "lines": on["machine.line"] == choice[0],
            "shared_memory": on["CLUSTER"] == "LOCAL" and choice[1:] in ([], [on["machine.pages"]]),
            "coupling": on["CLUSTER"] == "SYSPLEX" and choice[1:] in ([], [on["machine.cf"]]),
            "paging": bool(result["pages_per_s"]) and choice[1:] in ([], [on["machine.paging"]]),
            "io": self.name not in _IDLE_WITH_ZHPF[on["machine.zhpf"]],
        }
        return acts.get(group, True)


Array = NDArray[Any]
Values = Mapping[Constant, float]
Errors = dict[tuple[str, str], float]  # by the id of a case and the name of a figure

_IDLE_WITH_ZHPF = {"on": ("start_us", "connect_us"), "off": ("zhpf_start_us", "zhpf_connect_us")}


def _defining(path: Path, key: str) -> Path:
    """The profile, among one and those that it is based on, that gives a key."""
    profile = tomllib.loads(path.read_text())
    value: Any = profile
    for part in key.split("."):
        value = value.get(part) if isinstance(value, dict) else None
    if value is None and "based_on" in profile:
        return _defining(path.with_stem(profile["based_on"]), key)
    return path


def fitted_constants(names: Sequence[str]) -> Iterator[tuple[Constant, float]]:
    for path in (next(PROFILES.glob(f"*/{name}.toml")) for name in names):
        table = ""
        for line in path.read_text().splitlines():
            if header := re.fullmatch(r"\[(.+)\]", line):
                table = header[1]
            elif fitted := re.match(r"(\S+) = (\S+) +# fitted", line):
                yield Constant(path, table, fitted[1]), float(fitted[2])


def write(constant: Constant, value: float) -> None:
    place = rf"(\[{re.escape(constant.table)}\]\n(?:.+\n)*?{constant.name} = )\S+"
    text = constant.path.read_text()
    constant.path.write_text(re.sub(place, rf"\g<1>{float(f'{value:.3g}')}", text, count=1))


def run_all(
    title: str, jobs: Sequence[tuple[MeasuredCase, Values]], scale: float | None
) -> list[Summary]:
    """Each job is a case and the values of the constants."""

    def run(job: tuple[MeasuredCase, Values]) -> Summary:
        case, values = job
        changes: dict[str, dict[str, float]] = {"machine": {}, "database": {}}
        for constant, value in values.items():
            if constant.is_in(case):
                changes[constant.kind][constant.key] = value
        return run_case(case, scale, **changes)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(track(pool.map(run, jobs), title, len(jobs)))


def errors(cases: Sequence[MeasuredCase], results: Mapping[str, Summary]) -> Errors:
    """For each case and figure, the logarithm of modelled over measured, in percent."""
    found = {}
    for each in compare(cases, results, {}):
        measured, modelled = each.measured, each.modelled or 1e-9
        if each.figure in (HIT_RATE, COST):
            offset = 100 if each.figure == COST else -100
            measured, modelled = measured + offset, modelled + offset
        if not each.by_occurrence:
            found[each.case.id, each.figure] = 100 * math.log(modelled / measured)
    return found


def find_slopes(cases: Sequence[MeasuredCase], values: Values, scale: float | None) -> Array:
    """Return a matrix of how each error (a row) moves with each constant's logarithm."""
    ids = [case.id for case in cases]
    base = dict(zip(ids, run_all("Base", [(case, values) for case in cases], scale), strict=True))
    pairs = [(it, case) for it in values for case in cases if it.is_in(case)]
    pairs = [(it, case) for it, case in pairs if it.acts_on(base[case.id])]
    jobs = [(case, {**values, it: values[it] * math.exp(NUDGE)}) for it, case in pairs]
    results = {it: dict(base) for it in values}
    for (it, case), result in zip(pairs, run_all("Slopes", jobs, scale), strict=True):
        results[it][case.id] = result
    before = np.array(list(errors(cases, base).values()))
    after = np.array([list(errors(cases, results[it]).values()) for it in values])
    return np.asarray((after - before).T / NUDGE)


def misfits(found: Errors) -> tuple[Array, Array]:
    tolerances = np.array([TOLERANCE.get(figure, OTHER_TOLERANCE) for _, figure in found])
    return np.array(list(found.values())) / tolerances, tolerances


def loss(found: Errors) -> float:
    return float(np.log1p((misfits(found)[0] / OUTLIER) ** 2).sum())


def best_step(slopes: Array, found: Errors, used: Array | bool, restraint: float) -> Array:
    """Gauss-Newton on the rows that are `used`, reweighted so that an outlier pulls little."""
    misfit, tolerances = misfits(found)
    slopes = slopes / tolerances[:, None]
    step: Array = np.zeros(slopes.shape[1])
    for _ in range(20):
        weighted = slopes.T * used / (1 + ((misfit + slopes @ step) / OUTLIER) ** 2)
        stiffness = weighted @ slopes + restraint**2 * np.eye(len(step))
        step = -np.linalg.solve(stiffness, weighted @ misfit)
    return step


def left_out(slopes: Array, found: Errors, groups: Mapping[str, object]) -> Errors:
    """Estimate from the slopes what each error would be after a refit without its group."""
    now, names = np.array(list(found.values())), np.array([groups[case] for case, _ in found])
    with_all = best_step(slopes, found, True, REFIT_RESTRAINT)
    after = {
        name: now + slopes @ (best_step(slopes, found, names != name, REFIT_RESTRAINT) - with_all)
        for name in set(names)
    }
    return {key: after[names[row]][row] for row, key in enumerate(found)}


def summarise(title: str, found: Errors) -> None:
    print(title)
    for figure in dict.fromkeys(figure for _, figure in found):
        sizes = sorted(
            (abs(100 * math.expm1(error / 100)), case)
            for (case, name), error in found.items()
            if name == figure
        )
        middle, ninth = (
            np.median([size for size, _ in sizes]),
            sizes[math.ceil(0.9 * len(sizes)) - 1],
        )
        worst = f"worst {sizes[-1][0]:.1f}% ({sizes[-1][1]})"
        print(
            f"  {figure:20} median {middle:4.1f}%, 9 in 10 within {ninth[0]:4.1f}%, {worst}",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("profiles", nargs="+")
    parser.add_argument("--rounds", type=int, default=0, help="steps to take; 0 only judges")
    parser.add_argument("--write", action="store_true", help="put the result in the profiles")
    parser.add_argument("--scale", type=Fraction, help="for the errors; automatic unless given")
    parser.add_argument("--slope-scale", type=Fraction, help="the same for the slopes")
    parser.add_argument("--slopes", type=Path, help="keep the slopes here, and use them again")
    options = parser.parse_args()
    scale, slope_scale = (it and float(it) for it in (options.scale, options.slope_scale))
    cases = [it for it in read_cases().cases if ("machine", options.profiles[0]) in it.settings]
    values = dict(fitted_constants(options.profiles))
    if options.slopes and options.slopes.exists():
        slopes = np.array(json.loads(options.slopes.read_text()))
    else:
        slopes = find_slopes(cases, values, slope_scale)
    if options.slopes:
        options.slopes.write_text(json.dumps(slopes.tolist()))

    def judged(title: str, values: Values) -> tuple[dict[str, Summary], Errors]:
        runs = run_all("Runs", [(case, values) for case in cases], scale)
        results = {case.id: result for case, result in zip(cases, runs, strict=True)}
        found = errors(cases, results)
        summarise(f"{title}: loss {loss(found):.2f}", found)
        return results, found

    (results, found), restraint = judged("At the start", values), ROUND_RESTRAINT
    for number in range(1, options.rounds + 1):
        step = np.exp(best_step(slopes, found, True, restraint))
        tried = {it: value * by for (it, value), by in zip(values.items(), step, strict=True)}
        new_results, new_found = judged(f"Round {number}", tried)
        if loss(new_found) >= loss(found):
            restraint *= 2
            continue
        values, results, found = tried, new_results, new_found
        for constant, value in values.items() if options.write else ():
            write(constant, value)

    for (case, figure), error in found.items():
        print(f"{case:16} {figure:20} {100 * math.expm1(error / 100):+6.1f}%")
    print(*(f"{it.key} = {value:.3g}" for it, value in values.items()), sep="\n")
    summarise("Each run left out", left_out(slopes, found, {it.id: it.id for it in cases}))
    sizes = {case: result["settings"]["nuclei"] for case, result in results.items()}
    between = {key for key in found if min(sizes.values()) < sizes[key[0]] < max(sizes.values())}
    if between:
        by_size = left_out(slopes, found, sizes)
        summarise("Each inner cluster size left out", {it: by_size[it] for it in sorted(between)})


if __name__ == "__main__":
    main()
