"""The advice rules for nucmon's engine, and for imports from Adabas on a mainframe."""

from collections.abc import Iterator

from nucmon.diagnosis.rule import Advice, Case, finds
from nucmon_plugins.adabas_advice import (
    backlog,
    cache,
    dedicated,
    failures,
    flushes,
    holds,
    knee,
    logs,
    paging,
    processors,
    queues,
    reads,
    responses,
    stalls,
    threads,
)
from nucmon_plugins.adabas_advice.fitting import fitted
from nucmon_plugins.adabas_advice.load import Load

# Where the cost is unknown, as it is in a listing, findings keep this order.
_SUBJECTS = (
    stalls,
    failures,
    paging,
    knee,
    dedicated,
    cache,
    flushes,
    reads,
    threads,
    processors,
    logs,
    holds,
    queues,
    responses,
    backlog,
)


@finds(
    *("stall", "nucleus-down", "facility-lost", "paging", "knee", "structure-full"),
    *("few-directory-entries", "flush-wait", "flush-lags", "disk-reads", "cold-pool"),
    *("few-threads", "many-threads", "nucleus-saturated", "processors-saturated"),
    *("processor-wait", "overhead", "log-channel", "log-buffers", "log-limit"),
    *("hold-contention", "refusals", "nearly-full", "overload", "old-peak", "slow-responses"),
    *("formats-overwritten", "space-throwbacks", "other-work", "uneven-backlog"),
)
def advise(case: Case) -> Iterator[Advice]:
    load = Load(case)
    for subject in _SUBJECTS:
        yield from (fitted(load, advice) for advice in subject.judge(load))
