"""What response codes mean on Linux, Unix and Windows.

The subcodes of response 9 have the mainframe's numbers, but other meanings.
"""

from typing import NamedTuple


class Response(NamedTuple):
    meaning: str
    parameter: str = ""  # the setting behind it, if there is one


_BACKED_OUT = {
    0: Response("the transaction ran out of time", "TT"),
    1: Response("the user was idle for too long", "TNAE"),
    2: Response("the user was stopped"),
    3: Response("the protection area on WORK overflowed"),
    4: Response("an autorestart backed the transaction out"),
    5: Response("a security violation"),
    6: Response("a deadlock in the hold queue"),
    7: Response("a read would not have been consistent"),
    8: Response("OP was issued inside a transaction"),
    9: Response("OP is required first"),
}

_OTHERS = {
    9: Response("the transaction was backed out"),
    17: Response("the file is not loaded, locked or not allowed"),
    22: Response("the command is not valid"),
    47: Response("the user holds too many records", "NISNHQ"),
    48: Response("a file was not available at OP"),
    72: Response("the user queue is full", "NU"),
    77: Response("ASSO or DATA is full"),
    98: Response("a unique descriptor already has that value"),
    113: Response("the ISN is not valid"),
    144: Response("the user does not hold the record"),
    145: Response("the record could not be put in hold"),
    148: Response("the nucleus is down or cannot be reached"),
    162: Response("the buffer pool is too small", "LBP"),
}


def explain(code: int, subcode: int | None = None) -> Response:
    """The meaning of a response. It is empty for one that is not known."""
    if code == 9 and subcode in _BACKED_OUT:
        return _BACKED_OUT[subcode]
    return _OTHERS.get(code, Response(""))
