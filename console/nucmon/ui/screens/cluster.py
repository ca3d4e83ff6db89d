"""The Cluster screen, which shows the nuclei, the shared cache and the global locks."""

from collections.abc import Sequence
from functools import partial

from nucmon.formats.text import (
    UNKNOWN,
    format_duration,
    format_latency,
    format_number,
    format_percent,
)
from nucmon.metrics.figures import buffer_efficiency, cpu_time_us, percent, ratio
from nucmon.metrics.figures import share as share_of
from nucmon.metrics.schema import Row
from nucmon.ui.draw.lines import Line
from nucmon.ui.keys import Action
from nucmon.ui.model.frame import Frame
from nucmon.ui.panels.columns import GridColumn, any_ink, gauge, load_ink, share, state_ink, words
from nucmon.ui.panels.facts import Fact, Facts, figure, rate, total
from nucmon.ui.panels.grid import Grid
from nucmon.ui.panels.panel import Across, Down, Layout
from nucmon.ui.panels.plot import Lane, Plot
from nucmon.ui.panels.routing import arrival_facts, arrival_plot, has_arrivals, routing_grid
from nucmon.ui.screens.screen import ListScreen
from nucmon.ui.shell import Shell

_TREND_INTERVALS = 10
_NOTICEABLE_CPU_PCT = 0.05

_COLUMNS = (
    GridColumn("Nuc", "nucleus", 4, str, "Nucleus number"),
    words("State", "state", 9, ink=state_ink),
    GridColumn("ETR", "commands", 9, help="Its commands a second"),
    GridColumn(
        "Own ITR",
        "itr",
        9,
        help="Its commands per second of its own CPU. The header's ITR also counts the CPU of "
        "the tasks that the nuclei share, such as I/O, log writing and flushes",
        rank=3,
        needs="cpu_work_us",
    ),
    GridColumn("Response", "response_us", 9, format_latency, "Its mean response time"),
    gauge(
        "CPU",
        "cpu_pct",
        "Its CPU, as a share of one processor",
        ink=load_ink,
        grow=30,
        needs="cpu_work_us",
    ),
    share(
        "Overhead",
        "overhead_pct",
        "Its CPU that was not command work, as a share of one processor",
        rank=4,
        needs="cpu_dispatch_us",
    ),
    words("Threads", "in_use", 8, "Threads in use at the sample, and NT", needs="threads"),
    GridColumn("Queued", "queued", 7),
    GridColumn("On hold", "waiting_for_hold", 8, rank=2),
    GridColumn(
        "Buf eff",
        "efficiency",
        8,
        help="Its logical reads per physical read",
        rank=3,
        needs="logical_reads",
    ),
    GridColumn("Inval/s", "invalidations", 8, help="Blocks a second dropped from its pool", rank=1),
    GridColumn(
        "Full/s", "structure_full", 7, help="Its structure-full events a second", ink=any_ink
    ),
)

_ARRIVAL_COLUMNS = (
    *_COLUMNS[:2],
    GridColumn("Started/s", "started_transactions", 10, help="Arrivals that it started a second"),
    GridColumn("Backlog", "backlog_transactions", 8, help="Arrivals that wait for it alone"),
    *(column for column in _COLUMNS if column.key in ("response_us", "cpu_pct", "in_use")),
)


