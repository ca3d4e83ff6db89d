"""What the pools and caches ask of a modelled machine's real storage, and what it has left."""

from nucmon.adabas.nucleus.derived import ENTRY_BYTES
from nucmon_plugins.adabas_advice.load import Load

_USABLE_SHARE = 0.98
_PRIVATE = ("LBP", "CASSOMAXS", "CDATAMAXS")


def copies(load: Load) -> dict[str, int]:
    """How many times over each setting takes storage. A sysplex's cache lies outside it."""
    counts = {"LBP": load.nuclei}
    if load.has("CLUSTER", "LOCAL"):
        counts["CLUCACHESIZE"] = 1
    if load.has("CACHE", "YES"):
        counts |= dict.fromkeys(_PRIVATE[1:], load.nuclei * (load.setting("CMAXCSPS") or 1))
    return counts


def asked_bytes(load: Load) -> dict[str, int]:
    """By setting, once they are full."""
    return {name: count * load.setting(name) for name, count in copies(load).items()}


def storage_bytes(load: Load) -> int:
    return load.setting("machine.storage") * _systems(load)


def spare_bytes(load: Load) -> float | None:
    """Below 0 if they do not fit, and None if the machine's storage is unknown."""
    if not storage_bytes(load):
        return None
    room_bytes = storage_bytes(load) * _USABLE_SHARE - _others_bytes(load)
    return room_bytes - sum(asked_bytes(load).values())


def _others_bytes(load: Load) -> int:
    """What the operating system and the users' jobs keep."""
    units = dict.fromkeys(_PRIVATE, 1)
    if load.has("CLUSTER", "LOCAL"):
        units |= {"ELEMENTS": 1, "DIRECTORY": ENTRY_BYTES}
    rows = ((row, unit) for name, unit in units.items() for row in load.pools(name))
    ours = sum(min(row.get("used") or 0, row["size"]) * unit for row, unit in rows)
    return max(load.count("storage_used_bytes") * _systems(load) - ours, 0)


def _systems(load: Load) -> int:
    return load.setting("machine.systems") or 1
