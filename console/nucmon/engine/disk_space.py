"""Refuses settings whose files would not fit on the database's disk, before any is written."""

from contextlib import suppress
from pathlib import Path

from nucmon import _engine
from nucmon.adabas.devices import BLOCK_BYTES
from nucmon.adabas.nucleus.in_force import Settings
from nucmon.engine.config import protection_logs
from nucmon.errors import InputError
from nucmon.formats.text import format_size

_WAREHOUSE_BYTES = 1_300_000


def refuse_beyond_disk(
    settings: Settings, folder: Path, *, before: Settings | None = None, loading: bool = False
) -> None:
    """Raise InputError, naming the largest part, unless the full logs fit above the disk's floor.

    With `loading`, so must the warehouses. A change from `before` that needs no more is accepted.
    """
    parts = _growth(settings, folder)
    if loading:
        parts["workload.warehouses"] = settings.values["workload.warehouses"] * _WAREHOUSE_BYTES
    needed_bytes = sum(parts.values())
    if needed_bytes <= (sum(_growth(before, folder).values()) if before else 0):
        return
    if (space := _engine.disk_space(str(folder))) is None:
        return
    free_bytes, floor_bytes = space
    if needed_bytes + floor_bytes > free_bytes:
        largest = max(parts, key=parts.__getitem__)
        raise InputError(
            f"these settings need {format_size(needed_bytes)} more of disk, but the disk of "
            f"{folder} has {format_size(free_bytes)} free, and nucmon leaves "
            f"{format_size(floor_bytes)} for other programs; free some space, or lower {largest}, "
            f"which takes {format_size(parts[largest])} with nuclei={len(settings.nuclei)}"
        )


def _growth(settings: Settings, folder: Path) -> dict[str, int]:
    """The bytes that each setting adds to the folder, over all nuclei, until its logs are full."""
    block_bytes = BLOCK_BYTES[settings.values["DEVICE"]].log_bytes
    parts = dict.fromkeys(("LP", "PLOGSIZE", "DUALPLS"), 0)

    def add(name: str, blocks: int, *files: str) -> None:
        parts[name] += max(blocks * block_bytes - sum(_size(folder / file) for file in files), 0)

    for number in settings.nuclei:
        own = settings.of(number)
        add("LP", own["LP"], f"WORK{number:02}.1", f"WORK{number:02}.2")
        count, blocks = protection_logs(own)
        for index in range(1, count + 1):
            add("DUALPLS" if own["DUALPLS"] else "PLOGSIZE", blocks, f"PLOG{number:02}.{index}")
    return parts


def _size(file: Path) -> int:
    with suppress(OSError):
        return file.stat().st_size
    return 0
