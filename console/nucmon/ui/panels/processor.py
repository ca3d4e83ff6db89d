"""The panel that splits CPU into work and each cause of overhead."""

from nucmon.formats.text import format_percent
from nucmon.metrics.figures import BESIDE_NUCLEI, offered_time_us, share
from nucmon.metrics.schema import Column
from nucmon.source import Description
from nucmon.ui.model.derived import OVERHEAD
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
    """Builds the panel from the CPU counters that the source declares."""
    return Facts(
        "CPU",
        figure("cpu_busy_pct", label="CPU busy", ink=load_ink, gauge=True),
        *(_cause(column.name, column.help) for column in _shares(description)),
        figure(OVERHEAD, label="All overhead", gauge=True),
    )


def largest_overhead(frame: Frame) -> str:
    """Returns the label of the largest cause of overhead."""
    causes = (c.name for c in _shares(frame.description) if _word(c.name) not in _WORK)
    return _label(max(causes, key=lambda counter: frame.interval.system.get(counter) or 0))


def _shares(description: Description) -> list[Column]:
    columns = (c for table in description.tables if table.name == "system" for c in table.columns)
    return [c for c in columns if c.name.startswith("cpu_") or c.name in BESIDE_NUCLEI]


def _word(counter: str) -> str:
    return counter.removeprefix("cpu_").removesuffix("_us")


def _label(counter: str) -> str:
    return _LABELS.get(_word(counter), _word(counter).capitalize())


def _cause(counter: str, help: str) -> Fact:
    ink = "cpu" if _word(counter) in _WORK else "flush"

    def read(frame: Frame) -> float | None:
        # A total without causes would be shown as all work.
        if frame.figures[OVERHEAD] is None:
            return None
        return share(frame.interval.system.get(counter), offered_time_us(frame.interval))

    label = f"  {_label(counter)}"
    help += ", as a share of the machine"
    needs = counter if counter in BESIDE_NUCLEI else ""
    return Fact(label, read, help, format_percent, lambda _: ink, gauge=True, needs=needs)
