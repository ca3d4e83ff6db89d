"""The console's place on the timeline: following a live run, paused, or playing."""

import math
from collections.abc import Sequence

from nucmon.recording.timeline import Query, Timeline
from nucmon.ui.model.frame import Frame, Track
from nucmon.ui.model.journal import Mark

SPEEDS = (0.25, 0.5, 1.0, 2.0, 5.0, 10.0, 25.0, 50.0, 100.0)
_ZOOMS = (1, 5, 30, None)


class Cursor:
    """Moves along the timeline.

    `frame` is the run's state at the cursor, and is replaced whenever there is something new to
    show.
    """

    def __init__(
        self,
        timeline: Timeline,
        *,
        live: bool,
        overlay: Timeline | None = None,
        query: Query | None = None,
    ) -> None:
        """`query` speeds up the rankings of a timeline that cannot run SQL itself."""
        self.track = Track(timeline, query)
        self.other = None if overlay is None else Track(overlay)
        self.live = live
        self.following = live
        # A replay plays from its start. A comparison opens on the whole of both runs.
        self.playing = not live and overlay is None
        self.speed = 1.0
        self._zoom = 1 if overlay is None else None
        self._averaged = overlay is not None
        self._restarts: list[int] = []
        self._played_t = 0.0
        self._place(1 if self.playing else self.track.last)

    def advance(self, seconds: float) -> bool:
        """Let time pass, and say whether there is anything new to show."""
        news = self.track.top.catch_up() | (self.live and self.track.catch_up())
        index = self.track.last if self.following else self.frame.index
        if self.playing:
            self._played_t += seconds * self.speed
            index = max(min(self.track.timeline.index_at(self._played_t), self.track.last), index)
            if index == self.track.last:
                self.playing, self.following, news = False, self.live, True
        if news or index != self.frame.index:
            self._show(index)
            return True
        return False

    def toggle_pause(self) -> None:
        if self.following or self.playing:
            self.following = self.playing = False
            self._place(self.frame.index)
        else:
            at_end = self.frame.index == self.track.last and not self.live
            self._place(0 if at_end else self.frame.index)
            self.playing = True

    def change_speed(self, steps: int) -> None:
        faster = [speed for speed in SPEEDS if speed > self.speed]
        slower = [speed for speed in SPEEDS if speed < self.speed]
        self.speed = (
            min(faster, default=SPEEDS[-1]) if steps > 0 else max(slower, default=SPEEDS[0])
        )

    def step(self, samples: int) -> None:
        self.following = self.playing = False
        self._place(self.frame.index + samples)

    def jump(self, t: float) -> None:
        self.step(self.track.index_near(t) - self.frame.index)

    def to_end(self) -> None:
        self.following, self.playing = self.live, False
        self._place(self.track.last)

    def to_mark(self, direction: int) -> Sequence[Mark]:
        """Moves to the sample with the next or previous mark, and returns that sample's marks."""
        journal, frame = self.track.journal, self.frame
        if direction > 0:
            marks = journal.marks(after=frame.horizon_t)[:1]
        else:
            marks = journal.marks(until=self._since_t())[-1:]
        for mark in marks:
            self.step(self.track.timeline.index_at(math.nextafter(mark.t, 0)) + 1 - frame.index)
            return journal.marks(self._since_t(), self.frame.horizon_t)
        return ()

    def _since_t(self) -> float:
        """Marks after this time belong to the present sample."""
        return self.frame.latest.before.t if self.frame.index > 0 else -math.inf

    def restart_statistics(self) -> None:
        index = max(self.frame.index, 0)
        self._restarts = [*(earlier for earlier in self._restarts if earlier < index), index]
        self._show(self.frame.index)

    def choose_range(self, start_t: float, end_t: float | None) -> None:
        """Shows totals and averages from one time to another, or to wherever the cursor is."""
        start = self.track.index_near(start_t)
        self._restarts, self._averaged = [start] * (start > 0), True
        if end_t is None:
            self._show(self.frame.index)
        else:
            self.jump(end_t)

    def close(self) -> None:
        for track in filter(None, (self.track, self.other)):
            track.top.close()

    def toggle_average(self) -> None:
        self._averaged = not self._averaged
        self._show(self.frame.index)

    def next_zoom(self) -> None:
        self._zoom = _ZOOMS[(_ZOOMS.index(self._zoom) + 1) % len(_ZOOMS)]
        self._show(self.frame.index)

    def swap(self) -> None:
        """Swaps the two compared runs, and keeps the time since their start."""
        if self.other:
            self.track, self.other, self._restarts = self.other, self.track, []
            self._place(self.track.index_near(self.frame.t))

    def _place(self, index: int) -> None:
        index = min(max(index, self.track.timeline.index_at(0)), self.track.last)
        if not self.live:  # the diagnosis reads the frame's samples too, and so saves it a scan
            self.track.moments.at(index)
        self._show(index)
        self._played_t = self.frame.t

    def _show(self, index: int) -> None:
        restart = max((first for first in self._restarts if first <= index), default=None)
        other = None
        if self.other and index >= 0:
            start = restart and self.other.index_near(self.track.sample(restart).t)
            other = self._frame(
                self.other, self.other.index_near(self.track.sample(index).t), start
            )
        self.frame = self._frame(self.track, index, restart, other)

    def _frame(
        self, track: Track, index: int, restart: int | None, other: Frame | None = None
    ) -> Frame:
        # Events after the newest sample are shown with it, unless the operator has paused there.
        at_end = index == track.last and (self.following or not self.live)
        horizon_t = math.inf if at_end or index < 0 else track.sample(index).t
        return Frame(track, index, horizon_t, restart, self._averaged, self._zoom, other)
