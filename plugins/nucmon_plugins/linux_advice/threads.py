"""Too few threads. Linux spreads commands evenly over them, so their counts say nothing."""

from collections.abc import Iterator

from nucmon.adabas.linux.areas import THREADS
from nucmon.diagnosis.rule import Advice
from nucmon_plugins.linux_advice.nucleus import Mark, Nucleus

_CAUSE = (
    "A command keeps its thread while it waits for I/O, and when all are taken the rest queue. "
    "More threads help as long as the computer has a processor to spare."
)


def judge(nucleus: Nucleus) -> Iterator[Advice]:
    row = nucleus.now.pool(THREADS)
    size, used, queued = row.get("size"), row.get("used"), nucleus.now.queued
    if not size or nucleus.stalled:
        return
    peaked = (row.get("high") or 0) >= size
    peak = f"The threads in use peaked at {size} of {size}.{nucleus.age_of_mark(THREADS)}"
    full_before = nucleus.before.is_full(THREADS) or not nucleus.before.pool(THREADS)
    if nucleus.now.is_full(THREADS) and queued != 0 and full_before:
        queue = f", and the command queue holds {queued:,} more commands" if queued else ""
        yield _too_few(nucleus, f"All {size} threads are in use{queue}.", size + (queued or 0))
    elif peaked and used is None and nucleus.mark(THREADS) is not Mark.OLD:
        yield _too_few(nucleus, peak, size)  # nothing shows that they are ever free
    elif peaked:
        yield Advice(
            "old-peak",
            "info",
            THREADS.name,
            "All threads have been in use at some time",
            peak + ("" if used is None else f" At the last sample, {used} of them had work."),
            "One burst is enough to set the mark. It is no reason to raise NT.",
        )


def _too_few(nucleus: Nucleus, evidence: str, wanted: int) -> Advice:
    return Advice(
        "few-threads",
        "warning",
        THREADS.name,
        "There are too few threads",
        evidence,
        _CAUSE + nucleus.lacking(THREADS),
        nucleus.raised(THREADS, wanted),
        nucleus.wait_s("queued"),
    )
