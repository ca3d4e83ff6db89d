"""Refuses settings that this machine has no memory for, before anything is allocated."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import psutil

from nucmon.adabas.adarun import M
from nucmon.adabas.devices import BLOCK_BYTES
from nucmon.adabas.nucleus.derived import caching_areas
from nucmon.adabas.nucleus.in_force import Settings
from nucmon.adabas.nucleus.rules import all_jobs
from nucmon.errors import InputError
from nucmon.formats.text import format_size

_PROGRAM_BYTES = 150 * M
_USER_BYTES = 2048


class _GroupFiles(NamedTuple):
    """Where a version of Linux's control groups keeps its figures."""

    mount: str
    limit: str
    usage: str
    cached: tuple[str, str]  # the lines of memory.stat that count files, which can be dropped


_VERSION_1 = _GroupFiles(
    "sys/fs/cgroup/memory",
    "memory.limit_in_bytes",
    "memory.usage_in_bytes",
    ("total_active_file", "total_inactive_file"),
)
_VERSION_2 = _GroupFiles(
    "sys/fs/cgroup", "memory.max", "memory.current", ("active_file", "inactive_file")
)


def refuse_beyond_memory(
    settings: Settings, limit_bytes: int, model_bytes: int | None = None
) -> None:
    """Raise InputError, naming the largest part, unless the pools fit when full.

    A model keeps no blocks, so it needs `model_bytes` in place of the pools.
    """
    parts = _all_parts(settings, model_bytes)
    if (needed_bytes := _total_bytes(parts)) > limit_bytes:
        largest = max(parts, key=parts.__getitem__)
        raise InputError(
            f"these settings need {format_size(needed_bytes)} of memory, and "
            f"{format_size(limit_bytes)} is available; lower {largest}, which takes "
            f"{format_size(parts[largest])} with nuclei={len(settings.nuclei)}"
        )


def refuse_growth_beyond_memory(
    before: Settings, after: Settings, model_bytes: Callable[[Settings], int | None]
) -> None:
    """The same for a live change. One that needs no more is accepted, however short memory is."""
    old_bytes, new_bytes = (
        _total_bytes(_all_parts(settings, model_bytes(settings))) for settings in (before, after)
    )
    if new_bytes > old_bytes:
        refuse_beyond_memory(after, memory_limit_bytes(own_bytes=old_bytes), model_bytes(after))


def memory_limit_bytes(root: Path = Path("/"), own_bytes: int = _PROGRAM_BYTES) -> int:
    """The memory that nucmon can have now, on this machine and in its control groups.

    That is what is available, and what this process has already. At most `own_bytes` of that
    count, because the rest may belong to a program that uses the engine.
    """
    held_bytes = min(psutil.Process().memory_info().rss, own_bytes)
    machine = psutil.virtual_memory()
    spaces = [(machine.total, machine.total - machine.available), *_control_groups(root)]
    return min(max(size - max(used - held_bytes, 0), 0) for size, used in spaces)


def memory_parts(settings: Settings) -> dict[str, int]:
    """The bytes that each setting takes, over all nuclei, when its pool is full."""
    values = settings.values
    nuclei = [settings.of(number) for number in settings.nuclei]
    log_block_bytes = BLOCK_BYTES[values["DEVICE"]].log_bytes
    parts = {"LBP": sum(own["LBP"] for own in nuclei)}
    for name in ("NWORK1BUFFERS", "NPLOGBUFFERS"):
        parts[name] = sum(own[name] for own in nuclei) * log_block_bytes
    for name in ("CASSOMAXS", "CDATAMAXS"):
        parts[name] = sum(own[name] * caching_areas(own) for own in nuclei)
    if values["CLUSTER"] != "NO":
        parts.update({name: values[name] for name in ("CLUCACHESIZE", "CLULOCKSIZE")})
    # A flush phase copies changed blocks, so it needs no more than the pool or shared cache holds.
    parts["LFIOP"] = min(values["LFIOP"], parts.get("CLUCACHESIZE", parts["LBP"]))
    return parts


def _all_parts(settings: Settings, model_bytes: int | None) -> dict[str, int]:
    parts = memory_parts(settings) if model_bytes is None else {"machine.scale": model_bytes}
    return {**parts, "workload.users": all_jobs(settings.values) * _USER_BYTES}


def _total_bytes(parts: dict[str, int]) -> int:
    return _PROGRAM_BYTES + sum(parts.values())


def _control_groups(root: Path) -> Iterator[tuple[int, int]]:
    """The limit of each group around this process, and what it uses apart from cached files."""
    for line in _text_or_empty(root / "proc/self/cgroup").splitlines():
        _, controllers, group = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        files, own = _VERSION_1 if controllers else _VERSION_2, Path(group.lstrip("/"))
        for folder in (root / files.mount / each for each in (own, *own.parents)):
            if (limit := _text_or_empty(folder / files.limit).strip()).isdigit():
                statistics = map(str.split, _text_or_empty(folder / "memory.stat").splitlines())
                cached_bytes = sum(int(size) for name, size in statistics if name in files.cached)
                yield int(limit), int(_text_or_empty(folder / files.usage) or 0) - cached_bytes


def _text_or_empty(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:
        return ""
