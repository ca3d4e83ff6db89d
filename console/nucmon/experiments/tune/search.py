"""Searches a space for the best settings with Optuna, and then checks the winner."""

import math
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

from nucmon.adabas.nucleus.catalog import PARAMETERS
from nucmon.analysis.goals import LEAST_ETR_SHARE, Goal, merit
from nucmon.analysis.noise import EQUAL_PCT, Difference, judge, noise
from nucmon.errors import InputError, NucmonError
from nucmon.experiments.trials.batch import Outcome, run_in_order
from nucmon.experiments.trials.trial import Summary, Trial
from nucmon.experiments.trials.values import with_value
from nucmon.experiments.tune.space import Choice, Space
from nucmon.formats.extras import needs_extra
from nucmon.metrics.catalog import FIGURES, Figure
from nucmon.settings.values import format_value

with needs_extra("tune", "nucmon tune"):
    import optuna

SHOWN = ("etr", "itr", "response_p99_us", "buffer_efficiency", "structure_full_per_s")

_MODELLED_AT_ONCE = 4  # not the number of cores, so that every computer finds the same winner
_RANDOM_RUNS = 8
_MOST_REPEATS = 40  # suggestions in a row that have been run already, as in a small space
_NEEDLESS_PCT = 1.5
_SCALE = "machine.scale"


@dataclass(frozen=True, slots=True)
class Tried:
    choice: Choice
    outcome: Outcome
    merit: float


@dataclass(frozen=True, slots=True)
class Confirmation:
    """Compares the user's deck with the winner, in runs with seeds that the search did not use."""

    before: Summary
    after: Summary
    differences: Sequence[Difference]  # the goal's first


