"""Buffer efficiency if LBP were another size, from the miss-ratio curve that the engine samples."""

from dataclasses import dataclass

from nucmon.metrics.figures import buffer_efficiency
from nucmon.metrics.interval import Interval

_FEWEST_MISSES = 20  # at the present size; a sample of fewer says little about any other


@dataclass(frozen=True, slots=True)
class Point:
    lbp_pct: int  # of the present LBP
    reads_pct: float  # of the present disk reads
    buffer_efficiency: float | None


def miss_curve(interval: Interval) -> list[Point]:
    """Estimates, by size. There are none if the sample holds too few misses.

    The curve counts the misses of a pool, some of which the shared cache answers. Disk reads are
    taken to change in proportion, so that the point for the present size is the measured one.
    """
    misses = {row["lbp_pct"]: row.get("misses") for row in interval.rows("miss_curve")}
    logical, physical = map(interval.system.get, ("logical_reads", "physical_reads"))
    present = misses.get(100) or 0
    if present < _FEWEST_MISSES or not physical:
        return []
    return [
        Point(pct, 100 * count / present, buffer_efficiency(logical, physical * count // present))
        for pct, count in sorted(misses.items())
        if count is not None
    ]
