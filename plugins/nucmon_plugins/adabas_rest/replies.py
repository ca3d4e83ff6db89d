"""Reads each kind of reply, in the spellings of versions 7.0 and 7.1 of the specification.

A reader raises BrokenReplyError if a list is not one. Any single value may be None.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from nucmon.adabas.linux import areas
from nucmon.adabas.linux.tables import FLUSH_CAUSES
from nucmon_plugins.adabas_rest.fields import BrokenReplyError, Fields, whole_number

Numbers = Mapping[str, int | None]

MOST_THREADS = 500
_MOST_COMMAND_CODES = 100
_MOST_CONTAINERS = 500
_MOST_IN_QUEUE = 1_000_000  # a larger count is a mistake
_UNIT_BYTES = {"B": 1, "K": 1 << 10, "M": 1 << 20, "G": 1 << 30, "T": 1 << 40}
# Each area with the stem of its size and of its high-water mark, which are not always the same.
_AREAS = (
    (areas.USERS, "UserQueue", "UserQueue"),
    (areas.THREADS, "Thread", "Threads"),
    (areas.CLIENTS, "ClientQueue", "ClientQueue"),
    (areas.COMMAND_QUEUE, "CommandQueue", "CommandQueue"),
    (areas.HOLD_QUEUE, "HoldQueue", "HoldQueue"),
    (areas.USER_HOLDS, "HQUserLimit", "HQUserLimit"),
    (areas.BUFFER_POOL, "Bufferpool", "Bufferpool"),
    (areas.WORK_POOL, "Workpool", "Workpool"),
    (areas.ISN_SORT, "SortArea", "IsnSort"),
    (areas.COMPLEX_SEARCH, "SortArea", "ComplexSearch"),
    (areas.ATTACHED_BUFFERS, "AttachedBuffer", "AttachedBuffer"),
    (areas.EXTENDED_BUFFERS, "LABX", "LABX"),
    (areas.PROTECTION, "ProtectionAreaActive", "ProtectionAreaActive"),
    (areas.XA_PROTECTION, "LPXA", "LPXA"),
    (areas.GROUP_COMMIT, "GroupCommit", "GroupCommit"),
    (areas.TRANSACTION_TIME, "TransactionTime", "TransactionTime"),
)


class Database(NamedTuple):
    dbid: int
    name: str
    active: bool | None
    version: str


class Mark(NamedTuple):
    area: areas.Area
    size: int | None
    used: int | None
    high: int | None
    high_time: float | None


class HighWater(NamedTuple):
    started: str | None  # when the nucleus started, as the server writes it
    started_time: float | None
    marks: Sequence[Mark]


class Thread(NamedTuple):
    number: int
    commands: int | None
    command: str | None
    file: int | None
    status: str | None


class Caller(NamedTuple):
    """Who a user is. The stamp tells apart the sessions of one process."""

    login: str | None
    node: str | None
    process: int | None
    stamp: str | None


class Command(NamedTuple):
    caller: Caller
    code: str | None
    file: int | None
    isn: int | None
    status: str | None


class CommandQueue(NamedTuple):
    commands: Sequence[Command]
    in_use: int  # it may be more than the server lists


class Hold(NamedTuple):
    caller: Caller
    file: int | None
    isn: int | None
    lock: str | None
    flags: str | None


class UserDetails(NamedTuple):
    transaction_time: float | None
    activity_time: float | None
    limit_s: int | None


class Container(NamedTuple):
    name: str
    kind: str
    path: str | None
    size_bytes: int | None
    block_bytes: int | None


class Containers(NamedTuple):
    files: Sequence[Container]
    free_bytes: Numbers  # by the file's name


def databases(reply: Fields) -> list[Database]:
    if "Database" not in reply.values:
        raise BrokenReplyError("it lists no Database")
    return [
        Database(dbid, each.text("Name") or "", each.flag("Active"), each.text("Version") or "")
        for each in reply.entries("Database")
        if (dbid := each.number("Dbid"))
    ]


def statistics(reply: Fields) -> Numbers:
    """The numbers of `monitor`, `actstats` or `bpstats`, under the server's names."""
    return {name: whole_number(value) for name, value in reply.part("Statistics").values.items()}


def command_counts(reply: Fields) -> Numbers:
    entries = reply.part("CommandStats").entries("Commands")[:_MOST_COMMAND_CODES]
    named = ((each.text("CommandName"), each.number("CommandCount")) for each in entries)
    return {name: count for name, count in named if name}


def flush_counts(reply: Fields) -> Numbers:
    values = reply.part("Statistics").values
    counts = values.get("FlushCounter") or values.get("BfFlushCounter")
    numbers = map(whole_number, counts if isinstance(counts, list) else ())
    return dict(zip(FLUSH_CAUSES, numbers, strict=False))


