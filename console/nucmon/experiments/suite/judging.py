"""Turns the runs of a scenario into checks, and those into the scenario's result."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from nucmon.experiments.suite.baseline import Baseline, Runs
from nucmon.experiments.suite.gate import Shift, Status, judge_expectation, judge_shift
from nucmon.experiments.suite.members import Member
from nucmon.experiments.suite.running import Repeat
from nucmon.formats.text import format_change, listed
from nucmon.metrics.catalog import Figure

GRAVEST_FIRST: Sequence[Status] = ("failed", "error", "cannot tell", "passed", "skipped")

_NOTABLE_ROOM_POINTS = 5
_MOST_SETTINGS_NAMED = 6


@dataclass(frozen=True, slots=True)
class Check:
    name: str
    status: Status
    message: str
    worst: Repeat | None = None  # the run that did worst in it
    figure: Figure | None = None  # these three are for a comparison with the baseline
    tolerance_pct: float | None = None
    shift: Shift | None = None


@dataclass(frozen=True, slots=True)
class Result:
    member: Member
    repeats: Sequence[Repeat]
    checks: Sequence[Check]
    notes: Sequence[str] = ()
    kept: Path | None = None  # the recording of `shown`, unless the scenario passed

    @property
    def status(self) -> Status:
        return gravest(check.status for check in self.checks)

    @property
    def shown(self) -> Repeat | None:
        """The run that best shows the result: the worst one in the gravest check."""
        worst = (c.worst for c in self.checks if c.status == self.status and c.worst)
        return next(worst, self.repeats[0] if self.repeats else None)

    @property
    def runs(self) -> Runs | None:
        """The figures of the runs that ended well."""
        return _runs_of([each for each in self.repeats if each.measured])


def gravest(statuses: Iterable[Status]) -> Status:
    return min(statuses, key=GRAVEST_FIRST.index)


def judge(member: Member, repeats: Sequence[Repeat], wanted: int, base: Baseline | None) -> Result:
    """Judges a scenario. If it has fewer good runs than were wanted, that is its only check."""
    if member.skip:
        return Result(member, (), [Check("run", "skipped", member.skip)])
    if broken := next((each for each in repeats if each.error), None):
        return Result(member, repeats, [Check("run", "error", broken.error, broken)])
    if len(repeats) < wanted:
        message = f"the test was interrupted after {len(repeats)} of {wanted} runs"
        return Result(member, repeats, [Check("run", "error", message)])
    refused = next((each for each in repeats if each.refusals), None)
    checks = [
        Check("run", "failed", "; ".join(refused.refusals), refused)
        if refused
        else Check("run", "passed", "it ran to its end"),
        *(_expectation(repeats, number) for number in range(len(member.scenario.expectations))),
    ]
    notes = list(dict.fromkeys(warning for each in repeats for warning in each.warnings))
    if base:
        before = base.scenarios.get(member.name)
        checks += _comparisons(repeats, before)
        notes += _differences(before, _runs_of(repeats))
    return Result(member, repeats, checks, notes)


def _runs_of(repeats: Sequence[Repeat]) -> Runs | None:
    measured = [each.measured for each in repeats if each.measured]
    return Runs.of(measured, [each.free_pct for each in repeats]) if measured else None


def _expectation(repeats: Sequence[Repeat], number: int) -> Check:
    outcomes = [each.outcomes[number] for each in repeats]
    at = min(range(len(repeats)), key=lambda n: (outcomes[n].held, outcomes[n].margin or 0))
    message, status = outcomes[at].values, judge_expectation(outcomes)
    if len(repeats) > 1:
        held = f"held in {sum(each.held for each in outcomes)} of {len(outcomes)} runs"
        why = ", and the limit is within their spread" * (status == "cannot tell")
        message = f"{held}{why}. The worst had {message}" if message else held
    return Check(str(outcomes[0].expectation), status, message, repeats[at])


def _comparisons(repeats: Sequence[Repeat], before: Runs | None) -> Iterator[Check]:
    after, first = _runs_of(repeats), repeats[0].measured
    assert after and first
    for goal, tolerance_pct in first.goals:
        figure = goal.figure
        name = f"{figure.name} against the baseline"
        old, new = (_values(side, figure.name) for side in (before, after))
        if not (before and old and new and before.modelled == after.modelled):
            message = _obstacle(before, after, has_old=bool(old))
            yield Check(name, "cannot tell", message, None, figure, tolerance_pct)
            continue
        rooms = _free_pct(before), _free_pct(after)
        higher = figure.better == "higher"
        room_ratio = rooms[1] / rooms[0] if rooms[0] and rooms[1] else 1.0
        shift = judge_shift(old, new, tolerance_pct, higher_is_better=higher, room_ratio=room_ratio)
        worst = repeats[new.index(min(new) if higher else max(new))]
        message = _shift_text(figure, shift, tolerance_pct, len(old) + len(new))
        yield Check(name, shift.status, message, worst, figure, tolerance_pct, shift)


def _values(runs: Runs | None, name: str) -> list[float]:
    """Returns a figure's value in every run, or nothing if any run lacks it."""
    values = runs.figures.get(name, []) if runs else []
    return [] if None in values else [value for value in values if value is not None]


def _obstacle(before: Runs | None, after: Runs, *, has_old: bool) -> str:
    if before is None:
        return "the baseline has no scenario of this name. Save it again"
    if before.modelled != after.modelled:
        return "one side is modelled, and the other is measured"
    if not has_old:
        return "the baseline lacks this figure. Save it again"
    return "not every run measured this figure"


def _shift_text(figure: Figure, shift: Shift, tolerance_pct: float, runs: int) -> str:
    text = f"it went from {figure.format(shift.before)} to {figure.format(shift.after)}"
    if runs == 2 and shift.status == "cannot tell":
        return f"{text}, but one run on each side shows no spread. Add --repeat"
    if shift.low_pct is not None:
        bounds = f"{format_change(shift.low_pct)} and {format_change(shift.high_pct)}"
        text += f". The true change is between {bounds}, and {tolerance_pct:g}% worse is tolerated"
    return text + ". More or longer runs would tell more" * (shift.status == "cannot tell")


def _free_pct(runs: Runs) -> float | None:
    """Other programs do not affect a model."""
    known = [each for each in runs.free_pct if each and each > 0]
    return fmean(known) if known and not runs.modelled else None


def _differences(before: Runs | None, after: Runs | None) -> Iterator[str]:
    """Says what else differs from the baseline, and so might explain a change."""
    if not (before and after):
        return
    old, new = before.settings, after.settings
    if names := [name for name in new if name in old and old[name] != new[name]]:
        rest = len(names) - _MOST_SETTINGS_NAMED
        names[_MOST_SETTINGS_NAMED:] = [f"{rest} more"] * (rest > 0)
        yield f"These settings differ from the baseline's: {listed(names)}"
    was_pct, now_pct = _free_pct(before), _free_pct(after)
    if was_pct and now_pct and abs(was_pct - now_pct) >= _NOTABLE_ROOM_POINTS:
        yield (
            f"Other programs left {now_pct:.0f}% of the processors free, against {was_pct:.0f}% "
            "for the baseline. The bounds allow for that"
        )
