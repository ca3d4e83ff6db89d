"""The panels for arrivals: the shared queue, and what each way of routing has cost in this run."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby, pairwise

from nucmon.formats.text import format_duration, format_latency
from nucmon.metrics.figures import figures, ratio, used_time_us
from nucmon.metrics.interval import Interval
from nucmon.metrics.schema import Row
from nucmon.ui.model.frame import Frame
from nucmon.ui.panels.columns import GridColumn, share, words
from nucmon.ui.panels.facts import Facts, figure, total
from nucmon.ui.panels.grid import Grid
from nucmon.ui.panels.plot import Lane, Plot

_ROUTING = "workload.routing"

_COLUMNS = (
    words("Routing", "routing", 8, "The latest time under each routing with no setting changed"),
    GridColumn("From", "from_s", 8, format_duration, "When that time began", rank=2),
    GridColumn("For", "elapsed_s", 8, format_duration, "How long it lasted", rank=3),
    GridColumn("Offered/s", "offered_per_s", 10, help="Transactions that arrived a second"),
    GridColumn("CPU each", "cpu_us", 9, format_latency, "All CPU, for each arrival started"),
    share("Queue cost", "shared_queue_cost_pct", "What requests to the queue add to the CPU"),
    GridColumn("Wait", "backlog_wait_us", 9, format_latency, "An arrival's mean wait to start"),
    GridColumn("Waiting", "backlog_transactions", 8, help="Arrivals that waited at its end"),
)


def has_arrivals(frame: Frame) -> bool:
    return bool(frame.figures["offered_per_s"] is not None and frame.settings.value(_ROUTING))


def routing_grid() -> Grid:
    return Grid("Fixed and shared routing", _routings, _COLUMNS, identity=("routing",), room=2)


def arrival_facts() -> Facts:
    requeued = total("Requeued", "requeued_transactions", "Transactions given back to the queue")
    return Facts(
        "Arrivals",
        figure("offered_per_s"),
        figure("backlog_transactions"),
        figure("backlog_wait_us"),
        figure("shared_queue_depth", needs="shared_queue_us"),
        figure("shared_queue_cost_pct", needs="shared_queue_us"),
        replace(requeued, needs="shared_queue_us"),
    )


def arrival_plot() -> Plot:
    return Plot(
        "Over time",
        Lane("backlog_transactions", "queued"),
        Lane("backlog_wait_us", "hold", "Wait"),
        Lane("cpu_busy_pct", "cpu"),
    )


def _routings(frame: Frame) -> Sequence[Row]:
    track, latest = frame.track, {}
    starts = [(0, track.run.settings[_ROUTING])]
    for index, changes in groupby(frame.changes, lambda change: track.index_near(change.t)):
        chosen = [change.new for change in changes if change.name == _ROUTING]
        starts.append((index, chosen[-1] if chosen else starts[-1][1]))
    for (first, routing), (last, _) in pairwise([*starts, (frame.index, None)]):
        if first < min(last, frame.index):
            latest[routing] = (first, min(last, frame.index))
    return [
        {"routing": routing, **_over(frame, *latest[routing])}
        for routing in sorted(latest, key=str)
    ]


def _over(frame: Frame, first: int, last: int) -> Row:
    samples = frame.track.timeline.totals(first, last, 2)
    if not samples:  # a capped run has dropped them
        return {}
    interval = Interval(frame.description.tables, samples[0], samples[-1])
    cpu_us = ratio(used_time_us(interval.system), interval.system.get("started_transactions"))
    return {**figures(interval), "from_s": samples[0].t, "cpu_us": cpu_us}
