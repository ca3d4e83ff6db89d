"""Values to suggest: round, within the declared limits and the memory, and fit for one another."""

import math
from collections.abc import Mapping
from statistics import fmean

from nucmon.adabas.adarun import G, K
from nucmon.adabas.devices import BLOCK_BYTES
from nucmon.adabas.nucleus.derived import cache_size_for
from nucmon.settings.parameter import Parameter, Unit, Value
from nucmon_plugins.adabas_advice.load import Load
from nucmon_plugins.adabas_advice.storage import copies, spare_bytes

FLUSHES_OF_ROOM = 4  # one being written and one gathering, within the half that starts a flush

_LEAST_STEP = 1.25  # a smaller gain is not worth a restart
_UNKNOWN_MEMORY_BYTES = G  # that any computer can spare, and that a suggestion may therefore add

Values = dict[str, Value]


def raised(load: Load, wanted: Mapping[str, float]) -> Values:
    """Those of the settings that are known, and that can be raised to about what is wanted."""
    values: Values = {}
    for name, amount in wanted.items():
        parameter = load.case.parameter(name)
        if parameter and load.case.settings.get(name) is not None and amount > load.setting(name):
            value = _round_size(amount) if parameter.unit is Unit.BYTES else _round_count(amount)
            if (value := int(min(value, _most(load, parameter)))) > load.setting(name):
                values[name] = value
    return values


def _most(load: Load, parameter: Parameter) -> float:
    """Adabas's limit, unless the system shows itself to be of a later version with a higher one."""
    limit = parameter.adabas_maximum
    later = parameter.unit is Unit.BYTES and "machine.storage" in load.case.settings
    if limit is None or later or load.setting(parameter.name) > limit:
        return parameter.maximum or math.inf
    return limit


def times(load: Load, name: str, factor: float) -> Values:
    return raised(load, {name: load.setting(name) * factor})


def lacking(load: Load, name: str) -> str:
    """What to add where no value can be suggested, as a listing does not show the present one."""
    known = load.case.settings.get(name) is not None
    return "" if known else f" Give the deck with --deck to get a value for {name}."


def larger_pool(load: Load, size_bytes: float) -> Values:
    """With a shared cache that has a directory entry for each of its blocks."""
    if (values := more_memory(load, "LBP", size_bytes)) and load.pools("DIRECTORY"):
        then = load.supposing(values)
        values |= larger_cache(then, 0, entries_needed(then))
    return values


def larger_cache(load: Load, data_bytes: float, entries: float) -> Values:
    """A shared cache with so much data room and so many entries, at the present ratios."""
    directory, elements = load.setting("DIRRATIO") or 1, load.setting("ELEMENTRATIO") or 1
    size_bytes = cache_size_for(entries, data_bytes, directory, elements)
    return more_memory(load, "CLUCACHESIZE", size_bytes)


def cache_for_flushes(load: Load) -> Values:
    """The shared cache that LFIOP calls for, if it is larger than the present one."""
    wanted_bytes = FLUSHES_OF_ROOM * load.setting("LFIOP")
    return {} if load.has("CLUSTER", "NO") else larger_cache(load, wanted_bytes, 0)


def entries_needed(load: Load) -> float:
    """One for every block in every pool, though no more than the database has."""
    held_bytes = min(load.nuclei * load.setting("LBP"), database_bytes(load) or math.inf)
    return held_bytes / fmean(block_bytes(load)[:2])


def block_bytes(load: Load) -> tuple[int, int, int]:
    """Of ASSO, of DATA, and of WORK and PLOG."""
    return BLOCK_BYTES.get(str(load.case.settings.get("DEVICE")), BLOCK_BYTES["3390"])


def database_bytes(load: Load) -> int:
    disks = (row for row in load.interval.rows("disks") if row.get("container") in ("ASSO", "DATA"))
    return sum(row.get("size_bytes") or 0 for row in disks)


def more_memory(load: Load, name: str, size_bytes: float) -> Values:
    """So much of a pool or cache, or as much as will not make the machine page."""
    values, present = raised(load, {name: size_bytes}), load.setting(name)
    count, spare = copies(load).get(name, 1), spare_bytes(load)
    if spare is None:
        most = max(present + _UNKNOWN_MEMORY_BYTES / count, 2 * present)
    else:
        most = present + spare / count if name in copies(load) else math.inf
    if not values or float(values[name] or 0) <= most:
        return values
    return {name: round_down(most)} if most >= _LEAST_STEP * present else {}


def round_down(size_bytes: float) -> int:
    """To four binary digits, such as 9G or 240G."""
    step = 1 << max(int(size_bytes).bit_length() - 4, 0)
    return int(size_bytes) // step * step


def _round_size(size_bytes: float) -> int:
    """Up to the next of 64M, 96M, 128M, 192M and so on."""
    step = max(1 << max(math.ceil(size_bytes).bit_length() - 2, 0), K)
    return math.ceil(size_bytes / step) * step


def _round_count(count: float) -> int:
    """Up to two significant digits."""
    step: int = 10 ** max(len(str(math.ceil(count))) - 2, 0)
    return math.ceil(count / step) * step
