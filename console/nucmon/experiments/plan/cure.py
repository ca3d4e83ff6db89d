"""Searches for the least change with which all objectives are met under given conditions."""

from collections.abc import Sequence
from dataclasses import replace

from nucmon.errors import NucmonError
from nucmon.experiments.plan.faults import fault_of, suspects
from nucmon.experiments.plan.objectives import Objective
from nucmon.experiments.plan.upgrades import Upgrade, Upgrades, cost
from nucmon.experiments.whatif.projection import SERVED, Projection, Projector
from nucmon.experiments.whatif.stand_in import Conditions, Outlook

_ROUNDS = 6
_LEAST_GAIN = 1.05  # anything less may be the luck of a trial
_SUSPECTS = 2


def missed(objectives: Sequence[Objective], projection: Projection) -> list[Objective]:
    return [each for each in objectives if not each.is_met(projection.figures)]


class CureSearch:
    """Adds upgrades, one fault at a time, and then takes back what was not needed."""

    def __init__(
        self,
        projector: Projector,
        objectives: Sequence[Objective],
        conditions: Conditions,
        most_effort: float,
    ) -> None:
        self._projector = projector
        self._objectives = objectives
        self._conditions = conditions
        self._most_effort = most_effort

    def least_change(self) -> Upgrade | Objective:
        """Return the change, or else the objective that no change within reach could meet."""
        cure: Upgrade = {}
        for rounds_left in range(_ROUNDS, -1, -1):
            [now] = self._projector.project([(Outlook.LIKELY, self._with(cure))])
            if not (open_ := missed(self._objectives, now)):
                return self._trimmed(cure)
            if not rounds_left or not (upgrade := self._next_upgrade(cure, open_[0], now)):
                break
            cure |= upgrade
        return open_[0]

    def _next_upgrade(self, cure: Upgrade, target: Objective, now: Projection) -> Upgrade | None:
        """The cheapest upgrade that meets the target, or else the one that gains most."""
        gains = []
        for upgrade in self._candidates(cure, target, now):
            if (then := self._tried(cure | upgrade)) is None:
                continue
            if then.keeps_up and target.is_met(then.figures):
                return upgrade
            if now.keeps_up:
                gain = target.gain(now.figures, then.figures) if then.keeps_up else 0
            else:  # Under overload every figure is at its limit, so only throughput can tell.
                gain = then.figures[SERVED] / now.figures[SERVED]
            gains.append((gain, upgrade))
        best = max((gain for gain, _ in gains), default=0)
        near_best = (each for gain, each in gains if gain >= max(best / _LEAST_GAIN, _LEAST_GAIN))
        return next(near_best, None)

    def _candidates(self, cure: Upgrade, target: Objective, now: Projection) -> list[Upgrade]:
        upgrades = self._upgrades(cure)
        faults = [fault_of(target, now)]
        if target.is_own or not now.keeps_up:
            faults += suspects(now)[:_SUSPECTS]
        found = [each for fault in faults for each in upgrades.for_fault(fault, now)]
        found = [upgrades.completed(each) for each in (*found, *upgrades.advised(now)) if each]
        distinct = {frozenset(each.items()): each for each in found if upgrades.is_allowed(each)}
        return sorted(distinct.values(), key=cost)

    def _trimmed(self, cure: Upgrade) -> Upgrade:
        """Lower each setting by bisection, the dearest first, and drop it if that is enough."""
        before = self._upgrades({})
        for name in sorted(cure, key=lambda name: (-cost({name: None}), name == "CLUSTER")):
            lesser = before.lesser(name, cure[name])
            while lesser:
                middle = len(lesser) // 2
                smaller = cure | {name: lesser[middle]}
                if lesser[middle] == before.settings[name]:
                    del smaller[name]
                fits = before.is_allowed(smaller) and before.completed(smaller) == smaller
                if fits and self._is_enough(smaller):
                    cure, lesser = smaller, lesser[:middle]
                else:
                    lesser = lesser[middle + 1 :]
        return cure

    def _upgrades(self, cure: Upgrade) -> Upgrades:
        return Upgrades(self._projector.stand_in.settings, self._with(cure).changes)

    def _is_enough(self, cure: Upgrade) -> bool:
        projection = self._tried(cure)
        return projection is not None and not missed(self._objectives, projection)

    def _tried(self, cure: Upgrade) -> Projection | None:
        """Return None if it cannot run, or if the search has used up its effort."""
        if self._projector.effort >= self._most_effort:
            return None
        [found] = self._projector.attempt([(Outlook.LIKELY, self._with(cure))])
        return None if isinstance(found, NucmonError) else found

    def _with(self, cure: Upgrade) -> Conditions:
        return replace(self._conditions, changes={**self._conditions.changes, **cure})
