"""The figures of past intervals, for trends and charts."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from nucmon.metrics.figures import Figures
from nucmon.metrics.interval import Interval
from nucmon.recording.timeline import Timeline
from nucmon.ui.model.derived import screen_figures

_MOST_KEPT = 1500
_READ_TOGETHER = 64  # a screen asks for a few points and then for more, and each read is a scan


class HistoryPoint(NamedTuple):
    start_t: float
    t: float
    figures: Figures


class History:
    """Caches chart points.

    They start at multiples of the stride, so a chart that scrolls needs only one new point.
    """

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self._points: dict[tuple[int, int], HistoryPoint] = {}

    def points(self, last: int, most: int, stride: int = 1) -> Sequence[HistoryPoint]:
        """Up to `most` points of `stride` intervals each. The newest ends at sample `last`."""
        starts = range(0, last, stride)[-most:] if most > 0 else range(0)
        spans = [(start, min(start + stride, last)) for start in starts]
        if len(self._points) > _MOST_KEPT:
            self._points = {span: self._points[span] for span in spans if span in self._points}
        missing = [span for span in spans if span not in self._points]
        if len(missing) > 1 and stride == 1:
            earlier = pairwise(range(max(last - _READ_TOGETHER, 0), starts.start + 1))
            missing[:0] = [span for span in earlier if span not in self._points]
        if missing:
            oldest = self._timeline.index_at(0)  # a capped run drops its first samples
            missing = [span for span in missing if span[0] >= oldest]
        if missing and missing[-1][1] - missing[-1][0] < stride:
            self._read(missing.pop())
        if missing:
            self._read(range(missing[0][0], missing[-1][1] + 1, stride))
        return [self._points[span] for span in spans if span in self._points]

    def _read(self, indexes: Sequence[int]) -> None:
        tables = self._timeline.run.description.tables
        samples = self._timeline.totals(indexes[0], indexes[-1], len(indexes))
        for span, (before, after) in zip(pairwise(indexes), pairwise(samples), strict=False):
            self._points[span] = HistoryPoint(
                before.t, after.t, screen_figures(Interval(tables, before, after))
            )
