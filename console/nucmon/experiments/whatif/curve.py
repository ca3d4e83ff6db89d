"""The miss curve, which gives the reads per command for an amount of buffer memory.

With S bytes of the database in use and C bytes of memory, reads are proportional to (S^g - C^g) /
g. The exponent g is the evenness. At g = 1 all blocks are used equally, and a lower g means that
use is concentrated on fewer blocks. The runs narrow down g and S, and the uncertainty that remains
becomes the range of the prediction.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from nucmon.adabas.adarun import BLOCK_BYTES
from nucmon.adabas.nucleus.derived import cache_parts, keeps_unchanged, private_bytes
from nucmon.experiments.whatif.evidence import READS, Observed
from nucmon.formats.text import format_size
from nucmon.metrics.figures import ratio

_ENDLESS = 1e6
# Guesses of (g, S / C) when there is only one run. The middle one is the square-root rule.
_GUESSES = ((0.5, 100.0), (-0.5, _ENDLESS), (-0.7, 8.0))
_EVENNESSES = (0.8, 0.0, -0.7)
_SHARES_IN_USE = (1.0, 0.7, 0.5)
_SPANS_IN_USE = (_ENDLESS, 8.0, 2.0)
_SAME_SIZE = 1.15
_CLIFF = 0.25  # of the logical reads; the others go to index blocks that never leave a pool
_ALL_FITS = 0.05


class CurvePoint(NamedTuple):
    memory_bytes: float
    reads: float


@dataclass(frozen=True, slots=True)
class MissCurve:
    own: CurvePoint
    points: Sequence[CurvePoint]  # by size, and falling
    database_bytes: float | None
    cliff: float  # the most reads that an evenly used set too large for memory could cause
    basis: Sequence[str]  # sentences that tell the user what the curve is based on

    def reads(self, memory_bytes: float) -> list[float]:
        """Return three estimates of the reads: the least change, the likeliest and the greatest."""
        if memory_bytes == self.own.memory_bytes:
            return [self.own.reads] * 3
        low, middle, high = sorted(self._candidates(memory_bytes))
        if memory_bytes > self.own.memory_bytes:
            return [min(value, self.own.reads) for value in (high, middle, low)]
        # Below the smallest memory seen, a set of blocks in heavy use may cease to fit.
        least = self.points[0]
        lost = 1 - memory_bytes / min(least.memory_bytes, self.database_bytes or math.inf)
        if lost > 0:
            high = max(high, least.reads + self.cliff * lost)
            # A curve is steep where nearly everything fits, but seldom stays so further down.
            middle = min(middle, least.reads * math.sqrt(least.memory_bytes / memory_bytes))
            low = min(low, middle)
            if self.database_bytes and least.reads < _ALL_FITS * self.cliff:
                middle = max(middle, least.reads + self.cliff * lost / 2)
        return [max(value, self.own.reads) for value in (low, middle, high)]

    def _candidates(self, memory_bytes: float) -> list[float]:
        larger = [point for point in self.points if point.memory_bytes > memory_bytes]
        if len(self.points) == 1:
            return [_through(self.own, *shape)(memory_bytes) for shape in self._shapes()]
        at = min(max(len(self.points) - len(larger), 1), len(self.points) - 1)
        first, second = self.points[at - 1 : at + 1]
        if not second.reads:  # it all fits somewhere in between
            sizes = (second.memory_bytes, math.sqrt(first.memory_bytes * second.memory_bytes))
            shapes = ((1.0, sizes[0]), (0.0, sizes[0]), (1.0, sizes[1]))
            return [_through(first, *shape)(memory_bytes) for shape in shapes]
        return [_between(first, second, size)(memory_bytes) for size in self._sizes(second)]

    def _shapes(self) -> list[tuple[float, float]]:
        if self.database_bytes:
            return list(zip(_EVENNESSES, self._sizes(self.own), strict=True))
        return [(evenness, span * self.own.memory_bytes) for evenness, span in _GUESSES]

    def _sizes(self, beyond: CurvePoint) -> list[float]:
        """Guess how many bytes are in use. They exceed any memory that still has misses."""
        if self.database_bytes:
            least_bytes = _SAME_SIZE * beyond.memory_bytes
            return [max(share * self.database_bytes, least_bytes) for share in _SHARES_IN_USE]
        return [span * beyond.memory_bytes for span in _SPANS_IN_USE]


def block_memory(settings: Mapping[str, Any]) -> float:
    """The bytes of blocks that a nucleus can reach without a read."""
    if settings["CLUSTER"] == "NO":
        return private_bytes(settings)
    entries, cache_bytes = cache_parts(settings)
    asso_bytes, data_bytes, _ = BLOCK_BYTES[settings["DEVICE"]]
    # What is in a pool is mostly in the cache too, and every block needs a directory entry.
    reach_bytes = max(private_bytes(settings), cache_bytes * keeps_unchanged(settings))
    return float(min(reach_bytes, entries * (asso_bytes + data_bytes) / 2))


def miss_curve(run: Observed, second: Observed | None, database_bytes: int | None) -> MissCurve:
    own = CurvePoint(block_memory(run.settings), _reads(run))
    found, basis = [own], []
    if second:
        other = CurvePoint(block_memory(second.settings), _reads(second, like=run))
        if _agrees(other, found):
            found.append(other)
            basis.append(
                f"{second.name} gives the reads at {format_size(other.memory_bytes)}, if it ran "
                "the same kind of work."
            )
        else:
            basis.append(
                f"{second.name} says nothing on the miss curve: it needs another amount of memory, "
                "and fewer reads with the larger."
            )
    if sampled := _sampled(run, own):
        for point in sampled:
            found += [point] * _agrees(point, found)
        basis.append("The engine sampled the miss curve, from half of LBP to four times it.")
    if database_bytes := database_bytes or run.database_bytes:
        basis.append(f"From half to all of the database's {format_size(database_bytes)} is in use.")
    if len(found) == 1:
        more = "" if database_bytes else ", or --database-size,"
        basis.append(
            "One run cannot show the miss curve, so the range goes from nearly even use of the "
            f"blocks to a small set in heavy use. --second RUN with another LBP{more} narrows it."
        )
    return MissCurve(own, sorted(found), database_bytes, _CLIFF * run.each("logical_reads"), basis)


def _reads(run: Observed, like: Observed | None = None) -> float:
    """Return the reads per command, or per second if the commands were not counted.

    With `like`, the result is in the unit of that run.
    """
    runs = (run, like or run)
    if all(each.figures[READS] is not None for each in runs):
        return run.figures[READS] or 0.0
    if like and like.figures[READS] is not None:  # in the other's unit, by way of logical reads
        efficiencies = ratio(like.figures["buffer_efficiency"], run.figures["buffer_efficiency"])
        rates = ratio(run.figures["reads_per_s"], like.figures["reads_per_s"])
        return _reads(like) * (efficiencies or rates or 1.0)
    return run.figures["reads_per_s"] or 0.0


def _sampled(run: Observed, own: CurvePoint) -> list[CurvePoint]:
    """Return the engine's sampled miss curve, scaled to the counted reads, nearest point first."""
    misses = {
        row["lbp_pct"]: share * run.each("logical_reads")
        for row in run.interval.rows("miss_curve")
        if (share := ratio(row.get("misses"), row.get("references"))) is not None
    }
    if 100 not in misses:
        return []
    pool_bytes = run.settings["LBP"]
    backed = own.memory_bytes > _SAME_SIZE * pool_bytes  # by a cache, which hides larger pools
    factor = 1.0 if backed or not (misses[100] and own.reads) else own.reads / misses[100]
    points = [CurvePoint(pool_bytes * pct / 100, reads * factor) for pct, reads in misses.items()]
    return sorted(points, key=lambda point: abs(math.log(point.memory_bytes / own.memory_bytes)))


def _agrees(point: CurvePoint, others: Sequence[CurvePoint]) -> bool:
    pairs = (sorted((point, other)) for other in others)
    return all(
        b.memory_bytes > _SAME_SIZE * a.memory_bytes and b.reads <= a.reads for a, b in pairs
    )


def _through(point: CurvePoint, evenness: float, size_bytes: float) -> Callable[[float], float]:
    def missing(memory_bytes: float) -> float:
        share = min(memory_bytes / size_bytes, 1.0)
        return (1 - math.pow(share, evenness)) / evenness if evenness else -math.log(share)

    return lambda memory_bytes: abs(
        point.reads * missing(memory_bytes) / missing(point.memory_bytes)
    )


def _between(first: CurvePoint, second: CurvePoint, size_bytes: float) -> Callable[[float], float]:
    """Return the curve through two points, found by bisection on its evenness."""
    low, high = -12.0, 6.0
    for _ in range(40):
        evenness = (low + high) / 2
        if _through(first, evenness, size_bytes)(second.memory_bytes) > second.reads:
            high = evenness
        else:
            low = evenness
    return _through(first, evenness, size_bytes)


Point = CurvePoint  # the released name
