"""Names the resource that is at fault when an objective is missed."""

from collections.abc import Sequence
from dataclasses import dataclass

from nucmon.experiments.plan.objectives import Objective
from nucmon.experiments.whatif.evidence import THREADS
from nucmon.experiments.whatif.projection import Projection


@dataclass(frozen=True, slots=True)
class Fault:
    resource: str  # a lasting word, for scripts
    problem: str  # the diagnosis's word for it
    title: str


STORAGE = Fault("storage", "paging", "The pools and caches do not fit in real storage")
SHARED_CACHE = Fault("shared-cache", "structure-full", "The shared cache fills with changed blocks")
KNEE = Fault("interactive-rating", "knee", "Interactive work is near the knee")
PROCESSORS = Fault("processors", "processors-saturated", "The processors are too busy")
NUCLEUS = Fault("nucleus", "nucleus-saturated", "A nucleus needs too much of its one processor")
DISKS = Fault("disks", "disk-reads", "The disks are too busy")
READS = Fault("buffer-pool", "disk-reads", "Commands wait for disk reads")
FEW_THREADS = Fault("threads", "few-threads", "The threads are too busy")
LOG = Fault("log", "log-limit", "Commands wait for the log")
FLUSH = Fault("flush", "flush-wait", "Commands wait for buffer flushes")
HOLDS = Fault("holds", "hold-contention", "Commands wait for records that others hold")
DEMAND = Fault("load", "low-load", "Too little work arrives to meet the objective")
QUEUE = "queue"

_BY_USE = {
    "knee_used_pct": KNEE,
    "cpu_busy_pct": PROCESSORS,
    "nucleus_busy_pct": NUCLEUS,
    "arm_busy_pct": DISKS,
    "channel_busy_pct": DISKS,
    THREADS: FEW_THREADS,
}
_BY_WAIT = {
    "wait_read_pct": READS,
    "wait_log_pct": LOG,
    "wait_hold_pct": HOLDS,
    "wait_full_pct": SHARED_CACHE,
    "wait_flush_pct": FLUSH,
    "wait_page_pct": STORAGE,
    "on_cpu_pct": NUCLEUS,
}
_BY_FIGURE = {**_BY_USE, **_BY_WAIT, "structure_full_per_s": SHARED_CACHE, "pages_per_s": STORAGE}
_BY_FIGURE |= dict.fromkeys(("buffer_efficiency", "reads_per_s", "reads_per_command"), READS)
_SATURATED_PCT = 85
_QUEUEING_WEIGHT = 5  # queueing comes in bursts, so a little of it makes the slowest responses


def fault_of(missed: Objective, projection: Projection) -> Fault:
    """An objective on one resource names it. For any other, it is what holds the commands up."""
    for name in missed.names:
        if name == "queue_fill_pct":
            return Fault(QUEUE, "nearly-full", f"{fullest_queue(projection)} is nearly full")
        if name in _BY_FIGURE:
            return _BY_FIGURE[name]
    if projection.keeps_up and {"etr", "transactions_per_s"}.issuperset(missed.names):
        return DEMAND
    return suspects(projection)[0]


def suspects(projection: Projection) -> Sequence[Fault]:
    """The resources that are saturated, and then the others by the time that commands lose."""
    figures = projection.figures
    use = {name: figures[name] for name in _BY_USE if name in figures}
    if "batch_pct" in figures:
        use["cpu_busy_pct"] -= figures["batch_pct"]
    saturated = [_BY_USE[name] for name, pct in use.items() if pct >= _SATURATED_PCT]
    lost = [(figures.get(name, 0.0), fault) for name, fault in _BY_WAIT.items()]
    if queued_pct := figures.get("wait_queued_pct"):
        servers = (name for name in ("cpu_busy_pct", "nucleus_busy_pct", THREADS) if name in use)
        busiest = max(servers, key=use.__getitem__, default=THREADS)
        lost.append((_QUEUEING_WEIGHT * queued_pct, _BY_USE[busiest]))
    by_loss = [fault for _, fault in sorted(lost, key=lambda each: -each[0])]
    return list(dict.fromkeys((*saturated, *by_loss)))


def fullest_queue(projection: Projection) -> str:
    return max(projection.queues, key=projection.queues.__getitem__)
