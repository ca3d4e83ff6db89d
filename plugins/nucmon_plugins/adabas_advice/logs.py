"""WORK and PLOG: commits that wait for their writes."""

from collections.abc import Iterator

from nucmon.diagnosis.rule import Advice
from nucmon.formats.text import format_latency, format_number, format_size
from nucmon.metrics.figures import ratio
from nucmon_plugins.adabas_advice.load import SATURATED_PCT, Load
from nucmon_plugins.adabas_advice.sizing import Values, block_bytes, raised

_BUFFERS = {"WORK": "NWORK1BUFFERS", "PLOG": "NPLOGBUFFERS"}
_IN_LISTINGS = {"work1": "NWORK1BUFFERS", "plog": "NPLOGBUFFERS"}
_ENOUGH_BUFFERS = 32
_FULL_WRITE_SHARE = 0.75  # of the buffers, on average
_BUSY_WRITES_PER_S = 500  # one at a time, at about a millisecond each
_SINGLE_BLOCKS = 1.2


def judge(load: Load) -> Iterator[Advice]:
    if not load.timed:
        yield from _in_listing(load)
    elif load.figure("log_channel_busy_pct") >= SATURATED_PCT and load.longest == "log":
        yield _channels_full(load)
    elif load.strained and not load.stalled and load.longest == "log":
        values = _more_buffers(load) if any(_fills_buffers(load, log) for log in _BUFFERS) else {}
        if values or not (load.processor_bound or load.held_up or load.threads_short):
            yield _waiting(load, values)


def _channels_full(load: Load) -> Advice:
    name = "machine.log_channels"
    return Advice(
        "log-channel",
        "warning",
        name,
        "The log's channel is the limit",
        f"The logs take {format_number(load.figure('log_mb_per_s'))} MB a second, which keeps "
        f"their channels {load.pct('log_channel_busy_pct')} busy ({name}={load.setting(name)}).",
        "An ET waits for its write, and the write waits for a channel. More buffers or nuclei "
        "will not help: it takes more channels, or a faster disk controller.",
        raised(load, {name: 2 * load.setting(name)}),
        load.cost_s("log"),
    )


def _waiting(load: Load, values: Values) -> Advice:
    writes = _total(load, "WORK", "writes")
    cause = "An ET waits for its write, and a nucleus has one write in flight on each log. "
    return Advice(
        "log-buffers" if values else "log-limit",
        "warning" if values else "info",
        _BUFFERS["WORK"],
        "The logs have too few buffers" if values else "Log writes set the pace",
        f"WORK takes {format_number(load.interval.rate(writes))} writes a second, each of "
        f"{format_size(ratio(_total(load, 'WORK', 'write_bytes'), writes))} and "
        f"{format_latency(ratio(_total(load, 'WORK', 'write_us'), writes))}.",
        cause + "The writes fill their buffers, so waiting ETs cannot all share one."
        if values
        else cause + "The buffers have room, so only a faster log disk would shorten the wait.",
        values,
        load.cost_s("log"),
    )


def _fills_buffers(load: Load, log: str) -> bool:
    room_bytes = load.setting(_BUFFERS[log]) * block_bytes(load)[2]
    mean_bytes = ratio(_total(load, log, "write_bytes"), _total(load, log, "writes")) or 0
    return mean_bytes >= _FULL_WRITE_SHARE * room_bytes > 0


def _more_buffers(load: Load) -> Values:
    """For both logs, as an ET waits for the slower."""
    names = [name for log, name in _BUFFERS.items() if _total(load, log, "writes")]
    return raised(load, {name: max(2 * load.setting(name), _ENOUGH_BUFFERS) for name in names})


def _total(load: Load, log: str, column: str) -> int:
    disks = load.interval.rows("disks")
    return sum(row.get(column) or 0 for row in disks if row.get("container") == log)


def _in_listing(load: Load) -> Iterator[Advice]:
    for log, name in _IN_LISTINGS.items():
        ios = load.count(f"{log}_ios")
        rate, blocks = ios / load.seconds, ratio(load.count(f"{log}_blocks"), ios) or 0
        if rate >= _BUSY_WRITES_PER_S and 0 < blocks < _SINGLE_BLOCKS and load.setting(name) <= 1:
            yield Advice(
                "log-buffers",
                "warning",
                name,
                f"{log.upper()} is written a block at a time",
                f"It took {format_number(rate)} writes a second, of {blocks:.2f} blocks each.",
                "An ET waits for its write, and one is in flight at a time. With more buffers, "
                "waiting ETs can probably share one.",
                raised(load, {name: _ENOUGH_BUFFERS}),
            )
