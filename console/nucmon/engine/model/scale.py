"""Chooses `machine.scale`, warns if it leaves a pool too small, and estimates its memory."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from nucmon.adabas.adarun import BLOCK_BYTES
from nucmon.adabas.nucleus.derived import cache_parts, keeps_unchanged, private_bytes
from nucmon.adabas.nucleus.in_force import Settings
from nucmon.adabas.nucleus.rules import all_jobs, shown
from nucmon.settings.finding import SettingFinding

_SMALLEST = 1 / 256
_SMALLEST_WATCHED = 1 / 20  # below this, one-second samples are too noisy to watch
_LEAST_POOL_BLOCKS, _LEAST_CACHE_BLOCKS = 16, 128
_LEAST_COMMANDS = 2_000_000
_LEAST_SECONDS = 5
_TRACKING_BYTES = 100  # what the model keeps about a block in a pool or a cache
_INDEX_BYTES = 20  # what it keeps about every block of the database


def automatic_scale(settings: Settings, commands: int | None, duration_s: float | None) -> float:
    """Return the smallest scale 1/n at which the pools are large enough and the run settles."""
    least = max(
        _SMALLEST if commands or duration_s else _SMALLEST_WATCHED,
        *_least_scales(settings).values(),
        _LEAST_COMMANDS / commands if commands else 0,
        _LEAST_SECONDS / duration_s if duration_s else 0,
    )
    return _one_in_n(least)


def exact_scale(scale: float, commands: int | None) -> float:
    """The nearest scale at which a whole number of modelled commands stands for `commands`."""
    return scale if commands is None else max(round(commands * scale), 1) / commands


def cramped_pools(settings: Settings) -> Iterator[SettingFinding]:
    """Warn of each pool that the scale shrinks below what its threads need."""
    for name, least in _least_scales(settings).items():
        if settings.values["machine.scale"] < min(least, 1):
            enough = shown({"machine.scale": _one_in_n(least)}, "machine.scale")
            message = (
                f"{shown(settings.values, 'machine.scale')} leaves too few blocks of {name} for "
                f"the threads, which distorts the results; start with {enough} or more"
            )
            yield SettingFinding("warning", "machine.scale", message, related=(name,))


def model_bytes(settings: Settings, database: Mapping[str, Any]) -> int:
    """The memory that the model takes to track blocks, once its pools and caches are full."""
    values = settings.values
    asso_bytes, data_bytes, _ = BLOCK_BYTES[values["DEVICE"]]
    data_gb, index_gb = (
        sum(file[part] for file in database["files"].values()) for part in ("data_gb", "index_gb")
    )
    asso_blocks, data_blocks = index_gb * 1e9 / asso_bytes, data_gb * 1e9 / data_bytes

    def blocks(room_bytes: int) -> float:
        asso = min(room_bytes / 2 / asso_bytes, asso_blocks)
        return float(asso + min((room_bytes - asso * asso_bytes) / data_bytes, data_blocks))

    rooms = [private_bytes(settings.of(nucleus)) for nucleus in settings.nuclei]
    rooms.append(0 if values["CLUSTER"] == "NO" else values["CLUCACHESIZE"])
    full_bytes = sum(map(blocks, rooms)) * _TRACKING_BYTES
    full_bytes += (asso_blocks + data_blocks) * _INDEX_BYTES
    return int(full_bytes * values["machine.scale"])


def _least_scales(settings: Settings) -> dict[str, float]:
    values = settings.values
    asso_bytes, block_bytes, _ = BLOCK_BYTES[values["DEVICE"]]
    users = math.ceil(all_jobs(values) / len(settings.nuclei))
    nuclei = map(settings.of, settings.nuclei)
    # A thread that waits for a DATA block keeps an ASSO block, and the running one needs both.
    pool = max(
        (min(own["NT"], users) * asso_bytes + _LEAST_POOL_BLOCKS * block_bytes) / own["LBP"]
        for own in nuclei
    )
    cache_bytes = _LEAST_CACHE_BLOCKS * block_bytes
    if values["CLUSTER"] == "NO":  # changed blocks wait in half of the pool
        return {"LBP": max(pool, cache_bytes / (values["LBP"] / 2))}
    if not keeps_unchanged(values):
        return {"LBP": pool}  # the engine keeps the room for changed blocks large enough by itself
    _, data_bytes = cache_parts(values)
    return {"LBP": pool, "CLUCACHESIZE": cache_bytes / data_bytes}


def _one_in_n(least: float) -> float:
    return 1 / max(math.floor(1 / least + 1e-9), 1)
