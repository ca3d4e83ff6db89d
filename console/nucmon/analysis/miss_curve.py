"""Estimates buffer efficiency at other sizes of LBP, from the engine's miss-ratio curve."""

from dataclasses import dataclass

from nucmon.metrics.figures import buffer_efficiency
from nucmon.metrics.interval import Interval

_FEWEST_MISSES = 20  # fewer misses at the present size say too little about other sizes


@dataclass(frozen=True, slots=True)
class MissCurvePoint:
    lbp_pct: int  # of the present LBP
    reads_pct: float  # of the present disk reads
    buffer_efficiency: float | None


Point = MissCurvePoint  # its released name


def miss_curve(interval: Interval) -> list[MissCurvePoint]:
    """Returns an estimate for each size, or none at all if the sample holds too few misses.

    The curve counts the misses of a buffer pool, some of which the shared cache answers. Disk reads
    are assumed to change in proportion, so the point for the present size is the measured one.
    """
    misses = {row["lbp_pct"]: row.get("misses") for row in interval.rows("miss_curve")}
    logical, physical = map(interval.system.get, ("logical_reads", "physical_reads"))
    present = misses.get(100) or 0
    if present < _FEWEST_MISSES or not physical:
        return []
    return [
        MissCurvePoint(
            pct, 100 * count / present, buffer_efficiency(logical, physical * count // present)
        )
        for pct, count in sorted(misses.items())
        if count is not None
    ]
