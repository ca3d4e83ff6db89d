"""Processors: a saturated nucleus, or a full machine."""

from collections.abc import Iterator

from nucmon.diagnosis.rule import Advice
from nucmon.metrics.figures import cpu_time_us
from nucmon_plugins.adabas_advice.load import SATURATED_PCT, Load
from nucmon_plugins.adabas_advice.sizing import Values
from nucmon_plugins.adabas_advice.storage import asked_bytes, spare_bytes

_OVERHEAD_PCT = 50
_MOST_NUCLEI = {"NO": 31, "LOCAL": 31, "SYSPLEX": 32}


def judge(load: Load) -> Iterator[Advice]:
    # An idle nucleus spends most of its little time waking up, which costs nobody anything. On a
    # mainframe, I/O and the shared cache take half of a healthy cluster's time.
    high = min(load.figure("overhead_pct"), load.figure("nucleus_busy_pct")) >= _OVERHEAD_PCT
    if high and not load.case.description.modelled:
        yield _overhead(load)
    if load.lost_nuclei or load.stalled:
        return
    if load.processor_bound and (load.strained or not load.timed):
        yield _saturated(load)
    elif load.strained and load.figure("wait_queued_pct") >= 50 and not load.threads_taken:
        yield Advice(
            "processor-wait",
            "info",
            "nuclei",
            "Commands queue for their nucleus",
            f"They queue for {load.pct('wait_queued_pct')} of their time, though the threads are "
            f"{load.threads_in_use_pct:.0f}% in use and the busiest nucleus uses "
            f"{load.pct('nucleus_busy_pct')} of a processor.",
            "Either they arrive in bursts, or other work keeps the nucleus from a processor.",
            cost_s=load.wait_s("queued"),
        )


def _overhead(load: Load) -> Advice:
    return Advice(
        "overhead",
        "info",
        "nuclei",
        "Overhead takes much of the processor time",
        f"It is {load.pct('overhead_pct')} of the time in use, while the busiest nucleus uses "
        f"{load.pct('nucleus_busy_pct')} of a processor.",
        "The Overhead screen splits it by cause.",
    )


def _saturated(load: Load) -> Advice:
    busiest = max(load.interval.rows("nuclei"), key=lambda row: cpu_time_us(row) or 0, default={})
    nucleus_pct, machine_pct = load.figure("nucleus_busy_pct"), load.machine_pct
    evidence = f"The busiest nucleus uses {nucleus_pct:.0f}% of a processor"
    if load.timed:
        evidence += (
            f", and all of them {machine_pct:.0f}% of the {load.count('processors')} that there are"
        )
    cost_s = load.wait_s("queued") if load.timed else None
    values = _more_nuclei(load)
    if nucleus_pct >= SATURATED_PCT and (values or not load.timed):
        return Advice(
            "nucleus-saturated",
            "warning",
            "nuclei",
            f"Nucleus {busiest.get('nucleus')} is saturated",
            f"{evidence}.",
            "A nucleus is one task, so it can use one processor at most, and more threads will "
            "not help. More nuclei in a cluster share the users out.",
            values,
            cost_s,
        )
    return Advice(
        "processors-saturated",
        load.limit_level,
        "nuclei",
        "The processors are the limit",
        f"{evidence}.",
        "There is no room for another nucleus, so only less work or a larger machine helps."
        + " Users who never pause always meet some limit." * (load.limit_level == "info"),
        {},
        cost_s,
    )


def _more_nuclei(load: Load) -> Values:
    """Twice as many, as far as processors and storage are free for them."""
    most = _MOST_NUCLEI.get(str(load.case.settings.get("CLUSTER")), 0)
    nuclei = min(2 * load.nuclei, load.count("processors"), most)
    if (spare := spare_bytes(load)) is not None:
        own_bytes = sum(size for name, size in asked_bytes(load).items() if name != "CLUCACHESIZE")
        nuclei = min(nuclei, load.nuclei + int(spare * load.nuclei / max(own_bytes, 1)))
    if nuclei <= max(load.nuclei, load.setting("nuclei")) or load.machine_pct >= SATURATED_PCT:
        return {}
    return (
        {"nuclei": nuclei, "CLUSTER": "LOCAL"} if load.has("CLUSTER", "NO") else {"nuclei": nuclei}
    )
