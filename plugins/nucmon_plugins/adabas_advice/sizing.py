"""Values to suggest: round, within the declared limits and the memory, and fit for one another."""

import math
from collections.abc import Mapping
from statistics import fmean

from nucmon.settings.adabas_rules import LWP_BYTES_A_THREAD
from nucmon.settings.adarun import BLOCK_BYTES, G, K
from nucmon.settings.parameter import Unit, Value
from nucmon.settings.rules import LBP_BYTES_A_THREAD
from nucmon_plugins.adabas_advice.load import Load

ENTRY_BYTES, ELEMENT_BYTES = 400, 1024  # of the shared cache
FLUSHES_OF_ROOM = 4  # one being written and one gathering, within the half that starts a flush

_POOLS_SHARE = 0.8  # of a modelled machine's storage; the rest is the system's and the users'
_UNKNOWN_MEMORY_BYTES = G  # that any computer can spare, and that a suggestion may therefore add

Values = dict[str, Value]


def raised(load: Load, wanted: Mapping[str, float]) -> Values:
    """Those of the settings that are known, and that can be raised to about what is wanted."""
    values: Values = {}
    for name, amount in wanted.items():
        parameter = load.case.parameter(name)
        if parameter and load.case.settings.get(name) is not None and amount > load.setting(name):
            value = _round_size(amount) if parameter.unit is Unit.BYTES else _round_count(amount)
            if (value := int(min(value, parameter.maximum or value))) > load.setting(name):
                values[name] = value
    return values


def times(load: Load, name: str, factor: float) -> Values:
    return raised(load, {name: load.setting(name) * factor})


def lacking(load: Load, name: str) -> str:
    """What to add where no value can be suggested, as a listing does not show the present one."""
    known = load.case.settings.get(name) is not None
    return "" if known else f" Give the deck with --deck to get a value for {name}."


def more_threads(load: Load, threads: float) -> Values:
    """With the pools that Adabas wants for so many."""
    values = raised(load, {"NT": threads})
    count = float(values.get("NT") or 0)
    needs = {"LBP": count * LBP_BYTES_A_THREAD, "LWP": count * LWP_BYTES_A_THREAD}
    return values | raised(load, needs)


def larger_pool(load: Load, size_bytes: float) -> Values:
    """With a shared cache that has a directory entry for each of its blocks."""
    values = raised(load, {"LBP": affordable(load, "LBP", size_bytes)})
    directory = load.pools("DIRECTORY")
    if (
        values
        and directory
        and entries_needed(load, float(values["LBP"] or 0)) > directory[0]["size"]
    ):
        values |= larger_cache(load, 0, entries_needed(load, float(values["LBP"] or 0)))
    return values


def larger_cache(load: Load, data_bytes: float, entries: float) -> Values:
    """A shared cache with so much data room and so many entries, at the present ratios."""
    directory, elements = load.setting("DIRRATIO") or 1, load.setting("ELEMENTRATIO") or 1
    sets = max(data_bytes / (elements * ELEMENT_BYTES), entries / directory)
    size_bytes = sets * (directory * ENTRY_BYTES + elements * ELEMENT_BYTES)
    return raised(load, {"CLUCACHESIZE": affordable(load, "CLUCACHESIZE", size_bytes)})


def cache_for_flushes(load: Load) -> Values:
    """The shared cache that LFIOP calls for, if it is larger than the present one."""
    wanted_bytes = FLUSHES_OF_ROOM * load.setting("LFIOP")
    return {} if load.has("CLUSTER", "NO") else larger_cache(load, wanted_bytes, 0)


def entries_needed(load: Load, pool_bytes: float) -> float:
    """One for every block in every pool, though no more than the database has."""
    held_bytes = min(load.nuclei * pool_bytes, database_bytes(load) or math.inf)
    return held_bytes / fmean(block_bytes(load)[:2])


def block_bytes(load: Load) -> tuple[int, int, int]:
    """Of ASSO, of DATA, and of WORK and PLOG."""
    return BLOCK_BYTES.get(str(load.case.settings.get("DEVICE")), BLOCK_BYTES["3390"])


def database_bytes(load: Load) -> int:
    disks = (row for row in load.interval.rows("disks") if row.get("container") in ("ASSO", "DATA"))
    return sum(row.get("size_bytes") or 0 for row in disks)


def affordable(load: Load, name: str, size_bytes: float) -> float:
    """So much of LBP or CLUCACHESIZE, or as much as will not make the machine page."""
    present, copies = load.setting(name), load.nuclei if name == "LBP" else 1
    if (spare := spare_bytes(load)) is None:
        return min(size_bytes, max(present + _UNKNOWN_MEMORY_BYTES / copies, 2 * present))
    # Rounding up can add half, and a pool and its directory may be raised together.
    return min(size_bytes, (present + spare / copies / 2) / 1.5)


def spare_bytes(load: Load) -> float | None:
    """What a modelled machine's storage has left beside the pools; below 0 if they do not fit."""
    if not (storage_bytes := load.setting("machine.storage")):
        return None
    room_bytes = storage_bytes * (load.setting("machine.systems") or 1) * _POOLS_SHARE
    return room_bytes - sum(memory_parts(load).values())


def memory_parts(load: Load) -> dict[str, int]:
    """What each setting takes of the systems' storage. A sysplex's cache lies outside it."""
    parts = {"LBP": load.nuclei * load.setting("LBP")}
    if load.has("CLUSTER", "LOCAL"):
        parts["CLUCACHESIZE"] = load.setting("CLUCACHESIZE")
    if load.has("CACHE", "YES"):
        areas = load.nuclei * load.setting("CMAXCSPS")
        parts |= {name: areas * load.setting(name) for name in ("CASSOMAXS", "CDATAMAXS")}
    return parts


def round_down(size_bytes: float) -> int:
    """To three binary digits, such as 5G or 448M."""
    step = 1 << max(int(size_bytes).bit_length() - 3, 0)
    return int(size_bytes) // step * step


def _round_size(size_bytes: float) -> int:
    """Up to the next of 64M, 96M, 128M, 192M and so on."""
    step = max(1 << max(math.ceil(size_bytes).bit_length() - 2, 0), K)
    return math.ceil(size_bytes / step) * step


def _round_count(count: float) -> int:
    """Up to two significant digits."""
    step: int = 10 ** max(len(str(math.ceil(count))) - 2, 0)
    return math.ceil(count / step) * step
