"""Refuses settings that this machine has no memory for, before anything is allocated."""

from collections.abc import Iterator
from pathlib import Path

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


def refuse_beyond_memory(
    settings: Settings, limit_bytes: int, model_bytes: int | None = None
) -> None:
    """Raise InputError, naming the largest part, unless the pools fit when full.

    A model keeps no blocks, so it needs `model_bytes` in place of the pools.
    """
    parts = memory_parts(settings) if model_bytes is None else {"machine.scale": model_bytes}
    parts["workload.users"] = all_jobs(settings.values) * _USER_BYTES
    needed_bytes = _PROGRAM_BYTES + sum(parts.values())
    if needed_bytes > limit_bytes:
        largest = max(parts, key=parts.__getitem__)
        raise InputError(
            f"these settings need {format_size(needed_bytes)} of memory, and this machine allows "
            f"{format_size(limit_bytes)}; lower {largest}, which takes "
            f"{format_size(parts[largest])} with nuclei={len(settings.nuclei)}"
        )


def memory_limit_bytes(root: Path = Path("/")) -> int:
    """The machine's memory, or the least that a control group around this process allows."""
    return min([psutil.virtual_memory().total, *_control_group_limits(root)])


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


def _control_group_limits(root: Path) -> Iterator[int]:
    for line in _text_or_empty(root / "proc/self/cgroup").splitlines():
        _, controllers, group = line.split(":", 2)
        if not controllers:
            mount, file = "sys/fs/cgroup", "memory.max"
        elif "memory" in controllers.split(","):
            mount, file = "sys/fs/cgroup/memory", "memory.limit_in_bytes"
        else:
            continue
        own = Path(group.lstrip("/"))
        for folder in (own, *own.parents):
            if (limit := _text_or_empty(root / mount / folder / file).strip()).isdigit():
                yield int(limit)


def _text_or_empty(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:
        return ""
