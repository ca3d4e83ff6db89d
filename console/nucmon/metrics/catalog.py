"""Every standard figure, declared once. `figures` works them out, in this order."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

from nucmon.formats.text import format_amount


@dataclass(frozen=True, slots=True)
class Figure:
    """A number that people, alerts and expectations go by."""

    name: str
    label: str
    unit: str
    help: str
    better: Literal["higher", "lower"] | None = None
    special: bool = False  # of some machines or workloads only, so not worth showing while unknown

    @property
    def grows(self) -> bool:
        """Whether it is an amount, which a longer interval has more of."""
        return self.unit in ("count", "seconds")

    def worth_showing(self, *values: float | None) -> bool:
        return not self.special or any(value is not None for value in values)

    def format(self, value: float | None) -> str:
        return format_amount(value, self.unit)


def _rate(name: str, label: str, text: str, better: Literal["higher", "lower"] | None) -> Figure:
    return Figure(name, label, "per second", text, better)


def _percent(name: str, label: str, text: str, better: Literal["higher", "lower"] | None) -> Figure:
    return Figure(name, label, "percent", text, better)


def _share(name: str, label: str, doing: str) -> Figure:
    return _percent(name, label, f"Share of the commands' time spent {doing}", None)


def _response(name: str, label: str, text: str) -> Figure:
    return Figure(name, label, "microseconds", text, "lower")


_DECLARED = (
    Figure("elapsed_s", "Elapsed", "seconds", "Length of the interval"),
    Figure("commands", "Commands", "count", "User commands completed"),
    Figure("transactions", "Transactions", "count", "Transactions ended by ET"),
    Figure("flushes", "Flushes", "count", "Buffer flushes completed"),
    Figure(
        "structure_full",
        "Structure full",
        "count",
        "Writes that waited because nothing in the shared cache could be reclaimed",
        "lower",
    ),
    Figure("backouts", "Backouts", "count", "Transactions backed out, by BT or by the nucleus"),
    Figure("deadlocks", "Deadlocks", "count", "Holds refused because they would deadlock", "lower"),
    _rate("etr", "ETR", "External throughput rate: commands per elapsed second", "higher"),
    Figure(
        "itr",
        "ITR",
        "per CPU second",
        "Internal throughput rate: commands per processor second of all nuclei",
        "higher",
    ),
    _rate("transactions_per_s", "Transactions/s", "Transactions ended by ET", "higher"),
    _response("response_mean_us", "Response mean", "Mean response time, from queueing to reply"),
    _response("response_p50_us", "Response p50", "Median response time"),
    _response("response_p99_us", "Response p99", "The time that 99 commands in 100 stayed under"),
    Figure(
        "buffer_efficiency",
        "Buffer efficiency",
        "ratio",
        "Logical reads per physical ASSO and DATA read. With no physical read it is a lower bound, "
        "the number of logical reads, and is shown with >",
        "higher",
    ),
    _percent("hit_rate_pct", "Hit rate", "Logical reads that needed no disk read", "higher"),
    _rate("reads_per_s", "Reads/s", "ASSO and DATA blocks read from disk", None),
    _rate("writes_per_s", "Writes/s", "ASSO and DATA blocks written by flushes", None),
    _rate("blocks_changed_per_s", "Changed/s", "Blocks that became due for a flush", None),
    _rate("flushes_per_s", "Flushes/s", "Buffer flushes completed", None),
    _percent("flush_busy_pct", "Flush busy", "Time during which a flush was running", None),
    _percent(
        "cache_fill_pct",
        "Shared cache fill",
        "Changed blocks not yet flushed, against the room for them, at the interval's peak",
        None,
    ),
    _percent(
        "cache_hit_pct", "Shared cache hits", "Pool misses that the shared cache answered", None
    ),
    _rate("structure_full_per_s", "Structure full/s", "Structure-full events", "lower"),
    _rate("invalidations_per_s", "Invalidations/s", "Blocks dropped from a nucleus's pool", None),
    _percent("hold_contention_pct", "Hold contention", "Hold requests that had to wait", None),
    _rate("backouts_per_s", "Backouts/s", "Transactions backed out", None),
    _percent("cpu_busy_pct", "CPU", "Processor time against what the processors offer", None),
    _percent(
        "overhead_of_machine_pct",
        "Overhead",
        "CPU that was not command work, as a share of the machine. It is part of the CPU figure",
        None,
    ),
    _percent(
        "overhead_pct",
        "Overhead of CPU used",
        "The share of the processor time used that was not command work. Under a light load it is "
        "high and harmless, as the nuclei wake up for every command",
        "lower",
    ),
    _share("on_cpu_pct", "On CPU", "working"),
    _share("wait_queued_pct", "Queued", "in the command queue"),
    _share("wait_read_pct", "Read wait", "waiting for a block from disk"),
    _share("wait_hold_pct", "Hold wait", "waiting for a record that another user held"),
    _share("wait_log_pct", "Log wait", "waiting for WORK and PLOG"),
    _share("wait_full_pct", "Structure-full wait", "waiting for room in the shared cache"),
    _share("wait_flush_pct", "Flush wait", "waiting for a buffer flush"),
    Figure("active_commands", "Active commands", "mean", "Commands queued, waiting or running"),
    _percent("nucleus_busy_pct", "Busiest nucleus", "Its processor time, of one processor", None),
    _percent(
        "disk_busy_pct",
        "Database disk",
        "The busiest volume's time with a request in progress. WORK and PLOG are left out, as "
        "group commit keeps them writing under any steady load. A modelled volume takes many "
        "requests at once, so there it is the use of the arms or the channels, whichever is higher",
        None,
    ),
    _rate("ios_per_s", "I/Os/s", "Read and write requests to all volumes, logs included", None),
    _rate("log_mb_per_s", "Log MB/s", "Millions of bytes written to WORK and PLOG", None),
    _percent("queue_fill_pct", "Fullest queue", "Use of NC, NU or NH at the interval's peak", None),
)

_SPECIAL = (
    _percent(
        "private_hit_pct", "Caching Facility hits", "Pool misses that CACHE=YES answered", None
    ),
    _percent("interactive_pct", "Interactive", "Interactive work, of all processors", None),
    _percent(
        "cfint_pct",
        "CFINT",
        "Of all processors: on a governed machine the charge past the knee, with a dedicated "
        "server's for other work, and elsewhere under `mixed` the processor time that belongs to "
        "no class",
        "lower",
    ),
    _percent("batch_pct", "Batch", "Batch work, of all processors", None),
    _percent("knee_pct", "Knee", "Where a governed machine's knee is, of all processors", None),
    _percent("knee_used_pct", "Knee used", "Interactive work, against the knee", None),
    _response(
        "interactive_response_us",
        "Interactive response",
        "Mean response time of an interactive user's whole transaction",
    ),
    _percent("favoured_pct", "Favoured", "Favoured work, of all processors", None),
    _percent(
        "other_pct",
        "Other work",
        "On a dedicated server, interactive and batch work together, of all processors",
        None,
    ),
    Figure(
        "favoured_ratio",
        "Favoured to other",
        "ratio",
        "On a dedicated server, favoured work's processor time over other work's. Under 3, CFINT "
        "grows",
        "higher",
    ),
    _percent("other_rating_used_pct", "Rating used", "Other work, against its rating", None),
    _rate("offered_per_s", "Offered/s", "Transactions that arrived under workload.rate", None),
    _rate("dropped_per_s", "Dropped/s", "Arrivals that were dropped and never ran", "lower"),
    Figure(
        "backlog_transactions",
        "Backlog",
        "number",
        "Arrivals that wait for a free user, at the interval's end",
        "lower",
    ),
    _response("backlog_wait_us", "Wait to start", "Mean time that an arrival waited for a user"),
    Figure(
        "shared_queue_depth",
        "Shared queue depth",
        "number",
        "Arrivals that wait in the shared queue, at the interval's end",
        "lower",
    ),
    _percent(
        "shared_queue_cost_pct",
        "Shared queue cost",
        "The processor time of requests to the shared queue, against all the rest. Waking the "
        "nuclei that find nothing left comes on top",
        "lower",
    ),
    Figure(
        "requeued_transactions",
        "Requeued",
        "count",
        "Transactions that went back to the shared queue, as their nucleus or user had to stop",
    ),
    _response(
        "cpu_per_transaction_us",
        "CPU a transaction",
        "All processor time used on a modelled machine, for each transaction ended by ET",
    ),
    Figure(
        "line_itr",
        "Line ITR",
        "per CPU second",
        "Commands per processor second of the two line servers of Entire Net-Work",
        "higher",
    ),
    _rate("pages_per_s", "Pages/s", "Pages read back into real storage", "lower"),
    _percent("wait_page_pct", "Page wait", "The nuclei's time at a standstill for pages", "lower"),
    _percent(
        "wait_rebuild_pct",
        "Rebuild wait",
        "The nuclei's time at a standstill for a lost coupling facility",
        "lower",
    ),
    _percent("wait_processor_pct", "Processor wait", "The nuclei's time ready to run", None),
    _percent("cf_busy_pct", "Coupling facility busy", "Use of its processors", None),
    _percent("channel_busy_pct", "Channels busy", "Mean use of the channels", None),
    _percent("log_channel_busy_pct", "Log channels busy", "Use of the logs' own channels", None),
    _percent("arm_busy_pct", "Arms busy", "Mean use of the disk arms", None),
    _percent("controller_hit_pct", "Controller hits", "Reads that the disks' cache answered", None),
)

FIGURES: Mapping[str, Figure] = {
    figure.name: figure for figure in (*_DECLARED, *(replace(f, special=True) for f in _SPECIAL))
}
