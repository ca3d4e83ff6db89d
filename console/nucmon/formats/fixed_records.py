"""Splits mainframe text into lines, when it arrives as fixed-length records with no line ends."""

import re
from collections.abc import Iterable, Iterator

EBCDIC = "cp037"

# The lengths of cards and of print lines, with and without a carriage-control character.
_RECORD_COLUMNS = (80, 81, 133, 132, 121)
_LINE_END = re.compile("[\r\n\x85]")


def record_columns(opening: str, size_bytes: int, encoding: str) -> int | None:
    """The record length of a file that starts with `opening`, or None if it is not in records."""
    body = opening.rstrip("\r\n\x85\x1a\x92")
    if _LINE_END.search(body) or encoding.startswith(("utf_16", "utf_32")):
        return None
    body_bytes = size_bytes - (len(opening) - len(body))
    default = _RECORD_COLUMNS[0] if encoding == EBCDIC else None
    return next((columns for columns in _RECORD_COLUMNS if body_bytes % columns == 0), default)


def split_records(texts: Iterable[str], columns: int) -> Iterator[str]:
    """Stream the text in blocks of whole records, with a line feed after each record."""
    rest = ""
    for text in texts:
        rest += text.replace("\n", " ")
        whole = len(rest) - len(rest) % columns
        yield "".join([f"{rest[at : at + columns]}\n" for at in range(0, whole, columns)])
        rest = rest[whole:]
    if rest := rest.rstrip("\r \x85"):
        yield f"{rest}\n"
