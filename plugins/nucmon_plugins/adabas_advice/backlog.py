"""workload.rate: transactions arrive faster than the engine starts them."""

from collections.abc import Iterator

from nucmon.diagnosis.rule import Advice
from nucmon_plugins.adabas_advice.load import Load

_LONG_WAIT_S = 0.25  # a backlog of this many seconds' arrivals is no chance burst


def judge(load: Load) -> Iterator[Advice]:
    offered, waiting = load.figure("offered_per_s"), load.figure("backlog_transactions")
    if not offered or load.standing or waiting < max(offered * _LONG_WAIT_S, 10):
        return
    dropped = load.figure("dropped_per_s")
    yield Advice(
        "overload",
        "warning",
        "workload.rate",
        "Arrivals outrun the engine",
        f"{offered:,.0f} transactions arrive a second, and {waiting:,.0f} wait for a free user."
        + (f" The backlog is full, and {dropped:,.0f} a second are dropped." if dropped else ""),
        "The backlog grows for as long as the rate is above what the engine can do. Remove what "
        "limits the engine, raise workload.users if nothing does, or lower workload.rate.",
    )
