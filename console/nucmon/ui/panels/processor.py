"""The panel that splits processor time into work and each cause of overhead."""

from nucmon.metrics.figures import BESIDE_NUCLEI, percent, used_time_us
from nucmon.source import Description
from nucmon.text import format_percent
from nucmon.ui.model.frame import Frame
from nucmon.ui.panels.columns import load_ink
from nucmon.ui.panels.facts import Fact, Facts, figure

_LABELS = {
    "io": "I/O",
    "cache": "Coherence",
    "lock": "Locks",
    "users": "Jobs",
    "line": "Net-Work",
    "knee": "Past knee",
}
_WORK = ("work", "users", "line")


def processor_time(description: Description) -> Facts:
    """With whichever shares the source declares."""
    columns = (c for table in description.tables if table.name == "system" for c in table.columns)
    shares = (c for c in columns if c.name.startswith("cpu_") or c.name in BESIDE_NUCLEI)
    return Facts(
        "Processor time",
        figure("cpu_busy_pct", label="CPU busy", ink=load_ink, gauge=True),
        *(_cause(column.name, column.help) for column in shares),
        figure("overhead_pct", label="All overhead", gauge=True),
    )


def _cause(counter: str, help: str) -> Fact:
    word = counter.removeprefix("cpu_").removesuffix("_us")
    ink = "cpu" if word in _WORK else "flush"

    def read(frame: Frame) -> float | None:
        return percent(frame.interval.system.get(counter), used_time_us(frame.interval.system))

    label = "  " + _LABELS.get(word, word.capitalize())
    help += ", as a share of all processor time"
    needs = counter if counter in BESIDE_NUCLEI else ""
    return Fact(label, read, help, format_percent, lambda _: ink, gauge=True, needs=needs)
