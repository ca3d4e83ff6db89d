"""A grid of settings, each point run once or more."""

import hashlib
import itertools
import json
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from nucmon.diagnosis.verdict import NONE
from nucmon.errors import InputError, NucmonError
from nucmon.experiments.axes import Axis
from nucmon.experiments.sweep.results import Key, Results
from nucmon.experiments.trials.batch import Runner
from nucmon.experiments.trials.files import files_read
from nucmon.experiments.trials.trial import Summary, Trial
from nucmon.settings.parameter import Value

MOST_RUNS = 2000

Values = tuple[Value, ...]


@dataclass(frozen=True, slots=True)
class GridPoint:
    """One combination of values, with its finished runs and the error of any that failed."""

    values: Values
    runs: Sequence[Summary]
    error: NucmonError | None

    @property
    def overloaded(self) -> bool:
        return any(run["overloaded"] for run in self.runs)

    @property
    def verdict(self) -> Mapping[str, Any] | None:
        """That of its worst run. It is None for runs that an older release made."""
        judged = [run for run in self.runs if run["verdict"]]
        worst = max(judged, key=_gravity, default=None)
        return worst["verdict"] if worst else None


def _gravity(run: Summary) -> tuple[bool, bool, bool]:
    verdict = run["verdict"]
    return run["overloaded"], verdict["level"] == "error", verdict["problem"] != NONE


class Sweep:
    """The runs of a grid. Creating it checks every point, and fails if none of them can run."""

    def __init__(self, base: Trial, axes: Sequence[Axis], repeat: int = 1) -> None:
        self.axes = axes
        self._base = base
        self._seeds = range(base.seed, base.seed + repeat)
        if (runs := math.prod(len(axis.values) for axis in axes) * repeat) > MOST_RUNS:
            raise InputError(f"that is {runs:,} runs, and a sweep takes up to {MOST_RUNS:,}")
        self._grid = list(itertools.product(*(axis.values for axis in axes)))
        self._errors: dict[Values, NucmonError] = {}
        self._modelled: dict[Values, bool] = {}
        self._files: dict[Path, None] = {}
        for values in self._grid:
            try:
                preview = self._trial(values).preview()
            except InputError as error:
                self._errors[values] = error
            else:
                self.description = preview.description
                self._modelled[values] = preview.description.modelled
                self._files |= dict.fromkeys(files_read(base, preview.settings()))
        if not self._modelled:
            raise self._errors[self._grid[0]]

    @property
    def all_modelled(self) -> bool:
        return all(self._modelled.values())

    @property
    def keys(self) -> list[Key]:
        """Every run. Repeats come last, so that a slow period cannot affect all runs of a point."""
        return [(values, seed) for seed in self._seeds for values in self._modelled]

    def plan(self) -> dict[str, Any]:
        """Return the facts that must be the same for a sweep to resume from stored results."""
        facts = asdict(self._base)
        del (
            facts["seed"],
            facts["deck"],
            facts["inputs"],
            facts["diagnosed"],
            facts["drops_backlog"],
        )
        contents = [path.read_bytes() for path in self._files]
        return facts | {
            "varied": [axis.name for axis in self.axes],
            "deck or profiles": [hashlib.sha256(content).hexdigest() for content in contents],
        }

    def default_name(self) -> str:
        """Name the file after the plan, so that the same command finds it again."""
        return f"sweep-{hashlib.sha256(json.dumps(self.plan()).encode()).hexdigest()[:6]}.duckdb"

    def run(
        self, keys: Sequence[Key], runner: Runner, results: Results, step: Callable[[], None]
    ) -> None:
        trials = [replace(self._trial(values), seed=seed, diagnosed=True) for values, seed in keys]
        with closing(runner(trials)) as ending:
            for index, outcome in ending:
                if isinstance(outcome, NucmonError):
                    self._errors[keys[index][0]] = outcome
                else:
                    results.add(keys[index], outcome)
                step()

    def points(self, done: Mapping[Key, Summary]) -> Iterator[GridPoint]:
        for values in self._grid:
            runs = [done[values, seed] for seed in self._seeds if (values, seed) in done]
            yield GridPoint(values, runs, self._errors.get(values))

    def _trial(self, values: Values) -> Trial:
        pairs = zip(self.axes, values, strict=True)
        return self._base.changed({axis.name: axis.text(value) for axis, value in pairs})


Point = GridPoint  # the released name
