"""Gives the screens the rankings of a frame's range, and reads a long range in the background."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from nucmon.analysis.span import Span
from nucmon.analysis.top.ranking import FEW_SAMPLES, Ranker, Rankings
from nucmon.metrics.schema import Row
from nucmon.recording.timeline import Query, Timeline


class TopReader:
    """Only the screens' thread calls it. The ranker belongs to the worker while that is busy."""

    def __init__(self, timeline: Timeline, query: Query | None) -> None:
        self._ranker = Ranker(timeline, query)
        self.lists = self._ranker.lists
        self._worker = ThreadPoolExecutor(1, "nucmon top")
        self._reading: tuple[Span, Future[Rankings | None]] | None = None
        self._wanted: Span | None = None
        self._known: tuple[Span, Rankings | None] | None = None

    def rows(self, span: Span, key: str) -> Sequence[Row] | None:
        """Returns one ranking, or None while the span is being read."""
        self._wanted = span
        if not self._reading and not (self._known and self._known[0] == span):
            if len(self._ranker.unread(span)) <= FEW_SAMPLES:
                self._known = span, self._ranker.rank(span)
            else:
                future = self._worker.submit(self._ranker.rank, span, lambda: self._leads_on(span))
                self._reading = span, future
        known_span, rankings = self._known or (None, None)
        return rankings.get(key, ()) if rankings is not None and known_span == span else None

    def catch_up(self) -> bool:
        """Takes in a finished read, and says whether there was one."""
        if not (self._reading and self._reading[1].done()):
            return False
        (span, future), self._reading = self._reading, None
        rankings = future.result()
        self._known = None if rankings is None else (span, rankings)
        return True

    def close(self) -> None:
        self._wanted = None
        self._worker.shutdown()

    def _leads_on(self, span: Span) -> bool:
        """Says whether the span that the screens now want is this one, or extends it."""
        wanted = self._wanted
        return wanted is not None and wanted.first == span.first and wanted.last >= span.last
