"""Measures the effect of a change, by comparing the figures before and after it."""

from collections.abc import Sequence
from dataclasses import dataclass

from nucmon.analysis.noise import Difference, differences
from nucmon.analysis.span import Span, nearest
from nucmon.metrics.own_figures import figures_of
from nucmon.recording.timeline import Timeline
from nucmon.source import Change, Description

HEADLINE = ("etr", "itr", "response_mean_us", "response_p99_us", "structure_full_per_s")

_WINDOW = 30
_FEWEST_INTERVALS = 2


@dataclass(frozen=True, slots=True)
class Effect:
    """The outcome of the changes made within one interval, which cannot be told apart."""

    changes: Sequence[Change]
    before_s: float  # how long was measured on each side
    after_s: float
    differences: Sequence[Difference]  # empty until each side has two intervals


def effect(
    timeline: Timeline, change: Change, last: int | None = None, names: Sequence[str] = ()
) -> Effect:
    """Measures the effect of one change, as it is known at sample `last` or at the end.

    Each side covers up to 30 intervals, and stops at a neighbouring change. The interval in which
    the change was made belongs to neither side.
    """
    last = len(timeline) - 1 if last is None else last
    placed = [(timeline.index_at(each.t), each) for each in timeline.changes()]
    return _effect(timeline, placed, timeline.index_at(change.t), last, names)


def effects(
    timeline: Timeline, start_s: float | None = None, end_s: float | None = None
) -> list[Effect]:
    """Measures the effect of every change in a run, or in a range of it."""
    last = len(timeline) - 1 if end_s is None else nearest(timeline, end_s)
    placed = [(timeline.index_at(each.t), each) for each in timeline.changes()]
    wanted = {
        index
        for index, change in placed
        if change.t >= (start_s or 0) and (end_s is None or change.t <= end_s)
    }
    return [_effect(timeline, placed, index, last, ()) for index in sorted(wanted)]


def _headline(description: Description) -> Sequence[str]:
    """Chooses the figures to compare. Totals are left out, as the two sides differ in length."""
    declared = figures_of(description.tables)
    names = description.look.headline if description.look else HEADLINE
    return [name for name in names if not declared[name].grows][: len(HEADLINE)]


def _effect(
    timeline: Timeline,
    placed: Sequence[tuple[int, Change]],
    index: int,
    last: int,
    names: Sequence[str],
) -> Effect:
    changes = [change for at, change in placed if at == index]
    first = max(0, index - _WINDOW, *(at + 1 for at, _ in placed if at < index))
    last = min(last, index + 1 + _WINDOW, *(at for at, _ in placed if at > index))
    if min(index - first, last - index - 1) < _FEWEST_INTERVALS:
        return Effect(changes, 0.0, 0.0, [])
    before, after = Span(timeline, first, index), Span(timeline, index + 1, last)
    found = differences(before, after, names or _headline(timeline.run.description))
    return Effect(changes, before.interval().seconds, after.interval().seconds, found)
