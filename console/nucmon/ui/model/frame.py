"""A run's state at one sample. Screens are drawn from a frame and nothing else."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property, lru_cache

from nucmon.analysis.span import Span
from nucmon.diagnosis.moments import Moments
from nucmon.diagnosis.verdict import Diagnosis
from nucmon.metrics.figures import Figures
from nucmon.metrics.interval import Interval
from nucmon.metrics.own_figures import figures_of
from nucmon.metrics.schema import Row, Sample
from nucmon.recording.timeline import Query, Timeline
from nucmon.source import Change, Description
from nucmon.ui.model.derived import DERIVED, screen_figures
from nucmon.ui.model.history import History
from nucmon.ui.model.journal import Journal
from nucmon.ui.model.offer import Offer
from nucmon.ui.model.settings import SettingsSnapshot
from nucmon.ui.model.top import TopReader
from nucmon.ui.model.users import Users

_ORIGIN = Sample(0.0, {})


class Track:
    """One run's timeline, with caches of what has been read from it."""

    def __init__(self, timeline: Timeline, query: Query | None = None) -> None:
        self.timeline = timeline
        self.run = timeline.run
        self.figures = {**DERIVED, **figures_of(self.run.description.tables)}
        self.offer = Offer(self.run.description.tables)
        self.journal = Journal(timeline)
        self.history = History(timeline)
        self.top = TopReader(timeline, query or getattr(timeline, "query", None))
        self.sample = lru_cache(4)(timeline.sample)
        self.last = -1
        self.end_t = 0.0
        self.catch_up()

    @cached_property
    def moments(self) -> Moments:
        return Moments(self.timeline)

    def catch_up(self) -> bool:
        """Take in new samples and events, and say whether there were any."""
        last = len(self.timeline) - 1
        grown = last != self.last
        if grown:
            self.last, self.end_t = last, self.sample(last).t
        return self.journal.catch_up() or grown

    def index_near(self, t: float) -> int:
        """Returns the sample nearest to `t`. Samples are taken slightly after each round time."""
        return min(self.timeline.index_at(t + self.run.interval_s / 2), self.last)


@dataclass(frozen=True, eq=False)
class Frame:
    track: Track
    index: int
    horizon_t: float  # events up to this time are shown
    restart: int | None = None  # the sample at which the statistics were restarted
    averaged: bool = False
    zoom: int | None = 1  # intervals for each point of a chart; None fits the whole run
    other: "Frame | None" = None  # the compared run, at the same time since its start

    @property
    def description(self) -> Description:
        return self.track.run.description

    @property
    def t(self) -> float:
        return self.latest.after.t

    def wall_time(self, t: float) -> datetime:
        return self.track.run.started + timedelta(seconds=t)

    @cached_property
    def latest(self) -> Interval:
        """The last interval. At the first sample it has no length, and so no rates."""
        return self._since(max(self.index - 1, 0))

    @cached_property
    def total(self) -> Interval:
        """Since the statistics were restarted, or since the start."""
        return self._since(self.restart)

    @property
    def interval(self) -> Interval:
        """The interval that the displayed rates cover."""
        return self.total if self.averaged else self.latest

    @cached_property
    def figures(self) -> Figures:
        return screen_figures(self.interval)

    @cached_property
    def diagnosis(self) -> Diagnosis:
        """The header, the overview and the advice screen all show this."""
        return self.track.moments.at(self.index)

    @cached_property
    def users(self) -> Users:
        return Users(self.latest.after)

    def top(self, key: str) -> Sequence[Row] | None:
        """A ranking over the time that the rates cover, or None while that is being read."""
        first = self.restart if self.averaged else max(self.index - 1, 0)
        return self.track.top.rows(Span(self.track.timeline, first, self.index), key)

    @cached_property
    def changes(self) -> Sequence[Change]:
        return self.track.journal.changes(self.horizon_t)

    @cached_property
    def settings(self) -> SettingsSnapshot:
        return SettingsSnapshot(self.track.run.settings, self.changes)

    def _since(self, first: int | None) -> Interval:
        if self.index < 0:
            return Interval(self.description.tables, _ORIGIN, _ORIGIN)
        before = _ORIGIN if first is None else self.track.sample(first)
        return Interval(self.description.tables, before, self.track.sample(self.index))
