"""The Status screen, modelled on WRKSYSSTS. It shows pools, queues and the use of CPU."""

from collections.abc import Sequence

from nucmon.adabas.linux.areas import AREAS
from nucmon.formats.text import format_amount, format_compact, format_size
from nucmon.metrics.figures import percent
from nucmon.metrics.schema import Row
from nucmon.ui.keys import Action
from nucmon.ui.model.derived import OVERHEAD
from nucmon.ui.model.frame import Frame
from nucmon.ui.panels.columns import GridColumn, any_ink, gauge, load_ink, share, words
from nucmon.ui.panels.facts import Fact, Facts, figure, total
from nucmon.ui.panels.grid import Grid
from nucmon.ui.panels.panel import NOT_MEASURED, Across, Down, Layout
from nucmon.ui.panels.plot import Lane, Plot
from nucmon.ui.panels.processor import processor_time
from nucmon.ui.screens.screen import ListScreen
from nucmon.ui.shell import Shell

_AMOUNT_WIDTH = 6
_FULL_BY_DESIGN = ("LBP", "LFIOP", "DIRECTORY", "ELEMENTS", "CASSOMAXS", "CDATAMAXS")
_PURPOSES = {
    **{name: area.title[0].upper() + area.title[1:] for name, area in AREAS.items()},
    "LBP": "Buffer pool",
    "CASSOMAXS": "Caching Facility ASSO",
    "CDATAMAXS": "Caching Facility DATA",
    "NT": "Threads",
    "NC": "Command queue",
    "NU": "User queue",
    "NH": "Hold queue",
    "LP": "WORK part 1",
    "LFIOP": "Flush pool",
    "DIRECTORY": "Shared cache directory",
    "ELEMENTS": "Shared cache data",
    "CLULOCKSIZE": "Lock structure",
}


class _Amount(float):
    """A number that carries its unit, since pools differ in theirs."""

    unit = ""

    def __str__(self) -> str:
        text = format_amount(int(self), self.unit)
        return text if len(text) <= _AMOUNT_WIDTH else format_compact(self)


_POOL_COLUMNS = (
    words("Pool", "name", 11),
    GridColumn("Nuc", "nucleus", 3, lambda number: str(number or "all")),
    words("Purpose", "purpose", 22, "What it holds", rank=2, ink=lambda _: "dim"),
    GridColumn("Size", "size", _AMOUNT_WIDTH, str),
    GridColumn("Used", "used", _AMOUNT_WIDTH, str),
    GridColumn("High", "high", _AMOUNT_WIDTH, str),
    gauge(
        "Use",
        "used_pct",
        "The share of it in use. | is the high-water mark",
        peak="high_pct",
        needs="used",
    ),
    share(
        "Peak",
        "high_pct",
        "The high-water mark as a share of its size",
        rank=1,
        ink=load_ink,
        ink_by="worry_pct",
        needs="high",
    ),
)


class StatusScreen(ListScreen):
    name = "Status"
    help = (
        "Every pool and queue with its size, use and high-water mark, and CPU split "
        "into work and each cause of overhead. A full buffer pool or shared cache is normal."
    )
    commands = ("WRKSYSSTS",)
    tables = ("pools",)
    keys = (Action.SORT, Action.FILTER, Action.PANEL, Action.OPEN)

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        pools, fullest = (
            Grid(
                title,
                rows,
                _POOL_COLUMNS,
                table="pools",
                identity=("name", "nucleus"),
                empty=NOT_MEASURED.capitalize(),
            )
            for title, rows in (("Pools and queues", _pools), ("Fullest of each pool", _fullest))
        )
        processor = processor_time(shell.cursor.frame.description)
        buffers = Facts(
            "Buffer pools",
            figure("buffer_efficiency"),
            figure("hit_rate_pct"),
            figure("private_hit_pct", needs="private_hits"),
            figure("reads_per_s"),
            figure("writes_per_s"),
            figure("flush_busy_pct", gauge=True),
            total("Flushes", "flushes", "Buffer flushes completed"),
            total("Commands", "commands", "User commands completed"),
            total("Transactions", "transactions", "Transactions ended by ET"),
            total("PLOG switches", "plog_switches", "Switches to the next protection log"),
        )
        machine = Facts(
            "Machine",
            Fact(
                "Storage in use",
                _storage_used,
                "Storage that the cluster uses, in real memory or paged out",
                format_size,
            ),
            figure("pages_per_s", ink=any_ink),
            figure("wait_page_pct", ink=any_ink, gauge=True),
            figure("wait_processor_pct", gauge=True),
            figure("line_itr", needs="line_us"),
        )
        modelled = [machine] if shell.cursor.frame.description.modelled else []
        reasons = Grid(
            "Why flushes began",
            lambda frame: frame.total.rows("flush_reasons"),
            (words("Reason", "reason", 14, grow=30), GridColumn("Flushes", "flushes", 8)),
            table="flush_reasons",
            order="flushes",
            empty="No flush so far",
        )
        plot = Plot(
            "Over time",
            Lane("cpu_busy_pct", "cpu"),
            Lane(OVERHEAD, "flush"),
            Lane("buffer_efficiency", "read", "Buffer eff."),
        )
        self._small = (
            Across(fullest, processor, weights=(52, 28)),
            pools,
            Across(buffers, Down(*modelled, reasons)),
        )
        side = Down(processor, *([machine, buffers] if modelled else [buffers, reasons]))
        below = Across(plot, reasons, weights=(5, 3)) if modelled else plot
        self._roomy = tuple(
            Across(Down(each, below), side, weights=(2, 1)) for each in (pools, fullest)
        )

    def views(self, frame: Frame) -> Sequence[Layout]:
        return self._roomy if self.roomy else self._small


def _storage_used(frame: Frame) -> int | None:
    return frame.latest.system.get("storage_used_bytes")


def _pools(frame: Frame) -> list[Row]:
    rows = sorted(frame.latest.rows("pools"), key=lambda row: row.get("nucleus") or 0)
    return [
        {
            **row,
            **{key: _amount(row.get(key), row.get("unit")) for key in ("size", "used", "high")},
            "purpose": _PURPOSES.get(row["name"], ""),
            "used_pct": percent(row.get("used"), row.get("size")),
            "high_pct": percent(row.get("high"), row.get("size")),
            "worry_pct": None
            if row["name"] in _FULL_BY_DESIGN
            else percent(row.get("high"), row.get("size")),
        }
        for row in rows
    ]


def _fullest(frame: Frame) -> list[Row]:
    kept: dict[str, Row] = {}
    for row in _pools(frame):
        if row["name"] not in kept or (row["used_pct"] or 0) > (kept[row["name"]]["used_pct"] or 0):
            kept[row["name"]] = row
    return list(kept.values())


def _amount(value: int | None, unit: str | None) -> _Amount | None:
    if value is None:
        return None
    amount = _Amount(value)
    amount.unit = unit or ""
    return amount