class ClusterScreen(ListScreen):
    name = "Cluster"
    help = (
        "The nuclei, the shared cache and the global locks. When blocks change faster than they "
        "are flushed, the shared cache fills. Once it is full, every writer waits. With "
        "workload.rate, another view sets the shared queue beside fixed routing."
    )
    tables = ("nuclei",)
    keys = (Action.SORT, Action.FILTER, Action.OPEN, Action.PANEL, Action.ZOOM)

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        nuclei = Grid("Nuclei", _nuclei, _COLUMNS, table="nuclei", identity=("nucleus",))
        self._list = nuclei
        cache = Facts(
            "Shared cache",
            _pool("Directory", "DIRECTORY", "Directory entries in use"),
            _pool("Data", "ELEMENTS", "Data elements in use, by changed or unchanged blocks"),
            figure("cache_fill_pct", label="Fill", ink=load_ink, gauge=True),
            figure("blocks_changed_per_s", label="Changed/s"),
            figure("writes_per_s", label="Flushed/s"),
            Fact(
                "Until full",
                _until_full_s,
                "Time until the shared cache is full, at the rate of the last ten intervals",
                lambda s: "full now" if s == 0 else "steady" if s < 0 else format_duration(s),
                lambda s: "error" if s == 0 else "warning" if 0 < s < 10 else "",
                made_of="cache_fill_pct",
            ),
            figure("cache_hit_pct", label="Hits"),
            figure("cf_busy_pct", ink=load_ink, gauge=True, needs="cf_requests"),
        )
        contention = Facts(
            "Contention",
            figure("structure_full_per_s", ink=any_ink),
            total("Structure full", "structure_full", "Structure-full events"),
            figure("invalidations_per_s"),
            rate(
                "Directory reclaims/s",
                "directory_reclaims",
                "Entries taken from blocks still in use",
            ),
            rate("Updates redone/s", "updates_redone", "Another nucleus changed the block first"),
            rate("Lock waits/s", "latch_waits", "Waits for the shared cache or global locks"),
            figure("hold_contention_pct"),
            figure("wait_rebuild_pct", ink=any_ink, needs="cf_requests"),
        )
        plot = Plot(
            "Changed against flushed",
            Lane("blocks_changed_per_s", "queued", scale_with="writes_per_s"),
            Lane("writes_per_s", "flush", "Flushed/s", scale_with="blocks_changed_per_s"),
            Lane("cache_fill_pct", "accent", "Shared cache"),
            Lane("structure_full_per_s", "full", "Str. full/s"),
        )
        shared = Across(cache, contention)
        self._small = (Down(nuclei, shared), Down(nuclei, plot), nuclei)
        self._roomy = (Down(nuclei, shared, plot), nuclei)
        takers = Grid("Nuclei", _nuclei, _ARRIVAL_COLUMNS, table="nuclei", identity=("nucleus",))
        routing, arrivals = routing_grid(), Across(arrival_plot(), arrival_facts(), weights=(2, 1))
        self._small_arrivals = (Down(takers, routing), Down(arrivals, routing))
        self._roomy_arrivals = (Down(takers, routing, arrivals),)

    def draw(self, frame: Frame, width: int, height: int) -> list[Line]:
        self._list.remark = _shared_tasks(frame)
        return super().draw(frame, width, height)

    def views(self, frame: Frame) -> Sequence[Layout]:
        first, *rest = self._roomy if self.roomy else self._small
        arrivals = self._roomy_arrivals if self.roomy else self._small_arrivals
        return [first, *(arrivals if has_arrivals(frame) else ()), *rest]


def _shared_tasks(frame: Frame) -> str:
    """Explains why the header's ITR is below that of each nucleus."""
    interval, itr = frame.interval, frame.figures["itr"]
    own_us = sum(cpu_time_us(row) or 0 for row in interval.rows("nuclei"))
    shared_pct = percent((cpu_time_us(interval.system) or 0) - own_us, interval.seconds * 1e6)
    if not (itr and own_us and shared_pct) or shared_pct < _NOTICEABLE_CPU_PCT:
        return ""
    return f"with the shared tasks' {format_percent(shared_pct)} CPU, ITR is {format_number(itr)}"


def _pool(label: str, name: str, help: str) -> Fact:
    return Fact(
        label, partial(_use_pct, name), help, format_percent, gauge=True, made_of="cache_fill_pct"
    )


def _use_pct(name: str, frame: Frame) -> float | None:
    rows = (row for row in frame.latest.rows("pools") if row["name"] == name)
    return next((percent(row.get("used"), row.get("size")) for row in rows), None)


def _until_full_s(frame: Frame) -> float | None:
    """Returns the seconds until the shared cache is full, or -1 if it is not filling."""
    if frame.latest.system.get("structure_full"):
        return 0
    points = frame.track.history.points(frame.index, _TREND_INTERVALS + 1)
    fills = [(p.t, pct) for p in points if (pct := p.figures["cache_fill_pct"]) is not None]
    if len(fills) < 2:
        return None
    (first_t, first_pct), (last_t, last_pct) = fills[0], fills[-1]
    if last_pct <= first_pct:
        return -1
    return max(100 - last_pct, 0) * (last_t - first_t) / (last_pct - first_pct)


def _nuclei(frame: Frame) -> list[Row]:
    interval = frame.interval
    rows: list[Row] = []
    for row in interval.rows("nuclei"):
        commands, cpu_us, letters = row.get("commands"), cpu_time_us(row), row.get("thread_states")
        work_us, reads = row.get("cpu_work_us"), row.get("physical_reads")
        overhead_us = None if cpu_us is None or work_us is None else cpu_us - work_us
        in_use = len((letters or "").replace(".", "")) if "thread_states" in row else UNKNOWN
        worked_out = {
            "itr": ratio(commands, ratio(cpu_us, 1e6)),
            "response_us": ratio(row.get("response_us"), commands),
            "cpu_pct": share_of(cpu_us, interval.seconds * 1e6),
            "overhead_pct": share_of(overhead_us, interval.seconds * 1e6),
            "in_use": f"{in_use}/{row['threads']}" if row.get("threads") else None,
            "efficiency": buffer_efficiency(row.get("logical_reads"), reads),
        }
        rates = ("commands", "invalidations", "structure_full", "started_transactions")
        rows.append({**row, **worked_out, **{key: interval.rate(row.get(key)) for key in rates}})
    return rows
