"""Declares the tables, screens and operations of a live database."""

from collections.abc import Iterable
from dataclasses import replace

from nucmon.adabas.linux import description as linux
from nucmon.adabas.linux.tables import TABLES, TOP_USERS
from nucmon.metrics import tables as standard
from nucmon.metrics.declaring import gauge, key
from nucmon.metrics.schema import Kind, Table
from nucmon.settings.parameter import Parameter
from nucmon.source import Description, Operation, RowAction
from nucmon.source.look import Cell, Look, Page, RowList, View
from nucmon_plugins.adabas_rest.queue_rows import MOST_ROWS, TIMES

_STOP_USER = Operation(
    linux.STOP_USER,
    "Stop a user, which backs out its transaction and frees its records",
    "=USER",
    changes=True,
    confirm="Stop this user? Adabas backs out its transaction, and ends its session.",
    on_row=RowAction("users", "user", "Stop the user", also=("blockers", "holds", "command_queue")),
)

_COMMAND_TIMES = Table(
    standard.COMMAND_TIMES.name,
    "The time of commands by type and file, estimated by sampling the command queue",
    (
        key("command", "Command code, such as L3"),
        key("file", "File number; empty for OP, CL, ET and BT"),
        *(replace(each, kind=Kind.COUNTER) for each in TOP_USERS.columns if each.name in TIMES),
    ),
)
_FILES = Table(
    standard.FILES.name,
    "The files that are in use",
    (key("file", "File number"), gauge("users", "Users with a command for it in the queue")),
)

# A number that does not fit its cell is shortened, so those that an operator types get room.
_USER = Cell("user", "User", 9)
_LOGIN = Cell("name", "Login", 9, grow=8)
_NODE = Cell("node", "Node", 9, grow=6, rank=3)
_PROCESS = Cell("process", "Process", rank=4)
_STATE = Cell("state", "State", 7)
_COMMAND = Cell("command", "Cmd", 4)
_RECORD = (Cell("file", "File", 5), Cell("isn", "ISN", 13))
_WAITING = Cell("waiting", "Waiting")
_WHO = (_USER, _LOGIN, _NODE, _PROCESS)

_BLOCKERS = RowList(
    "Users at the head of a chain of waits",
    "blockers",
    (
        *(*_WHO, *_RECORD, _WAITING),
        Cell("longest_wait_ms", "For"),
        Cell("transaction_ms", "Open", rank=1),
        Cell("idle_ms", "Idle", rank=2),
    ),
    order="Waiting",
    empty="No user waits for a record",
)
_COMMAND_QUEUE = RowList(
    "Command queue",
    "command_queue",
    (
        *(*_WHO, _STATE, _COMMAND, *_RECORD),
        Cell("blocked_by", "Holder", 9),
        Cell("status", "Status", 10, grow=24, rank=2),
    ),
    empty="No command is queued or running",
)
_HOLDS = RowList(
    "Hold queue",
    "holds",
    (
        *_RECORD,
        Cell("lock", "Lock", 5),
        *_WHO,
        _WAITING,
        Cell("waiters", "Waiters", 8, grow=40, rank=1),
    ),
    order="Waiting",
    empty="No record is in hold",
)
_USERS = RowList(
    "User queue",
    "users",
    (*_WHO, _STATE, _COMMAND, _RECORD[0], Cell("held", "Held"), _WAITING),
    order="Waiting",
    then="Held",
    empty="No user",
)
_COMMANDS = RowList(
    "Commands",
    "commands",
    (_COMMAND, Cell("commands", "Per sec", 10), Cell("commands", "Total", 14, total=True)),
    order="Total",
)
_IO = RowList(
    "I/O by container",
    "disks",
    (
        Cell("container", "Container"),
        Cell("size_bytes", "Size"),
        Cell("ios", "I/Os/s", 9),
        Cell("reads", "Reads/s", 9),
        Cell("writes", "Writes/s", 9),
    ),
)
_CONTAINERS = RowList(
    "Container files",
    "containers",
    (
        Cell("name", "Name", 8),
        Cell("size_bytes", "Size"),
        Cell("free_bytes", "Free"),
        Cell("block_bytes", "Block"),
        Cell("path", "Path", 20, grow=80),
    ),
)
_LOOK = Look(
    ("etr", "transactions_per_s", "active_commands", "hit_rate_pct", "ios_per_s"),
    (
        Page(
            "Disk",
            "I/O by container, and the size and free space of each container's files.",
            (View((_IO, _CONTAINERS)),),
            ("WRKDSKSTS",),
        ),
        Page(
            "Users",
            "Who waits for whom, the three queues and commands by type. A list has up to "
            f"{MOST_ROWS} rows, those in a chain of waits first. With --allow-changes, open a row "
            "to stop its user.",
            (View((_BLOCKERS, _COMMAND_QUEUE, _HOLDS)), View((_USERS, _COMMANDS))),
            ("WRKACTJOB", "HOLDS", "QUEUES"),
        ),
    ),
    standard_screens=True,
)


def describe(title: str, parameters: Iterable[Parameter], *, allow_changes: bool) -> Description:
    """Without `allow_changes`, STOPU is not offered on a row, and typing it explains why."""
    filled = {table.name: {column.name for column in table.columns} for table in TABLES}
    filled["users"].discard("kind")
    needs_flag = f"{_STOP_USER.help}. It needs --allow-changes"
    stop = (
        _STOP_USER
        if allow_changes
        else replace(_STOP_USER, help=needs_flag, confirm="", on_row=None)
    )
    tables = (*linux.tables(filled), _COMMAND_TIMES, _FILES)
    ask = f"Change {title}? It takes effect at once." if allow_changes else ""
    return Description(linux.NAME, title, False, tables, tuple(parameters), (stop,), _LOOK, ask)
