"""The advice rules for Adabas on Linux, Unix and Windows, whether it is watched or imported."""

from collections.abc import Iterator

from nucmon.diagnosis.rule import Advice, Case, finds
from nucmon_plugins.linux_advice import buffers, missing, pools, threads, waits
from nucmon_plugins.linux_advice.nucleus import Nucleus

# Where the cost is unknown, as it is in a file, findings keep this order.
_SUBJECTS = (waits, threads, pools, buffers, missing)


@finds(
    *("stall", "hold-contention", "few-threads", "old-peak", "nearly-full", "disk-reads"),
    *("flush-wait", "work-flushes", "space-throwbacks", "throwbacks"),
)
def advise(case: Case) -> Iterator[Advice]:
    nucleus = Nucleus(case)
    for subject in _SUBJECTS:
        yield from subject.judge(nucleus)