def high_water(reply: Fields) -> HighWater:
    fields, marks = reply.part("HighWater"), []
    for area, size_stem, mark_stem in _AREAS:
        mark = fields.part(f"{mark_stem}HighWaterMark")
        size = fields.number(f"{size_stem}Size") or None
        used, high = mark.number("inuse"), mark.number("high")
        if size or used or high:
            marks.append(Mark(area, size, used, high, mark.time("time")))
    return HighWater(fields.text("NucleusStartTime"), fields.time("NucleusStartTime"), marks)


def protection_log(reply: Fields) -> list[Mark]:
    fields = reply.part("PLOG")
    size, used = fields.number("TotalSpace"), fields.number("UsedSpace")
    return [Mark(areas.PLOG, size, used, None, None)] if size else []


def threads(reply: Fields) -> list[Thread]:
    found = {}
    for place, each in enumerate(reply.entries("Threads")[:MOST_THREADS], 1):
        number = each.number("Thread") or place
        count, file = each.number("CommandCount"), each.number("File")
        found[number] = Thread(number, count, each.text("CommandCode"), file, each.text("Status"))
    return list(found.values())


def command_queue(reply: Fields) -> CommandQueue | None:
    """None if the reply has no queue at all, which is not to be taken for an empty one."""
    if "CommandQueue" not in reply.values:
        return None
    queue = reply.part("CommandQueue")
    commands = [
        Command(
            _caller(each.part("User"), each.text("CommandUser")),
            each.text("CommandCode"),
            each.number("File"),
            each.number("Isn"),
            each.text("Status") or each.text("Flags"),
        )
        for each in queue.entries("Commands")
    ]
    in_use = reply.number("NumberCQEntriesInUse") or queue.number("NumberCQEntriesInUse") or 0
    return CommandQueue(commands, max(in_use if in_use <= _MOST_IN_QUEUE else 0, len(commands)))


def hold_queue(reply: Fields) -> list[Hold]:
    return [
        Hold(
            _caller(holder, each.text("User")),
            each.number("File"),
            each.number("Isn"),
            each.text("Locks"),
            each.text("Flags"),
        )
        for each in reply.entries("HoldQueue")
        for holder in each.entries("Hid") or [Fields(None)]
    ]


def user_queue(reply: Fields) -> dict[int, Caller]:
    return {
        number: _caller(each.part("Uid"), each.text("User"))
        for each in reply.part("UserQueue").entries("UserQueueEntry")
        if (number := each.number("UqId")) is not None
    }


def user_details(reply: Fields) -> UserDetails:
    fields = reply.part("UserQueueDetails") if "UserQueueDetails" in reply.values else reply
    return UserDetails(
        fields.time("StartTransaction"), fields.time("LastActivity"), fields.number("TTLimit")
    )


def containers(reply: Fields) -> Containers:
    """A free extent counts for the container whose range of blocks it starts in."""
    fields = reply.part("Container")
    files, ranges = {}, []
    for each in fields.entries("ContainerList")[:_MOST_CONTAINERS]:
        if kind := (each.text("Type") or "").upper():
            name = f"{kind}{each.number('ContainerNumber') or ''}"
            size, block = _size(each, "Size", "SizeUnit"), _size(each, "BlockSize", "BlockUnit")
            files[name] = Container(name, kind, each.text("Path"), size, block)
            first, last = each.number("FirstExtentRabn"), each.number("LastExtentRabn")
            if first and last and block and kind in ("ASSO", "DATA"):
                ranges.append((files[name], range(first, last + 1), block))
    extents = [
        ((each.text("Type") or "").upper(), first, last)
        for each in fields.entries("FreeSpaceTable")
        if (first := each.number("FirstRABN")) and (last := each.number("LastRABN"))
    ]
    free = {
        file.name: whole_number(
            block
            * sum(
                max(min(last + 1, rabns.stop) - first, 0)
                for kind, first, last in extents
                if kind == file.kind and first in rabns
            )
        )
        for file, rabns, block in ranges
        if "FreeSpaceTable" in fields.values
    }
    return Containers(list(files.values()), free)


def _size(fields: Fields, amount: str, unit: str) -> int | None:
    """None for a unit that is not a multiple of bytes, such as blocks."""
    word = (fields.text(unit) or "").upper()
    factor = _UNIT_BYTES.get(word if word == "B" else word.removesuffix("B"))
    number = fields.number(amount)
    return whole_number(number * factor) if number and factor else None


def _caller(fields: Fields, user_id: str | None) -> Caller:
    login = fields.text("Terminal") or (None if fields.values else user_id)
    return Caller(login, fields.text("Node"), fields.number("Id"), fields.text("Timestamp"))