class Search:
    """A search for the settings that are best for a goal. It calls `step` after each run."""

    def __init__(
        self, base: Trial, space: Space, goal: Figure | Goal, step: Callable[[], None]
    ) -> None:
        self.tried: list[Tried] = []
        self._base = base
        self._space = space
        self._goal = goal.figure if isinstance(goal, Goal) else goal
        self._formula = goal if isinstance(goal, Goal) and goal.figure.name not in FIGURES else None
        self._step = step
        self._least_etr = 0.0

    def best(self) -> Tried | None:
        usable = (t for t in self.tried if t.merit and self._space.allows(t.choice))
        return max(usable, key=lambda tried: tried.merit, default=None)

    def so_far(self) -> str:
        """Describe the best run so far, for a user who interrupts the search."""
        if not (best := self.best()):
            return "No run had ended"
        pairs = (f"{a.name}={a.text(best.choice[a.name])}" for a in self._space.axes)
        return f"The best of {len(self.tried)} runs, unconfirmed, was {' '.join(pairs)}"

    def find(self, runs: int) -> Choice:
        """Return the best choice that this many runs can find.

        The first run measures the user's deck. The last few test which changes are unnecessary.
        """
        [outcome] = self._run([self._base])
        if isinstance(outcome, NucmonError):
            raise outcome
        self._least_etr = LEAST_ETR_SHARE * (outcome["etr"] or 0)
        self.tried.append(Tried(self._space.start, outcome, self._merit(outcome)))
        self._explore(runs - min(len(self._space.axes), runs // 5))
        if not (best := self.best()):
            errors = (t.outcome for t in self.tried if isinstance(t.outcome, NucmonError))
            raise next(errors, None) or InputError(
                f"no run within the bounds gave a {self._goal.label} and kept up the deck's ETR"
            )
        return self._simplified(best, runs)

    def confirm(self, winner: Choice, repeat: int) -> Confirmation:
        """Run the deck and the winner alternately, so that a slow period affects both."""
        seeds = range(self._base.seed + 1, self._base.seed + 1 + repeat)
        sides = _at_one_scale([self._base, self._trial(winner)])
        runs = []
        for outcome in self._run([replace(side, seed=seed) for seed in seeds for side in sides]):
            if isinstance(outcome, NucmonError):
                raise outcome
            runs.append(outcome)
        shown = (self._goal, *(FIGURES[name] for name in SHOWN if name != self._goal.name))
        return Confirmation(runs[0], runs[1], [_compared(f, runs[::2], runs[1::2]) for f in shown])

    def _explore(self, runs: int) -> None:
        study = _study(self._base.seed)
        for guess in self._space.guesses():
            study.enqueue_trial(self._positions(guess))
        at_once = _MODELLED_AT_ONCE if self._base.preview().description.modelled else 1
        runs = min(runs, 1 + math.prod(len(axis.values) for axis in self._space.axes))
        repeats = 0
        while repeats < _MOST_REPEATS and (room := min(at_once, runs - len(self.tried))) > 0:
            had = len(self.tried)
            asked = [study.ask() for _ in range(room)]
            choices = [self._space.fitted(self._suggested(each)) for each in asked]
            for each, tried in zip(asked, self._try(choices), strict=True):
                study.tell(each, tried.merit)
            repeats = 0 if len(self.tried) > had else repeats + room

    def _simplified(self, best: Tried, runs: int) -> Choice:
        """Restore each setting whose new value made no real difference."""
        choice = best.choice
        for axis in reversed(self._space.axes):
            simpler = {**choice, axis.name: self._space.start[axis.name]}
            if len(self.tried) < runs and self._space.allows(simpler):
                [tried] = self._try([simpler])
                if tried.merit >= best.merit * (1 - _NEEDLESS_PCT / 100):
                    choice, best = simpler, max(best, tried, key=lambda each: each.merit)
        return choice

    def _try(self, choices: Sequence[Choice]) -> list[Tried]:
        """Run the choices that have not been run yet, and return the result of every choice."""
        known = [tried.choice for tried in self.tried]
        new = [c for n, c in enumerate(choices) if c not in known and c not in choices[:n]]
        for choice, outcome in zip(new, self._run([*map(self._trial, new)]), strict=True):
            self.tried.append(Tried(choice, outcome, self._merit(outcome)))
        return [next(t for t in self.tried if t.choice == choice) for choice in choices]

    def _run(self, trials: Sequence[Trial]) -> list[Outcome]:
        if not (goal := self._formula):
            return run_in_order(trials, self._step)
        outcomes = run_in_order([replace(each, diagnosed=True) for each in trials], self._step)
        return [o if isinstance(o, NucmonError) else with_value(o, goal) for o in outcomes]

    def _trial(self, choice: Choice) -> Trial:
        return self._base.changed({a.name: a.text(choice[a.name]) for a in self._space.axes})

    def _merit(self, outcome: Outcome) -> float:
        if isinstance(outcome, NucmonError):
            return 0.0
        return merit(self._goal, outcome, self._least_etr)

    def _positions(self, choice: Choice) -> dict[str, int]:
        return {axis.name: axis.values.index(choice[axis.name]) for axis in self._space.axes}

    def _suggested(self, asked: optuna.Trial) -> Choice:
        """Let Optuna choose a position on each axis, so that sizes are searched by ratio."""
        return {
            axis.name: axis.values[
                asked.suggest_int(axis.name, 0, len(axis.values) - 1)
                if axis.numeric
                else asked.suggest_categorical(axis.name, range(len(axis.values)))
            ]
            for axis in self._space.axes
        }


def _study(seed: int) -> optuna.Study:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    with warnings.catch_warnings(action="ignore"):  # older versions call these experimental
        sampler = optuna.samplers.TPESampler(
            seed=seed % 2**32, n_startup_trials=_RANDOM_RUNS, multivariate=True, constant_liar=True
        )
    return optuna.create_study(direction="maximize", sampler=sampler)


def _at_one_scale(trials: Sequence[Trial]) -> Sequence[Trial]:
    """Give the trials one scale. The automatic scale depends on the pools, and would bias them."""
    scales: list[Any] = [trial.preview().settings().get(_SCALE) for trial in trials]
    if None in scales:
        return trials
    text = format_value(PARAMETERS[_SCALE], max(scales))
    return [trial.changed({_SCALE: text}) for trial in trials]


def _compared(figure: Figure, before: Iterable[Summary], after: Iterable[Summary]) -> Difference:
    name = figure.name
    sides: list[list[Any]] = [[run[name] for run in runs] for runs in (before, after)]
    if any(None in side for side in sides):
        return judge(name, None, None, None, EQUAL_PCT)
    return judge(name, fmean(sides[0]), fmean(sides[1]), noise(*sides), EQUAL_PCT, {name: figure})


Verdict = Confirmation  # the released name
