"""Compares the high-water marks of pools, queues and containers between two spans."""

from dataclasses import dataclass

from nucmon.analysis.noise import Verdict
from nucmon.analysis.span import Span
from nucmon.metrics.figures import percent
from nucmon.metrics.schema import Sample
from nucmon.recording.timeline import evenly_spaced

MEANT_TO_FILL = frozenset(
    {"LBP", "LFIOP", "CASSOMAXS", "CDATAMAXS", "DIRECTORY", "ELEMENTS"}
    | {"PLOG", "WP1 FLUSH", "GROUP ET"}
)
"""Caches, and areas that are emptied whenever they are full. Nothing fails when they fill."""

NOISE_POINTS = 10.0
"""A mark is one moment's extreme, so its noise cannot be measured. This much is assumed."""

NEAR_LIMIT_PCT = 80.0

_SAMPLES = 60


@dataclass(frozen=True, slots=True)
class MarkDifference:
    """One pool's mark in its fullest nucleus, as a percentage of its size."""

    name: str
    before: float | None
    after: float | None
    change_points: float | None
    verdict: Verdict


def mark_differences(before: Span, after: Span, equal_points: float) -> list[MarkDifference]:
    old, new = _marks(before), _marks(after)
    return [_judged(name, old.get(name), new.get(name), equal_points) for name in old | new]


def _judged(
    name: str, before: float | None, after: float | None, equal_points: float
) -> MarkDifference:
    """A move is better or worse only where the limit is near."""
    if before is None or after is None:
        return MarkDifference(name, before, after, None, "unknown")
    moved = after - before
    verdict: Verdict
    if abs(moved) <= equal_points:
        verdict = "equal"
    elif abs(moved) <= NOISE_POINTS:
        verdict = "within noise"
    elif max(before, after) >= NEAR_LIMIT_PCT and name not in MEANT_TO_FILL:
        verdict = "worse" if moved > 0 else "better"
    else:
        verdict = "higher" if moved > 0 else "lower"
    return MarkDifference(name, before, after, moved, verdict)


def _marks(span: Span) -> dict[str, float | None]:
    """A mark that was set before a range began says nothing of it, so the use seen there counts."""
    interval = span.answered().interval()
    earlier = _fullest(interval.before, "high")
    marks: dict[str, float | None] = {**_fullest(interval.after, "high")}
    if old := [name for name, mark in marks.items() if earlier.get(name) == mark]:
        samples = span.timeline.samples(evenly_spaced((span.first or 0) + 1, span.last, _SAMPLES))
        uses = [_fullest(sample, "used") for sample in samples]
        marks |= {name: max((u[name] for u in uses if name in u), default=None) for name in old}
    return marks


def _fullest(sample: Sample, column: str) -> dict[str, float]:
    found: dict[str, float] = {}
    for row in sample.tables.get("pools", ()):
        if row.get("name") and (pct := percent(row.get(column), row.get("size"))) is not None:
            found[row["name"]] = max(pct, found.get(row["name"], 0.0))
    return found
