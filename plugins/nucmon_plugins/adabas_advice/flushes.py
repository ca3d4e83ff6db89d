"""The buffer flush: commands that wait for it, and updates that outrun it."""

from collections.abc import Iterator

from nucmon.adabas.nucleus.derived import most_fmxio
from nucmon.diagnosis.rule import Advice
from nucmon.formats.text import format_number
from nucmon_plugins.adabas_advice.load import Load
from nucmon_plugins.adabas_advice.sizing import Values, cache_for_flushes, larger_pool, raised

_WAIT_PCT = 5  # of the threads' time
_FEWEST_WAITING = 0.1  # commands, on average
_FLAT_OUT_PCT = 90
_AMPLE_LP = 4000
_NEARLY_FULL_PCT = 75


def judge(load: Load) -> Iterator[Advice]:
    waiting = load.wait_s("flush") / load.seconds
    if load.stuck_in("F") or (load.thread_pct("flush") >= _WAIT_PCT and waiting >= _FEWEST_WAITING):
        yield _waiting(load)
    elif _lags(load):
        yield Advice(
            "flush-lags",
            "warning" if faster_flush(load) else "info",
            "FMXIO",
            "The buffer flush barely keeps up",
            f"A flush ran {load.pct('flush_busy_pct')} of the time, and wrote "
            f"{format_number(load.figure('writes_per_s'))} blocks a second while "
            f"{format_number(load.figure('blocks_changed_per_s'))} were changed. Changed blocks "
            f"take {load.pct('cache_fill_pct')} of their room.",
            "Once they take it all, writers wait. More parallel writes shorten a flush.",
            faster_flush(load),
        )


def flush_is_flat_out(load: Load) -> bool:
    return load.figure("flush_busy_pct") >= _FLAT_OUT_PCT


def faster_flush(load: Load) -> Values:
    values = raised(load, {"FMXIO": most_fmxio(load.case.settings)})
    return {**values, "machine.zhpf": "on"} if load.has("machine.zhpf", "off") else values


def _lags(load: Load) -> bool:
    nearly_full = load.figure("cache_fill_pct") >= _NEARLY_FULL_PCT
    restless = load.figure("flush_busy_pct") >= _FLAT_OUT_PCT
    return restless and nearly_full and not load.count("structure_full")


def _waiting(load: Load) -> Advice:
    reasons = {
        row["reason"]: row.get("flushes") or 0 for row in load.interval.rows("flush_reasons")
    }
    if load.has("LFIOP", 0):
        name, values = "LFIOP", raised(load, {"LFIOP": load.setting("LBP") / 4})
        values |= cache_for_flushes(load.supposing(values))
        cause = "With LFIOP=0 a flush is synchronous, and no update runs until it has ended."
    elif reasons.get("WORK", 0) * 2 > sum(reasons.values()) or load.peak_pct("LP") >= 95:
        name, values = "LP", raised(load, {"LP": max(4 * load.setting("LP"), _AMPLE_LP)})
        cause = "WORK part 1 fills before a flush has freed it, and then every ET waits."
    else:
        name, values = "LBP", larger_pool(load, 4 * load.setting("LBP"))
        cause = (
            "Changed blocks fill their share of the buffer pool before a flush has written them."
        )
    return Advice(
        "flush-wait",
        "warning",
        name,
        "Commands wait for buffer flushes",
        f"On average {format_number(load.wait_s('flush') / load.seconds)} commands waited "
        f"for a flush. Flushes ran {load.pct('flush_busy_pct')} of the time, at "
        f"{format_number(load.figure('flushes_per_s'))} a second.",
        cause,
        values | (faster_flush(load) if flush_is_flat_out(load) else {}),
        load.cost_s("flush"),
    )
