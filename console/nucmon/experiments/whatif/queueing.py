"""Predicts a host run from its own counters, as a closed network of queues.

Users think, and then wait for a thread. In a thread a command queues for its nucleus's processor
and for the disk, which answers more slowly the more requests it has in progress.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from nucmon.experiments.whatif.curve import MissCurve, block_memory
from nucmon.experiments.whatif.evidence import READS, Observed
from nucmon.experiments.whatif.forecast import Estimate, Forecast
from nucmon.metrics.figures import Figures, cpu_time_us, ratio

COVERS = frozenset(
    {
        *(
            "LBP",
            "NT",
            "nuclei",
            "workload.users",
            "workload.think",
            "machine.cps",
            "machine.speed",
        ),
        *("CLUCACHESIZE", "CLUCACHEUNCHANGED", "DIRRATIO", "ELEMENTRATIO"),
        *("CACHE", "CASSOMAXS", "CDATAMAXS", "CMAXCSPS"),
    }
)

# Requests in progress at which the disk takes twice as long: the likeliest, and the extremes.
_DEPTHS = (10.0, 2.0, 30.0)
_ALL_DEPTHS = (1.0, 1.5, 2.0, 3.0, 4.0, 6.0, 8.0, 12.0, 16.0, 30.0, 60.0, 120.0)
_OTHER_LOAD = 1.5  # a second run says something about the disk if its load differs by this factor
_WRITE_COST = 2.0  # processor time to log and flush a block, against that to read one
_USUAL_READ_US = 150.0  # for a run that made none
_MOST_READ_CPU_US = 30.0  # under a light load, most overhead is not for I/O at all
_MOST_BUSY = 0.97
_LEAST_AT_DISK = 0.8  # of the busy threads
# Overhead falls with this power of the requests in progress, as they start and end in batches.
_ECONOMY = 0.35
_THREADS_SHORT = 0.6  # above this mean use, queued commands wait for a thread


def by_queueing(
    run: Observed, after: Mapping[str, Any], curve: MissCurve, second: Observed | None
) -> Forecast:
    least, likely, most = curve.reads(block_memory(after))
    depths, assumption = _depths(run, second)
    cases = [_case(run, after, likely, depths[0])]
    cases += [_case(run, after, reads, depth) for reads in (least, most) for depth in depths[1:]]
    assumptions = [
        *curve.basis,
        assumption,
        "Log writes, flushes and waits for held records are assumed to cost as much as before.",
    ]
    return Forecast("queueing", "a queueing calculation on the run's counters", cases, assumptions)


def _case(run: Observed, after: Mapping[str, Any], reads: float, depth: float) -> Estimate:
    network = _Network.fitted(run, depth)
    before = network.solve(run.settings, run.figures[READS] or 0.0)
    return Estimate(before, network.solve(after, reads))


def _depths(run: Observed, second: Observed | None) -> tuple[tuple[float, ...], str]:
    """Estimate how the disk slows under load, from a second run with another load if given."""
    load = ratio(second.busy_threads if second else None, run.busy_threads) or 1
    if not second or second.kind != "host" or 1 / _OTHER_LOAD < load < _OTHER_LOAD:
        return _DEPTHS, (
            "One run cannot show how the disk behaves under another load. Its speed is assumed to "
            f"halve with {_DEPTHS[1]:.0f} to {_DEPTHS[2]:.0f} requests in progress. "
            "--second RUN with another NT narrows that."
        )

    def misfit(depth: float) -> float:
        before, after = _case(run, second.settings, second.figures[READS] or 0.0, depth)
        change = ratio(second.figures["etr"], run.figures["etr"]) or 1
        return abs((ratio(after["etr"], before["etr"]) or 1) / change - 1)

    depth = min(_ALL_DEPTHS, key=misfit)
    at = _ALL_DEPTHS.index(depth)
    return (depth, *_ALL_DEPTHS[max(at - 1, 0) : at + 2]), (
        f"In {second.name}, the disk's speed halves at about {depth:g} requests in progress."
    )


@dataclass(frozen=True, slots=True)
class _Network:
    """The fitted network. Times are microseconds per command, and disk times are without load."""

    run: Observed
    depth: float
    read_us: float  # of one read
    write_wait_us: float
    work_us: float  # processor time for the command itself
    overhead_us: float  # processor time for all else, except reads
    read_cpu_us: float  # of one read
    at_disk: float  # the commands that waited for the disk at any moment of the run
    nucleus_share: float  # of the processor time; the rest is for logs, flushes and I/O threads

    @classmethod
    def fitted(cls, run: Observed, depth: float) -> "_Network":
        reads, each = run.figures[READS] or 0.0, run.each
        # A nucleus sleeps and wakes only while it has time to spare, so that limits nothing.
        cpu_us, busy = (run.cpu_us or 0.0) - each("cpu_dispatch_us"), run.busy_threads or 0.0
        overhead_us = cpu_us - each("cpu_work_us")
        ios = reads + _WRITE_COST * each("blocks_flushed")
        read_cpu_us = min(overhead_us / ios, _MOST_READ_CPU_US) if ios else _MOST_READ_CPU_US
        in_nuclei = sum(cpu_time_us(row) or 0 for row in run.interval.rows("nuclei"))
        nucleus_share = ratio(run.per_command(in_nuclei), run.cpu_us) or 1.0
        # The waits were timed under load, and take in the wait for the processor afterwards.
        rate, nuclei = (run.figures["etr"] or 0.0) / 1e6, run.settings["nuclei"]
        used = min(rate * cpu_us * nucleus_share / nuclei, _MOST_BUSY)
        at_disk = max(busy - nuclei * used / (1 - used), busy * _LEAST_AT_DISK)
        waits_us = [each("wait_read_us"), each("wait_log_us") + each("wait_flush_us")]
        waits_us[1] += each("wait_full_us")
        idle = at_disk / rate / (sum(waits_us) or 1) / (1 + at_disk / depth)
        read_us = run.rare_read_us or ratio(idle * waits_us[0], reads) or _USUAL_READ_US
        return cls(
            run,
            depth,
            read_us,
            write_wait_us=idle * waits_us[1],
            work_us=cpu_us - overhead_us,
            overhead_us=overhead_us - reads * read_cpu_us,
            read_cpu_us=read_cpu_us,
            at_disk=at_disk,
            nucleus_share=nucleus_share,
        )

    def solve(self, settings: Mapping[str, Any], reads: float) -> Figures:
        """Find the highest rate of commands that the threads and the users can sustain."""
        run, nuclei, users = self.run, settings["nuclei"], settings["workload.users"]
        disk_us = self.write_wait_us + reads * self.read_us
        overhead_us = self.overhead_us + reads * self.read_cpu_us
        processors = settings.get("machine.cps") or run.interval.system.get("processors") or nuclei
        servers = min(nuclei, processors)
        share = max(self.nucleus_share / servers, 1 / processors) / settings.get("machine.speed", 1)
        think_us = 1e6 * settings["workload.think"] * run.each("transactions")
        outside_us = think_us + run.each("wait_hold_us")
        if (run.busy_threads or 0) < _THREADS_SHORT * run.settings["NT"] * run.settings["nuclei"]:
            outside_us += run.each("wait_queued_us")  # for the dispatcher, not for a thread
        low, high = 0.0, 1 / max(share * self.work_us, disk_us / self.depth, 1e-3)
        for _ in range(50):
            rate = (low + high) / 2
            at_disk = rate * disk_us / (1 - rate * disk_us / self.depth)
            batching = (ratio(self.at_disk, at_disk) or 1) ** _ECONOMY
            used = rate * share * (self.work_us + overhead_us * batching)
            in_threads = at_disk + (servers * used / (1 - used) if used < 1 else math.inf)
            fits = in_threads <= min(nuclei * settings["NT"], users - rate * outside_us)
            low, high = (rate, high) if fits else (low, rate)
        return {
            "etr": 1e6 * low,
            "response_mean_us": users / low - think_us if low else None,
            READS: reads,
            "reads_per_s": 1e6 * low * reads,
            "buffer_efficiency": ratio(run.each("logical_reads"), reads),
        }
