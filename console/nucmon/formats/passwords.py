"""Keeps passwords out of whatever is shown, logged or recorded."""

import re

HIDDEN = "[hidden]"

_IN_URI = re.compile(r"(//[^\s/:@]*:)\S*@")
# SQL, libpq and shells quote in different ways, and the text may be cut short. The end of a
# password therefore cannot be found, and everything after its keyword is hidden.
_TO_THE_END = re.compile(
    r"""(pass(?:word|wd)(?:\s*=|\s*(?:[en]|u&)?['$]|\s*/\*|\s*--)).*""", re.IGNORECASE | re.DOTALL
)


def hide_passwords(text: str) -> str:
    """The text without the password of a URI, and without whatever follows `password=`."""
    return _TO_THE_END.sub(rf"\1{HIDDEN}", _IN_URI.sub(rf"\1{HIDDEN}@", text))
