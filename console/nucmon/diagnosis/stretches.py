"""Chooses the samples by which a long part of a run is judged, so that it takes bounded time."""

from collections.abc import Iterable, Iterator, Sequence

from nucmon.analysis.span import Span
from nucmon.diagnosis.actions import Actions
from nucmon.diagnosis.episodes import CONFIRM_S
from nucmon.metrics.schema import Sample
from nucmon.recording.timeline import Timeline, evenly_spaced

_LEAD_S = CONFIRM_S + 2  # an alert and its reset are logged this long after the fact, at most
_MOST_LEAD_SAMPLES = 6
_BATCH = 64


def chosen_samples(span: Span, actions: Actions, most: int, moments: int) -> Iterator[Sample]:
    """Every sample of a span that has up to `most`, in order.

    Of a longer one, it is evenly spaced samples, with those around its end and around at most
    `moments` of its actions and of its recorded alerts. So an incident that raised an alert is
    judged as exactly as it was live, and is not lost in a long run's average.
    """
    timeline, first = span.timeline, span.first or 0
    if span.first is None:
        yield Sample(0.0, {})
    if span.last - first <= most:
        yield from read_samples(timeline, range(first, span.last + 1))
        return
    [start, end] = timeline.totals(first, span.last, 2)
    stride = 1 << (4 * (span.last - first) // most).bit_length()
    wanted = {first, *range(first + -first % stride, span.last, stride)}
    for t in _some(actions.between(start.t, end.t), moments):
        index = timeline.index_at(t)
        wanted |= {index, index + 1, index + 2}
    alerted = sorted({event.t for event in actions.alerts if start.t < event.t < end.t})
    for t in (*_some(alerted, moments), end.t):
        wanted.update(_lead_up(timeline, t))
    yield from read_samples(timeline, sorted(n for n in wanted if first <= n <= span.last))


def read_samples(timeline: Timeline, indexes: Sequence[int]) -> Iterator[Sample]:
    for start in range(0, len(indexes), _BATCH):
        yield from timeline.samples(indexes[start : start + _BATCH])


def _lead_up(timeline: Timeline, t: float) -> Iterable[int]:
    first, last = timeline.index_at(t - _LEAD_S), timeline.index_at(t)
    return evenly_spaced(min(first, last - 2), last, _MOST_LEAD_SAMPLES + 1)


def _some(times: Sequence[float], most: int) -> list[float]:
    return [times[n] for n in evenly_spaced(0, len(times) - 1, most)]
