"""Makes a growth plan in the manner of IBM's BEST/1: raise the load, cure a miss, and go on."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from nucmon.adabas.nucleus.catalog import PARAMETERS
from nucmon.errors import InputError
from nucmon.experiments.plan.cure import CureSearch, missed
from nucmon.experiments.plan.faults import fault_of
from nucmon.experiments.plan.growth import Growth
from nucmon.experiments.plan.objectives import Objective, objectives_for
from nucmon.experiments.plan.result import FirstMiss, FitRow, Period, Plan, Step, Uncured
from nucmon.experiments.plan.upgrades import Upgrade
from nucmon.experiments.trials.batch import Outcome
from nucmon.experiments.trials.trial import RATE, Trial
from nucmon.experiments.whatif.evidence import READS, THREADS, Observed
from nucmon.experiments.whatif.forecast import Range
from nucmon.experiments.whatif.projection import (
    PROJECTED,
    Projection,
    Projector,
    stand_in_for,
)
from nucmon.experiments.whatif.stand_in import ARMS, Conditions, Outlook
from nucmon.metrics.figures import ratio
from nucmon.settings.parameter import Value

LEAD_MONTHS = 6
"""A change should last at least this long, as most of them take a restart."""

_QUARTERLY_MONTHS = 36  # a longer plan has a period each half year
_FITTED = ("etr", "itr", READS, THREADS, "response_mean_us", "response_p99_us")
_MOST_EFFORT = 800  # for three years, which keeps a plan under two minutes on two cores
_MUCH_HELD_PCT = 25
_POOR_FIT, _NO_FIT = 1.2, 2.0  # factors between the run's ETR or ITR and the fit's


@dataclass(frozen=True, slots=True)
class PlanRequest:
    run: Observed
    growth: Growth
    horizon_months: int = 36
    objectives: Sequence[Objective] = ()
    guidelines: bool = True
    changes: Mapping[str, Value] = field(default_factory=dict)  # made since the run
    second: Observed | None = None
    database_bytes: int | None = None
    arms: int | None = None
    notes: Sequence[str] = ()  # more assumptions


def make_plan(request: PlanRequest, run_trials: Callable[[Sequence[Trial]], list[Outcome]]) -> Plan:
    request.growth.check_reach(request.horizon_months)
    furthest = request.growth.conditions(request.horizon_months, Outlook.LIKELY, {})
    evidence = request.second, request.database_bytes, request.arms
    stand_in = stand_in_for(request.run, furthest, *evidence)
    return _Planner(request, Projector(stand_in, run_trials)).plan()


class _Planner:
    def __init__(self, request: PlanRequest, projector: Projector) -> None:
        self._request = request
        self._projector = projector
        self._warnings = _warnings(request.run, projector)
        [today] = projector.project([(Outlook.LIKELY, Conditions())])
        self._objectives = objectives_for(
            request.objectives, today.figures, request.run.name, request.guidelines
        )
        if request.guidelines and len(self._objectives) == 1:
            raise InputError(
                f"{request.run.name} shows neither processor time, nor the use of threads, nor a "
                "high-water mark, so nothing in it can be held against a limit"
            )
        for each in self._objectives:
            measured = each.expression.evaluate(lambda it: projector.measured.get(it.name))
            if measured is False and each.is_met(today.figures):
                self._warnings.append(
                    f"the run itself missed {each.text}, though the model meets it under a steady "
                    "load with warm caches. `nucmon advise` may say why."
                )
        horizon = request.horizon_months
        self._most_effort = _MOST_EFFORT * max(horizon / _QUARTERLY_MONTHS, 1)
        self._marks = [*range(0, horizon, 3 if horizon <= _QUARTERLY_MONTHS else 6), horizon]

    def plan(self) -> Plan:
        request, stand_in = self._request, self._projector.stand_in
        changes, start = dict(request.changes), 0
        pursued = list(self._objectives)
        periods: list[Period] = []
        steps: list[Step] = []
        uncured: list[Uncured] = []
        while (month := self._next_miss(Outlook.LIKELY, changes, start, pursued)) is not None:
            marks = [mark for mark in self._marks if start <= mark < month]
            periods += self._periods([*marks, month], changes)
            while isinstance(cure := self._cure(month, changes, pursued), Objective):
                pursued.remove(cure)  # so that it does not keep the others from being met
                [now] = self._project([(Outlook.LIKELY, month)], changes)
                uncured.append(Uncured(month, cure.text, fault_of(cure, now)))
                if self._projector.effort >= self._most_effort:
                    self._warnings.append(
                        f"the search for changes reached its limit in month {month}, so the later "
                        "periods have no more. A cure may exist: try `nucmon whatif --load`."
                    )
                    pursued.clear()
                elif not now.keeps_up and not cure.is_own:
                    pursued.clear()
            if cure:
                steps.append(self._step(periods[-1], changes, cure))
            changes, start = changes | cure, month + 1
        periods += self._periods([mark for mark in self._marks if mark >= start], changes)
        measured, fitted = self._projector.measured, self._projector.fitted[Outlook.LIKELY]
        return Plan(
            request.run.name,
            stand_in.explained,
            request.growth,
            request.horizon_months,
            [each.text for each in self._objectives],
            list(dict.fromkeys(name for each in self._objectives for name in each.names)),
            [FitRow(n, measured[n], fit) for n in _FITTED if (fit := fitted.get(n)) is not None],
            periods,
            self._first_miss(),
            steps,
            uncured,
            [*self._projector.assumptions(), *request.run.notes, *request.notes],
            self._warnings,
        )

    def _first_miss(self) -> FirstMiss:
        never = self._request.horizon_months + 1
        found = (self._next_miss(o, self._request.changes, 0, self._objectives) for o in Outlook)
        months = [never if month is None else month for month in found]
        ends = (min(months), months[Outlook.LIKELY], max(months))
        return FirstMiss(*(None if month == never else month for month in ends))

    def _next_miss(
        self,
        outlook: Outlook,
        changes: Mapping[str, Value],
        start: int,
        objectives: Sequence[Objective],
    ) -> int | None:
        """Try the periods in turn, and then the months before the first that misses."""

        def first_missing(months: Sequence[int]) -> int | None:
            for pair in (months[at : at + 2] for at in range(0, len(months), 2)):  # side by side
                found = self._project([(outlook, month) for month in pair], changes)
                for month, projection in zip(pair, found, strict=True):
                    if missed(objectives, projection):
                        return month
            return None

        if (mark := first_missing([m for m in self._marks if m >= start])) is None:
            return None
        after = max(start, *(m + 1 for m in self._marks if m < mark), 0)
        return first_missing(range(after, mark + 1))

    def _cure(
        self, month: int, changes: Mapping[str, Value], objectives: Sequence[Objective]
    ) -> Upgrade | Objective:
        """Find a change that lasts, or else one that at least cures this month."""

        def search(until: int) -> Upgrade | Objective:
            conditions = self._request.growth.conditions(until, Outlook.LIKELY, changes)
            return CureSearch(
                self._projector, objectives, conditions, self._most_effort
            ).least_change()

        def is_met_with(cure: Upgrade) -> bool:
            [now] = self._project([(Outlook.LIKELY, month)], {**changes, **cure})
            return not missed(objectives, now)

        if is_met_with({}):
            return {}
        lasting = search(min(month + LEAD_MONTHS, self._request.horizon_months))
        return (
            search(month) if isinstance(lasting, Objective) or not is_met_with(lasting) else lasting
        )

    def _step(self, before: Period, changes: Mapping[str, Value], cure: Upgrade) -> Step:
        old = {**self._projector.stand_in.settings, **changes}
        [after] = self._periods([before.months], {**changes, **cure})
        settings = {name: value for name, value in cure.items() if name != ARMS}
        arms = (old[ARMS], int(cure[ARMS] or 0)) if ARMS in cure else None
        restart = [name for name in settings if PARAMETERS[name].restart]
        return Step(before, after, settings, {name: old[name] for name in settings}, arms, restart)

    def _periods(self, months: Sequence[int], changes: Mapping[str, Value]) -> list[Period]:
        found = iter(self._project([(o, month) for month in months for o in Outlook], changes))
        return [self._period(month, [next(found) for _ in Outlook]) for month in months]

    def _period(self, month: int, outlooks: Sequence[Projection]) -> Period:
        likely = outlooks[Outlook.LIKELY]
        figures = {}
        for name in (name for name in PROJECTED if name in likely.figures):
            values = [each.figures[name] for each in outlooks if name in each.figures]
            figures[name] = Range(min(values), likely.figures[name], max(values))
        open_ = missed(self._objectives, likely)
        conditions = self._request.growth.conditions(month, Outlook.LIKELY, {})
        return Period(
            month,
            conditions.load,
            conditions.data,
            figures,
            [each.text for each in open_],
            fault_of(open_[0], likely) if open_ else None,
            any(missed(self._objectives, each) for each in outlooks),
        )

    def _project(
        self, points: Sequence[tuple[Outlook, int]], changes: Mapping[str, Value]
    ) -> list[Projection]:
        growth = self._request.growth
        return self._projector.project([(o, growth.conditions(m, o, changes)) for o, m in points])


def _warnings(run: Observed, projector: Projector) -> list[str]:
    """Say what makes the run a poor base for a plan, or refuse it if the model cannot follow it."""
    found = []
    if projector.stand_in.saturated:
        found.append(
            "the system set the pace in this run, so it shows what could be done and not what was "
            "asked for. The plan takes that as today's load, and the real demand may be higher."
        )
    if run.kind == "host" and (held_pct := run.figures["wait_hold_pct"] or 0) >= _MUCH_HELD_PCT:
        found.append(
            f"commands spent {held_pct:.0f}% of their time waiting for held records. The fit "
            "leaves that out, so the real limit may come much sooner."
        )
    # Under workload.rate a shortfall in ETR is an overload, which the plan itself reports.
    for name in ("itr",) if run.given.get(RATE) else ("etr", "itr"):
        error = ratio(projector.fitted[Outlook.LIKELY].get(name), run.figures[name]) or 1
        if (factor := max(error, 1 / error)) > _POOR_FIT:
            miss = f"the model misses the run's {PROJECTED[name].label} by {abs(error - 1):.0%}"
            if run.kind == "modelled":
                found.append(
                    f"{miss}. The run was not steady, or a trial's caches differ in warmth."
                )
                continue
            if factor > _NO_FIT:
                raise InputError(
                    f"{run.name} cannot support a plan: {miss}, so something that it leaves out "
                    "set the pace, such as a stall. `nucmon advise` may name it. Choose a steady "
                    "part with --from and --to"
                )
            found.append(f"{miss}, so it leaves out something that mattered.")
    return found
