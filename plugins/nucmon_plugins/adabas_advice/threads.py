"""NT: too few threads, or too many."""

from collections.abc import Iterator

from nucmon.diagnosis.rule import Advice
from nucmon.metrics.figures import percent
from nucmon_plugins.adabas_advice.load import Load
from nucmon_plugins.adabas_advice.reads import at_read_limit
from nucmon_plugins.adabas_advice.sizing import lacking, raised

_LAST_THREAD_PCT = 1  # of the commands: a rule of thumb, which no manual at hand confirms
_SURPLUS_THREADS = 32
_FEWEST_THREADS = 16
_WAITS = {"read": ", mostly waiting for disk reads", "log": ", mostly waiting for the log"}
_TITLE = "There are too few threads"
_CAUSE = (
    "A command keeps its thread while it waits for I/O, and when all are taken the rest queue, "
    "though the processor is free."
)


def judge(load: Load) -> Iterator[Advice]:
    yield from _queueing(load) if load.timed else _in_listing(load)
    yield from _surplus(load)


def _queueing(load: Load) -> Iterator[Advice]:
    if not load.strained or load.stalled or not load.threads_short:
        return
    if load.processor_bound or at_read_limit(load):
        return
    queued = max(row.get("queued") or 0 for row in load.interval.rows("nuclei"))
    on_average = load.wait_s("queued") / load.seconds / load.nuclei
    values = raised(load, {"NT": load.setting("NT") + max(queued, on_average, load.setting("NT"))})
    yield Advice(
        "few-threads",
        "warning" if values else "info",
        "NT",
        _TITLE,
        f"The threads are {load.threads_in_use_pct:.0f}% in use{_WAITS.get(load.longest, '')}, and "
        f"on average {on_average:,.0f} commands are queued at a nucleus. The busiest "
        f"nucleus uses {load.pct('nucleus_busy_pct')} of a processor.",
        _CAUSE if values else f"{_CAUSE} NT is at its limit, so only another nucleus adds threads.",
        values,
        load.wait_s("queued"),
    )


def _in_listing(load: Load) -> Iterator[Advice]:
    """A command takes the first free thread, so the last works only when all others are taken."""
    counts, threads = _commands_by_thread(load), load.setting("NT")
    last_pct = percent(counts.get(threads), sum(counts.values())) or 0
    if last_pct > _LAST_THREAD_PCT:
        evidence = (
            f"Thread {threads}, the last, ran {counts[threads]:,} commands, {last_pct:.1f}% of "
            f"all, and the first {counts[min(counts)]:,}. As a rule of thumb, over "
            f"{_LAST_THREAD_PCT}% on the last means that commands often find all threads taken."
        )
    elif load.peak_pct("NT") >= 100:
        evidence = f"The threads in use peaked at {threads} of {threads}."
    else:
        return
    values = raised(load, {"NT": 2 * threads})
    yield Advice(
        "few-threads", "warning", "NT", _TITLE, evidence, _CAUSE + lacking(load, "NT"), values
    )


def _surplus(load: Load) -> Iterator[Advice]:
    marks = [row.get("high") or 0 for row in load.pools("NT") if row.get("unit") == "count"]
    used = [thread for thread, commands in _commands_by_thread(load).items() if commands]
    threads, peak = load.setting("NT"), max(marks or used, default=0)
    if peak and threads >= max(4 * peak, peak + _SURPLUS_THREADS):
        yield Advice(
            "many-threads",
            "info",
            "NT",
            "There are far more threads than needed",
            f"No more than {peak} of {threads} threads have been in use at once.",
            "Threads beyond the peak gain nothing. In real Adabas each calls for room in LBP and "
            "LWP, and IBM found that idle ones cost up to 5% of the processor time on the AS/400.",
            {"NT": max(2 * peak, _FEWEST_THREADS)},
        )


def _commands_by_thread(load: Load) -> dict[int, int]:
    """Of a listing. A run's table covers only its last sample."""
    rows = () if load.timed else load.interval.rows("threads")
    return {row["thread"]: row.get("commands") or 0 for row in rows}
