"""The operator command HANG, which causes a stall on purpose."""

from nucmon.adabas.nucleus.rules import all_jobs
from nucmon.engine.view import EngineView
from nucmon.errors import InputError


def hang(view: EngineView) -> list[str]:
    """Make the next built-in user that holds a record of the most contended file stop there."""
    values = view.settings.values
    if "workload" not in values:
        raise InputError("HANG stops a built-in user, and this database has none")
    if not all_jobs(values):
        raise InputError("HANG stops a built-in user, and there is none; raise workload.users")
    if values["READONLY"] == "YES":
        raise InputError("HANG needs a user that holds a record, and READONLY=YES allows no holds")
    file = view.engine.hang()
    return [f"The next user that holds a record of {file} will hang; the Log will say which"]
