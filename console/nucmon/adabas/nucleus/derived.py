"""Values that follow from several settings together. The engine is given the results."""

from nucmon.adabas.adarun import ADARUN
from nucmon.adabas.nucleus.rules import MOST_FMXIO_A_VOLUME, Values

ENTRY_BYTES, ELEMENT_BYTES = 400, 1024
"""A directory entry and a data element of the shared cache. The sizes are nucmon's own."""


def cache_parts(values: Values) -> tuple[float, float]:
    """How CLUCACHESIZE divides into a count of directory entries and bytes of data."""
    entries, elements = values["DIRRATIO"], values["ELEMENTRATIO"]
    groups = values["CLUCACHESIZE"] / _group_bytes(entries, elements)
    return groups * entries, groups * elements * ELEMENT_BYTES


def cache_size_for(
    entries: float, data_bytes: float, dirratio: float, elementratio: float
) -> float:
    """The least CLUCACHESIZE that has these entries and this room for data, at the given ratios."""
    groups = max(data_bytes / (elementratio * ELEMENT_BYTES), entries / dirratio)
    return groups * _group_bytes(dirratio, elementratio)


def _group_bytes(dirratio: float, elementratio: float) -> float:
    """The shared cache is divided in groups of DIRRATIO entries and ELEMENTRATIO elements."""
    return dirratio * ENTRY_BYTES + elementratio * ELEMENT_BYTES


def keeps_unchanged(values: Values) -> bool:
    """Whether the shared cache holds more than the changed blocks."""
    return bool(values["CLUSTER"] == "LOCAL" and values["CLUCACHEUNCHANGED"] == "YES")


def caching_areas(values: Values) -> int:
    """The number of areas that a nucleus's Caching Facility has for ASSO, and again for DATA."""
    return int(values["CMAXCSPS"]) if values["CACHE"] == "YES" else 0


def private_bytes(values: Values) -> int:
    """The memory in which one nucleus keeps blocks: its buffer pool and its Caching Facility."""
    return int(values["LBP"] + caching_areas(values) * (values["CASSOMAXS"] + values["CDATAMAXS"]))


def most_fmxio(values: Values) -> int:
    """The highest FMXIO that still starts more writes."""
    in_all = int(ADARUN["FMXIO"].maximum or 0)
    return in_all if values.get("ASYTVS") == "NO" else MOST_FMXIO_A_VOLUME
