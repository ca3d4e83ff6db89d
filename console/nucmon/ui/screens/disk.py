"""The Disk screen, modelled on WRKDSKSTS. It shows I/O for each container and volume."""

from collections.abc import Sequence
from dataclasses import replace

from nucmon.formats.text import format_latency, format_size
from nucmon.metrics.figures import ratio, share
from nucmon.metrics.interval import Interval
from nucmon.metrics.schema import Row
from nucmon.ui.keys import Action
from nucmon.ui.model.frame import Frame
from nucmon.ui.panels.columns import GridColumn, gauge, load_ink, words
from nucmon.ui.panels.facts import Facts, figure
from nucmon.ui.panels.grid import Grid
from nucmon.ui.panels.panel import Across, Down, Layout
from nucmon.ui.panels.plot import Lane, Plot
from nucmon.ui.screens.screen import ListScreen
from nucmon.ui.shell import Shell

_ARM_GUIDELINE_PCT = 40
_SUMS = (
    "size_bytes",
    "queue",
    "reads",
    "writes",
    "read_bytes",
    "write_bytes",
    "read_us",
    "write_us",
)

_CONTAINER = words("Container", "container", 10)
_VOLUME = words("Volume", "volume", 10)
_SPACE = GridColumn("Space", "size_bytes", 6, format_size, rank=2)
_QUEUE = GridColumn("Queue", "queue", 6)
_BUSY = gauge(
    "Busy",
    "busy_pct",
    "Time with a request in progress. For a container, that of its busiest volume. "
    "Group commit keeps WORK and PLOG busy under any steady load",
    ink=load_ink,
    needs="busy_us",
)
_RATES = (
    GridColumn("Reads/s", "reads_per_s", 8, help="Read requests a second", needs="reads"),
    GridColumn("Writes/s", "writes_per_s", 9, help="Write requests a second", needs="writes"),
    GridColumn(
        "Rd time", "read_time_us", 8, format_latency, "Mean time of a read", needs="read_us"
    ),
    GridColumn(
        "Wr time",
        "write_time_us",
        8,
        format_latency,
        "Mean time of a durable write",
        needs="write_us",
    ),
)
_SIZES = (
    GridColumn(
        "Read/s",
        "read_bytes_per_s",
        7,
        format_size,
        "Bytes read a second",
        rank=1,
        needs="read_bytes",
    ),
    GridColumn(
        "Written/s",
        "write_bytes_per_s",
        10,
        format_size,
        "Bytes written a second",
        rank=1,
        needs="write_bytes",
    ),
    GridColumn(
        "Rd size",
        "read_size_bytes",
        8,
        format_size,
        "Mean size of a read",
        rank=2,
        needs="read_bytes",
    ),
    GridColumn(
        "Wr size",
        "write_size_bytes",
        8,
        format_size,
        "Mean size of a write",
        rank=2,
        needs="write_bytes",
    ),
)


class DiskScreen(ListScreen):
    name = "Disk"
    help = "Requests, sizes, latency, queue and busy share for each volume and each container."
    commands = ("WRKDSKSTS",)
    tables = ("disks",)
    keys = (Action.SORT, Action.FILTER, Action.PANEL, Action.OPEN)

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        modelled = shell.cursor.frame.description.modelled
        # A modelled volume takes many requests at once, so being busy is no warning.
        busy = replace(_BUSY, ink=None) if modelled else _BUSY
        everything = (*_RATES, *_SIZES, _SPACE, _QUEUE, busy)
        volumes, sizes = (
            Grid(title, _volumes, columns, table="disks", identity=("container", "volume"))
            for title, columns in (
                ("Volumes", (_CONTAINER, _VOLUME, *everything)),
                ("Sizes", (_CONTAINER, _VOLUME, _SPACE, *_SIZES, busy)),
            )
        )
        containers = Grid(
            "Containers",
            _containers,
            (_CONTAINER, words("Volumes", "volume", 10, "The number of its volumes"), *everything),
            table="disks",
            identity=("container",),
        )
        plot = Plot(
            "Over time",
            Lane("reads_per_s", "read"),
            Lane("writes_per_s", "flush"),
            Lane("transactions_per_s", "log"),
        )
        shared = Facts(
            "All volumes",
            figure("ios_per_s"),
            figure("log_mb_per_s"),
            figure("channel_busy_pct", ink=load_ink, gauge=True),
            figure("log_channel_busy_pct", ink=load_ink, gauge=True),
            figure("arm_busy_pct", ink=_arm_ink, gauge=True),
            figure("controller_hit_pct"),
        )
        below = Across(plot, shared, weights=(2, 1)) if modelled else plot
        offer = shell.cursor.frame.track.offer
        has_sizes = any(not offer.lacks_column("disks", column.needs) for column in _SIZES)
        self._small: Sequence[Layout] = (volumes, *[sizes] * has_sizes, Down(containers, below))
        self._roomy = (Down(containers, volumes, below), volumes)

    def views(self, frame: Frame) -> Sequence[Layout]:
        return self._roomy if self.roomy else self._small


def _arm_ink(busy_pct: float) -> str:
    return load_ink(busy_pct) or ("warning" if busy_pct > _ARM_GUIDELINE_PCT else "")


def _volumes(frame: Frame) -> list[Row]:
    return [_with_rates(frame.interval, row) for row in frame.interval.rows("disks")]


def _containers(frame: Frame) -> list[Row]:
    groups: dict[str, list[Row]] = {}
    for row in frame.interval.rows("disks"):
        groups.setdefault(row.get("container") or "", []).append(row)
    containers = []
    for name, rows in groups.items():
        sums = {key: sum(r[key] for r in rows) for key in _SUMS if _known(rows, key)}
        busy_us = max(row["busy_us"] for row in rows) if _known(rows, "busy_us") else None
        volumes = len(rows) if _known(rows, "volume") else None
        row = {**sums, "container": name, "volume": volumes, "busy_us": busy_us}
        containers.append(_with_rates(frame.interval, row))
    return containers


def _known(rows: Sequence[Row], key: str) -> bool:
    return all(row.get(key) is not None for row in rows)


def _with_rates(interval: Interval, row: Row) -> Row:
    worked_out = {"busy_pct": share(row.get("busy_us"), interval.seconds * 1e6)}
    for way in ("read", "write"):
        requests, size_bytes = row.get(f"{way}s"), row.get(f"{way}_bytes")
        worked_out |= {
            f"{way}s_per_s": interval.rate(requests),
            f"{way}_bytes_per_s": interval.rate(size_bytes),
            f"{way}_size_bytes": ratio(size_bytes, requests),
            f"{way}_time_us": ratio(row.get(f"{way}_us"), requests),
        }
    return {**row, **worked_out}
