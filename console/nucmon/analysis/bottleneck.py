"""What holds commands up most in an interval, in one sentence."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from nucmon.metrics.figures import TIME_SHARES, Figures, cpu_time_us, figures, percent
from nucmon.metrics.interval import Interval
from nucmon.metrics.schema import Row
from nucmon.source import Level
from nucmon.text import format_number, format_percent

_SATURATED_PCT = 85
_THREADS_SHORT_PCT = 70
_STALLED_PCT = 25  # of the time that commands spend in threads
_BUSY_COMMANDS = 0.8  # with fewer in progress on average, the engine waits for its users
_WAITING_USERS_SHARE = 0.2
_CONTENDED_PCT = 50
_STRIKING_OVERHEAD_PCT = 50
_LIGHT_LOAD_PCT = 25  # of one processor for a nucleus, and of all for the engine
_IN_THREAD = ("cpu_work_us", "wait_read_us", "wait_log_us", "wait_full_us", "wait_flush_us")
_FULL_QUEUES = {"NC": "command queue", "NU": "user queue", "NH": "hold queue"}
_WAITS = {"wait_read_us": "disk reads", "wait_log_us": "the log"}


@dataclass(frozen=True, slots=True)
class Bottleneck:
    """`cause` is none, unknown, full, flush, queue, hold, cpu, threads, read or log."""

    cause: str
    level: Level
    sentence: str
    settings: tuple[str, ...] = ()  # the ones to try, the likeliest first


def bottleneck(interval: Interval) -> Bottleneck:
    """The cause, not the symptom: a stalled thread makes others queue and keeps records held."""
    now = figures(interval)
    if now["etr"] is None:
        return Bottleneck("unknown", "info", "No throughput has been measured yet.")
    found = _stall(interval, now) or _refusals(interval)
    if found:
        return found
    if not now["etr"]:
        return Bottleneck("none", "info", "No bottleneck: no command ended in this interval.")
    active = now["active_commands"]
    if active is None or now["on_cpu_pct"] is None:
        return Bottleneck("unknown", "info", "This source does not say where commands wait.")
    return _spare_capacity(now) if _keeps_up(interval, now, active) else _under_load(interval, now)


def harmless_overhead(now: Mapping[str, float | None]) -> str | None:
    """What to tell someone who would take a lightly loaded engine's overhead for a fault."""
    overhead_pct, cpu_pct, nucleus_pct = (
        now[name] for name in ("overhead_pct", "cpu_busy_pct", "nucleus_busy_pct")
    )
    if overhead_pct is None or cpu_pct is None or nucleus_pct is None:
        return None
    if overhead_pct < _STRIKING_OVERHEAD_PCT or max(cpu_pct, nucleus_pct) > _LIGHT_LOAD_PCT:
        return None
    used = format_percent(cpu_pct)
    return f"Overhead is a share of the {used} CPU in use: harmless at this load."


def _keeps_up(interval: Interval, now: Figures, active: float) -> bool:
    """Some wait is always the longest. It limits nothing while the users set the pace."""
    if (now["nucleus_busy_pct"] or 0) >= _SATURATED_PCT:
        return False
    few_wait = active < _WAITING_USERS_SHARE * (interval.system.get("users") or 0)
    contended = (now["wait_hold_pct"] or 0) + (now["wait_queued_pct"] or 0) >= _CONTENDED_PCT
    disk_saturated = (now["disk_busy_pct"] or 0) >= _SATURATED_PCT
    return active < _BUSY_COMMANDS or (few_wait and not contended and not disk_saturated)


def _stall(interval: Interval, now: Figures) -> Bottleneck | None:
    """Waits are counted when they end, so a long stall shows only in the threads' states."""
    system = interval.system
    letters = Counter("".join(row.get("thread_states") or "" for row in interval.rows("nuclei")))
    if system.get("structure_full") or (not now["etr"] and letters["S"]):
        rate = format_number(now["structure_full_per_s"])
        return Bottleneck(
            "full",
            "error",
            f"The cache structure is full: writers stall {rate} times a second until a flush "
            "frees room. Raise CLUCACHESIZE, or lower LFIOP to flush sooner.",
            ("CLUCACHESIZE", "LFIOP"),
        )
    flush_pct = percent(system.get("wait_flush_us"), _thread_time_us(system)) or 0
    waiting = (system.get("wait_flush_us") or 0) / (interval.seconds * 1e6)
    if (flush_pct >= _STALLED_PCT and waiting >= 0.1) or (not now["etr"] and letters["F"]):
        return Bottleneck(
            "flush",
            "warning",
            f"Buffer flushes hold commands up, for {flush_pct:.0f}% of the threads' time. "
            "Set LFIOP above 0, or raise LP or LBP if WORK or the pool is full.",
            ("LFIOP", "LP", "LBP"),
        )
    return None


