"""Queues, pools, WORK and containers that are full or nearly full."""

from collections.abc import Iterator

from nucmon.adabas.linux import areas
from nucmon.adabas.linux.areas import Area
from nucmon.diagnosis.rule import Advice
from nucmon.formats.text import format_amount
from nucmon.metrics.figures import percent
from nucmon.metrics.schema import Row
from nucmon_plugins.linux_advice.nucleus import Mark, Nucleus

_NEARLY_FULL_PCT = 85
_CONTAINER_FULL_PCT = 90
_ADD_SPACE = "updates get response 77, unless it can expand. Add a container to it, or enlarge one"
_WHEN_FULL = {
    areas.USERS: "new users get response 72",
    areas.CLIENTS: "new clients are refused",
    areas.COMMAND_QUEUE: "new commands have no place. Find what keeps the present ones waiting",
    areas.HOLD_QUEUE: "new holds may fail. Find the users who hold the most records",
    areas.USER_HOLDS: "a user who wants another record gets response 47",
    areas.WORK_POOL: "commands wait for room, or are thrown back",
    areas.ATTACHED_BUFFERS: "commands find no room for their buffers",
    areas.EXTENDED_BUFFERS: "commands find no room for large buffers",
    areas.PROTECTION: (
        "the oldest open transaction is backed out with response 9, subcode 3. End long "
        "transactions sooner, or make WORK larger"
    ),
    areas.ASSO: _ADD_SPACE,
    areas.DATA: _ADD_SPACE,
    areas.PLOG: "the nucleus needs a new log. See that its disk has room",
}
_CONTAINERS = (areas.ASSO, areas.DATA, areas.PLOG)


def judge(nucleus: Nucleus) -> Iterator[Advice]:
    for area, consequence in _WHEN_FULL.items():
        row = nucleus.now.pool(area) or _space(nucleus, area)
        limit_pct = _CONTAINER_FULL_PCT if area in _CONTAINERS else _NEARLY_FULL_PCT
        used_pct, high_pct = (percent(row.get(c), row.get("size")) or 0 for c in ("used", "high"))
        cause = f"Once it is full, {consequence}.{nucleus.lacking(area)}"
        if used_pct >= limit_pct:
            full = used_pct >= 100 and area not in _CONTAINERS
            yield Advice(
                "nearly-full",
                "error" if full else "warning",
                area.name,
                f"The {area.title} is {'full' if full else 'nearly full'}",
                f"It is {used_pct:.0f}% in use: {_amounts(row, 'used')}.",
                cause,
                nucleus.raised(area),
            )
        elif high_pct >= limit_pct:
            evidence = f"It peaked at {high_pct:.0f}% of its size: {_amounts(row, 'high')}."
            yield _peak(nucleus, area, evidence + nucleus.age_of_mark(area), cause)


def _peak(nucleus: Nucleus, area: Area, evidence: str, cause: str) -> Advice:
    """A mark with no date may be of this measurement, and an overflow loses work, so it warns."""
    if nucleus.mark(area) is Mark.OLD:
        title = f"The {area.title} was nearly full earlier"
        return Advice("nearly-full", "info", area.name, title, evidence, cause)
    title = f"The {area.title} has been nearly full"
    return Advice("nearly-full", "warning", area.name, title, evidence, cause, nucleus.raised(area))


def _space(nucleus: Nucleus, area: Area) -> Row:
    """All the files of ASSO or DATA as one pool, if the free space of each is known."""
    files = [
        row for row in nucleus.interval.rows("containers") if row.get("container") == area.name
    ]
    if any(row.get(column) is None for row in files for column in ("size_bytes", "free_bytes")):
        return {}
    size_bytes = sum(row["size_bytes"] for row in files)
    free_bytes = sum(row["free_bytes"] for row in files)
    return {"unit": "bytes", "size": size_bytes, "used": size_bytes - free_bytes}


def _amounts(row: Row, column: str) -> str:
    return " of ".join(format_amount(row[c], row.get("unit") or "") for c in (column, "size"))
