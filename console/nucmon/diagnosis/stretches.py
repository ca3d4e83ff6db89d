"""Cuts a part of a run into the stretches that rules judge: those with no change in them."""

from collections.abc import Iterator
from itertools import pairwise

from nucmon.analysis.span import Span
from nucmon.recording.timeline import evenly_spaced

_FEWEST_INTERVALS = 30  # of a piece of a long stretch, so that a hiccup is no finding
_PIECES = 24  # of the whole span, so that an incident is not lost in a long run's average
_MOST_STRETCHES = 100


def stretches(span: Span) -> list[Span]:
    """In order. The interval in which the operator acted belongs to neither of its neighbours."""
    longest = max((span.last - (span.first or 0)) // _PIECES, _FEWEST_INTERVALS)
    found = [piece for steady in _steady(span) for piece in _pieces(steady, longest)]
    return [found[n] for n in evenly_spaced(0, len(found) - 1, _MOST_STRETCHES)] or [span]


def _steady(span: Span) -> Iterator[Span]:
    timeline = span.timeline
    times = {change.t for change in timeline.changes()}
    times |= {event.t for event in timeline.events() if event.kind == "command"}
    first = span.first
    for cut in [*sorted({timeline.index_at(t) for t in times}), span.last]:
        last = min(cut, span.last)
        if last > (first or 0) and not _is_sliver(part := Span(timeline, first, last)):
            yield part
        first = max(cut + 1, first or 0)


def _is_sliver(span: Span) -> bool:
    """A run often ends just after a sample."""
    if span.last - (span.first or 0) > 1:
        return False
    before, after = span.timeline.totals(span.last - 1, span.last, 2)
    return after.t - before.t < span.timeline.run.interval_s / 2


def _pieces(span: Span, intervals: int) -> Iterator[Span]:
    first = span.first or 0
    edges = evenly_spaced(first, span.last, max((span.last - first) // intervals, 1) + 1)
    for start, end in pairwise(edges):
        yield Span(span.timeline, span.first if start == first else start, end)