def _refusals(interval: Interval) -> Bottleneck | None:
    rows = [r for r in interval.rows("responses") if r.get("parameter") in _FULL_QUEUES]
    worst = max(rows, key=lambda row: row.get("commands") or 0, default=None)
    if not worst or not worst.get("commands"):
        return None
    name, rate = worst["parameter"], format_number(interval.rate(worst["commands"]))
    sentence = (
        f"The {_FULL_QUEUES[name]} is full: {rate} commands a second get response "
        f"{worst['code']}. Raise {name}."
    )
    return Bottleneck("queue", "error", sentence, (name,))


def _spare_capacity(now: Figures) -> Bottleneck:
    busy_pct = now["nucleus_busy_pct"]
    detail = "" if busy_pct is None else f", and the busiest nucleus is {busy_pct:.0f}% busy"
    return Bottleneck("none", "info", f"No bottleneck: the engine keeps up with its users{detail}.")


def _under_load(interval: Interval, now: Figures) -> Bottleneck:
    system, elapsed_us = interval.system, interval.seconds * 1e6
    shares = {counter: now[name] or 0 for name, counter in TIME_SHARES.items()}
    longest = max(("wait_read_us", "wait_log_us", "cpu_work_us"), key=shares.__getitem__)
    if max(shares, key=shares.__getitem__) == "wait_hold_us":
        return _held(interval, shares["wait_hold_us"], _WAITS.get(longest))
    nuclei = interval.rows("nuclei")
    busiest = max(nuclei, key=lambda row: cpu_time_us(row) or 0, default=None)
    if busiest and (now["nucleus_busy_pct"] or 0) >= _SATURATED_PCT:
        sentence = (
            f"Nucleus {busiest['nucleus']} is saturated: it uses {now['nucleus_busy_pct']:.0f}% "
            "of a processor. Add a nucleus if a processor is free, or lighten the load."
        )
        return Bottleneck("cpu", "warning", sentence, ("nuclei",))
    if (now["cpu_busy_pct"] or 0) >= _SATURATED_PCT:
        sentence = f"The processors are saturated, at {now['cpu_busy_pct']:.0f}%. Lighten the load."
        return Bottleneck("cpu", "warning", sentence)
    in_use_pct = max(
        (percent(_thread_time_us(r), elapsed_us * (r.get("threads") or 0)) or 0 for r in nuclei),
        default=0,
    )
    if in_use_pct >= _THREADS_SHORT_PCT and shares["wait_queued_us"] >= shares[longest]:
        waiting = _WAITS.get(longest)
        sentence = (
            f"Threads are short: they are {min(in_use_pct, 100):.0f}% in use"
            f"{f', mostly waiting for {waiting}' if waiting else ''}, and commands queue for "
            f"{shares['wait_queued_us']:.0f}% of their time. Raise NT"
        )
        if longest == "wait_read_us":
            return Bottleneck("threads", "warning", f"{sentence} or LBP.", ("LBP", "NT"))
        return Bottleneck("threads", "warning", f"{sentence}.", ("NT",))
    share_pct = percent(system.get(longest), _thread_time_us(system)) or 0
    if longest == "wait_read_us":
        return _reading(interval, share_pct, now["buffer_efficiency"])
    if longest == "wait_log_us":
        sentence = (
            f"Commits wait for WORK and PLOG for {share_pct:.0f}% of the threads' time. "
            "If NWORK1BUFFERS or NPLOGBUFFERS is small, raise it; else the disk sets the pace."
        )
        return Bottleneck("log", "warning", sentence, ("NWORK1BUFFERS", "NPLOGBUFFERS"))
    return _spare_capacity(now)


def _reading(interval: Interval, share_pct: float, efficiency: float | None) -> Bottleneck:
    sentence = (
        f"Disk reads take {share_pct:.0f}% of the threads' time, at a buffer efficiency of "
        f"{format_number(efficiency)}."
    )
    pools = (row for row in interval.rows("pools") if row.get("name") == "LBP")
    fills = [pct for row in pools if (pct := percent(row.get("used"), row.get("size"))) is not None]
    if fills and max(fills) < _SATURATED_PCT:
        sentence += " The buffer pools still have room, so a larger LBP would not help."
        return Bottleneck("read", "warning", sentence)
    return Bottleneck("read", "warning", f"{sentence} Raise LBP.", ("LBP",))


def _held(interval: Interval, share_pct: float, holders_wait: str | None) -> Bottleneck:
    sentence = f"Commands spend {share_pct:.0f}% of their time waiting for records that others hold"
    hottest = max(interval.rows("holds"), key=lambda row: row.get("waiting") or 0, default={})
    if hottest.get("waiting"):
        sentence += (
            f"; ISN {hottest.get('isn')} of {hottest.get('file')} has {hottest['waiting']} waiting"
        )
    if holders_wait:
        sentence += f". Holders wait mostly for {holders_wait}"
    return Bottleneck("hold", "warning", f"{sentence}.")


def _thread_time_us(row: Row) -> int:
    return sum(row.get(counter) or 0 for counter in _IN_THREAD)
