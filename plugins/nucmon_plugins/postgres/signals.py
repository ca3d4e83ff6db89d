"""What the operator can do to a backend: cancel its statement, or end its session."""

import re
from dataclasses import replace

from nucmon.errors import InputError
from nucmon.formats.text import quoted
from nucmon.source import Operation, RowAction
from nucmon_plugins.postgres.server import ServerConnection

_CANCEL = Operation(
    "CANCEL",
    "Cancel a backend's present statement",
    " PID",
    changes=True,
    confirm="Cancel this backend's statement? Its transaction fails, and its session stays.",
    on_row=RowAction("backends", "cancellable", "Cancel the statement", also=("blockers",)),
)
_TERMINATE = Operation(
    "TERMINATE",
    "End a client's session, which also frees the locks of an idle transaction",
    " PID",
    changes=True,
    confirm="End this session? Its transaction is rolled back, and its client is disconnected.",
    on_row=RowAction("backends", "session", "End the session", also=("blockers",)),
)
_SENDS = {
    _CANCEL.name: "WHEN state IN ('active', 'fastpath function call') THEN pg_cancel_backend(pid)",
    _TERMINATE.name: "WHEN backend_type = 'client backend' THEN pg_terminate_backend(pid)",
}


def operations(*, allowed: bool) -> tuple[Operation, ...]:
    """Declares the operations.

    Without --allow-changes they are not offered on a row, and typing one explains why it is
    refused.
    """
    return tuple(
        each
        if allowed
        else replace(each, help=f"{each.help}. It needs --allow-changes", confirm="", on_row=None)
        for each in (_CANCEL, _TERMINATE)
    )


def process_id(name: str, argument: str) -> int:
    if not re.fullmatch(r"[0-9]{1,9}", argument):
        raise InputError(f"write {name} PID, with a backend's process id, not {quoted(argument)}")
    return int(argument)


def send(server: ServerConnection, name: str, pid: int) -> str:
    found = server.rows(
        f"SELECT state, backend_type, CASE {_SENDS[name]} END AS sent "
        "FROM pg_stat_activity WHERE pid = {} AND pid <> pg_backend_pid()",
        pid,
    )
    if not found:
        raise InputError(f"there is no backend {pid}; it may have ended")
    [backend] = found
    what = "cancel its statement" if name == _CANCEL.name else "end its session"
    if not backend["sent"]:
        state = backend["state"] or backend["backend_type"] or "hidden from this role"
        raise InputError(f"backend {pid} cannot {what}: it is {state}")
    return f"Backend {pid} was asked to {what}"
