"""What holds the host's programs up, judged from the kernel's own pressure figures."""

from collections.abc import Iterator

from nucmon.diagnosis.rule import Advice, Case, Culprit, finds
from nucmon.formats.text import format_percent, format_size
from nucmon.metrics.schema import Row

_STALLED_PCT = {"cpu": 25, "memory": 5, "io": 25}
_USE = {"cpu": ["cpu_us"], "memory": ["resident_bytes"], "io": ["read_bytes", "write_bytes"]}
_STOLEN_PCT = 10
_SHORTEST_S = 0.9  # the kernel counts in hundredths of a second


@finds("cpu-stall", "io-stall", "memory-stall", "steal")
def advise(case: Case) -> Iterator[Advice]:
    now, seconds = case.figures, case.interval.seconds
    if seconds < _SHORTEST_S:
        return
    shortages = {
        "cpu": (
            "Programs queue for the processors",
            f"CPU was {format_percent(now['cpu_busy_pct'])}",
            "More is ready to run than there are processors. Lower the priority of what can wait.",
        ),
        "memory": (
            "Memory is short",
            f"{format_size(now['available_bytes'])} was left",
            "The kernel takes pages from programs that still need them. End one, or add memory.",
        ),
        "io": (
            "Programs wait for the disks",
            f"the busiest disk was {format_percent(now['disk_busy_pct'])} busy",
            "More is read and written than the disks can take at once.",
        ),
    }
    for resource, (title, detail, cause) in shortages.items():
        stalled_pct = now[f"stall_{resource}_pct"] or 0
        if stalled_pct >= _STALLED_PCT[resource]:
            evidence = (
                f"Some task waited for {min(stalled_pct, 100):.0f}% of the time, and {detail}."
            )
            cost_s = seconds * stalled_pct / 100
            yield Advice(
                f"{resource}-stall",
                "warning",
                resource,
                title,
                evidence,
                cause,
                {},
                cost_s,
                culprit=_heaviest(case, resource),
            )
    if (stolen_pct := now["steal_pct"] or 0) >= _STOLEN_PCT:
        yield Advice(
            "steal",
            "warning",
            "cpu",
            "The hypervisor takes processor time away",
            f"{stolen_pct:.0f}% of the processors' time went to other guests.",
            "The physical machine is overcommitted, or this guest has used up its allowance.",
            cost_s=seconds * stolen_pct / 100,
        )


def _heaviest(case: Case, resource: str) -> Culprit | None:
    """The process that uses most of a resource."""

    def use(row: Row) -> int:
        return sum(row.get(column) or 0 for column in _USE[resource])

    top = max((r for r in case.interval.rows("processes") if r.get("pid")), key=use, default=None)
    if top is None or not use(top):
        return None
    per_s = use(top) / case.interval.seconds
    how = {
        "cpu": f"uses the most processor time, {format_percent(per_s / 1e4)} of one",
        "memory": f"has the most memory, {format_size(use(top))}",
        "io": f"reads and writes the most, {format_size(per_s)} a second",
    }
    name = f"{top['name']} (PID {top['pid']})"
    return Culprit(name, top["pid"], f"{name} {how[resource]}.")
