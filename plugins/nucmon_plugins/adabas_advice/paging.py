"""Paging: pools that do not fit in the machine's storage."""

from collections.abc import Iterator

from nucmon.adabas.adarun import M
from nucmon.diagnosis.rule import Advice
from nucmon.formats.text import format_number, format_size
from nucmon.source import Level
from nucmon_plugins.adabas_advice.load import Load
from nucmon_plugins.adabas_advice.sizing import Values, round_down
from nucmon_plugins.adabas_advice.storage import asked_bytes, spare_bytes, storage_bytes

# Of the nuclei's time. IBM found that more memory hardly helps below the one, and does above the
# other.
_HARMFUL_PCT, _GRAVE_PCT = 10, 25


def judge(load: Load) -> Iterator[Advice]:
    if not load.figure("pages_per_s"):
        return
    parts = asked_bytes(load)
    values = _fitting(load)
    standing_pct = load.figure("wait_page_pct")
    level: Level = "warning" if standing_pct >= _HARMFUL_PCT else "info"
    yield Advice(
        "paging",
        "error" if standing_pct >= _GRAVE_PCT else level,
        max(parts, key=parts.__getitem__),
        "The system is paging",
        f"It pages in {format_number(load.figure('pages_per_s'))} pages a second, and the nuclei "
        "stand still for "
        f"{load.pct('wait_page_pct')} of their time. The pools and caches ask for "
        f"{format_size(sum(parts.values()))} of {format_size(storage_bytes(load))} of storage.",
        "A page fault stops the whole nucleus, while a disk read stops one thread. So a pool that "
        "does not fit is worse than a smaller one.",
        values,
        load.case.command_time_s * standing_pct / 100,
    )


def _fitting(load: Load) -> Values:
    """The largest parts made smaller, until all fit."""
    excess_bytes = -(spare_bytes(load) or 0)
    values: Values = {}
    for name, taken_bytes in sorted(asked_bytes(load).items(), key=lambda part: -part[1]):
        if excess_bytes > 0 and load.setting(name) > M:
            kept = max(1 - excess_bytes / taken_bytes, 1 / 16)
            values[name] = max(round_down(load.setting(name) * kept), M)
            excess_bytes -= taken_bytes * (1 - kept) + 1
    return values
