"""The names of the rows of `pools`: a nucleus's queues, pools and containers."""

from collections.abc import Mapping
from typing import Any, NamedTuple


class Area(NamedTuple):
    name: str  # the parameter that sizes it, if one does
    title: str  # as it reads in a sentence
    unit: str  # bytes or count


USERS = Area("NU", "user queue", "count")
THREADS = Area("NT", "threads", "count")
CLIENTS = Area("NCL", "client queue", "count")
COMMAND_QUEUE = Area("CQ", "command queue", "count")
HOLD_QUEUE = Area("HQ", "hold queue", "count")
USER_HOLDS = Area("NISNHQ", "limit on one user's holds", "count")
BUFFER_POOL = Area("LBP", "buffer pool", "bytes")
WORK_POOL = Area("LWP", "work pool", "bytes")
ISN_SORT = Area("ISN SORT", "sort area", "bytes")
COMPLEX_SEARCH = Area("SEARCH", "area for complex searches", "bytes")
ATTACHED_BUFFERS = Area("LAB", "attached buffer area", "bytes")
EXTENDED_BUFFERS = Area("LABX", "extended attached buffer area", "bytes")
PROTECTION = Area("LP", "protection area on WORK", "count")
XA_PROTECTION = Area("LPXA", "protection area for XA transactions", "count")
WORK_FLUSH = Area("WP1 FLUSH", "part of WORK that is written between flushes", "count")
WRITE_LIMIT = Area("WRITE LIMIT", "amount that counts towards the write limit", "count")
GROUP_COMMIT = Area("GROUP ET", "group commit", "count")
TRANSACTION_TIME = Area("TT", "time limit of a transaction", "count")
ASSO = Area("ASSO", "Associator", "bytes")
DATA = Area("DATA", "Data Storage", "bytes")
PLOG = Area("PLOG", "protection log", "bytes")

AREAS: Mapping[str, Area] = {
    area.name: area for area in list(globals().values()) if isinstance(area, Area)
}


def pool_row(area: Area, **values: int | str | None) -> dict[str, Any]:
    """A row of `pools`. Give `unit="count"` for a size whose unit Adabas does not state."""
    return {"nucleus": 1, "name": area.name, "unit": area.unit, **values}
