"""Keeps passwords out of whatever is shown, logged or recorded."""

import re

HIDDEN = "[hidden]"

_IN_URI = re.compile(r"(//[^\s/:@]*:)\S*@")
# Quoting differs among SQL, libpq and shells, and text may be cut short. So all the rest goes.
_TO_THE_END = re.compile(
    r"""(pass(?:word|wd)(?:\s*=|\s*(?:[en]|u&)?['$]|\s*/\*|\s*--)).*""", re.IGNORECASE | re.DOTALL
)


def hide_passwords(text: str) -> str:
    """The text without the password of a URI, and without whatever follows `password=`."""
    return _TO_THE_END.sub(rf"\1{HIDDEN}", _IN_URI.sub(rf"\1{HIDDEN}@", text))
