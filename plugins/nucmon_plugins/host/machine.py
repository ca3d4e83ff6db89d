"""Reads the machine as a whole: processors, disks, memory, paging and pressure."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import psutil

from nucmon.metrics.schema import Row
from nucmon.source.watching import Totals

_BLOCK_DEVICES = Path("/sys/block")
_FAULTS = re.compile(r"\npg(maj)?fault (\d+)")
_STALLED = re.compile(r"^some .*total=(\d+)")
_OVERHEAD = {"cpu_interrupt_us": "irq", "cpu_softirq_us": "softirq", "cpu_steal_us": "steal"}
_TRANSFERS = ("reads", "writes", "read_bytes", "write_bytes")


class MachineReader:
    def __init__(self) -> None:
        self._totals = Totals()
        self._busy_us: dict[str, int] = {}
        self._busiest_us = 0

    def processors(self) -> list[Row]:
        rows: list[Row] = []
        for number, times in enumerate(psutil.cpu_times(percpu=True), 1):
            spent = {name: round(seconds * 1e6) for name, seconds in times._asdict().items()}
            overhead = {column: spent.get(name) for column, name in _OVERHEAD.items()}
            user_us, cfint_us = spent["user"] + spent.get("nice", 0), _sum(overhead.values())
            busy_us = user_us + spent["system"] + (cfint_us or 0)
            readings = {
                **overhead,
                "user_us": user_us,
                "kernel_us": spent["system"],
                "cpu_work_us": user_us + spent["system"],
                "cfint_us": cfint_us,
                "busy_us": busy_us,
                "iowait_us": spent.get("iowait"),
                "capacity_us": busy_us + spent["idle"] + spent.get("iowait", 0),
            }
            rows.append({"processor": number, **self._totals.add(number, readings)})
        return rows

    def disks(self) -> list[Row]:
        """Returns whole devices only, because a disk's counters include its partitions."""
        rows: list[Row] = []
        for name, disk in sorted(psutil.disk_io_counters(perdisk=True).items()):
            if disk.read_count + disk.write_count == 0 or not _listed(name):
                continue
            busy_ms = getattr(disk, "busy_time", None)
            readings = {
                "reads": disk.read_count,
                "writes": disk.write_count,
                "read_bytes": disk.read_bytes,
                "write_bytes": disk.write_bytes,
                "read_us": disk.read_time * 1000,
                "write_us": disk.write_time * 1000,
                "busy_us": None if busy_ms is None else busy_ms * 1000,
            }
            rows.append({"volume": name, **self._totals.add(("disk", name), readings)})
        return rows

    def system(self, processors: Sequence[Row], disks: Sequence[Row]) -> Row:
        memory, swap, stats = psutil.virtual_memory(), psutil.swap_memory(), psutil.cpu_stats()
        faults = {major: int(count) for major, count in _FAULTS.findall(_text("/proc/vmstat"))}
        readings = {
            "switches": stats.ctx_switches,
            "interrupts": stats.interrupts,
            "faults": faults.get(""),
            "major_faults": faults.get("maj"),
            "swap_in_bytes": swap.sin,
            "swap_out_bytes": swap.sout,
            **{f"stall_{what}_us": _stalled_us(what) for what in ("cpu", "memory", "io")},
        }
        times = (column for column in processors[0] if column != "processor")
        return {
            **{column: _sum(row[column] for row in processors) for column in times},
            **self._all_disks(disks),
            **self._totals.add("system", readings),
            "processors": len(processors),
            "load_hundredths": round(psutil.getloadavg()[0] * 100),
            "memory_bytes": memory.total,
            "used_bytes": memory.total - memory.available,
            "available_bytes": memory.available,
            "cached_bytes": getattr(memory, "cached", None),
            "swap_used_bytes": swap.used,
        }

    def _all_disks(self, disks: Sequence[Row]) -> Row:
        """RAID and volume managers pass their requests on, so only real devices are summed."""
        real = [row for row in disks if _listed(f"{row['volume']}/device")]
        if not real:
            return {}
        busy_us = {row["volume"]: row["busy_us"] for row in real if row["busy_us"] is not None}
        grown = (now - self._busy_us.get(name, now) for name, now in busy_us.items())
        self._busiest_us += max(grown, default=0)
        self._busy_us = busy_us
        sums = {column: _sum(row[column] for row in real) for column in _TRANSFERS}
        return {
            **self._totals.add("disks", sums),
            "busiest_disk_us": self._busiest_us if busy_us else None,
        }


def _listed(name: str) -> bool:
    """Says whether Linux lists the device. On other systems, every device counts as real."""
    return (_BLOCK_DEVICES / name).exists() or not _BLOCK_DEVICES.exists()


def _stalled_us(resource: str) -> int | None:
    match = _STALLED.match(_text(f"/proc/pressure/{resource}"))
    return int(match[1]) if match else None


def _text(path: str) -> str:
    """Reads a file of /proc that psutil does not cover. It is empty if the kernel lacks it."""
    try:
        return Path(path).read_bytes().decode()
    except OSError:
        return ""


def _sum(amounts: Iterable[int | None]) -> int | None:
    known = [amount for amount in amounts if amount is not None]
    return sum(known) if known else None
