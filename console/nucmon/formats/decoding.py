"""Lines of text from a file, however it left the mainframe or the editor."""

import codecs
import os
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from nucmon.errors import InputError

_CHUNK_BYTES = 1 << 16
_EBCDIC = "cp037"
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),  # before UTF-16's, which it begins with
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
# Cards, and print lines, each without and with a carriage-control character.
_RECORD_COLUMNS = (80, 81, 133, 132, 121)
_LINE_END = re.compile("\r\n|[\r\n\x85]")
_LETTER_OR_DIGIT = re.compile("[A-Za-z0-9]")
_BINARY = re.compile("[\x00-\x08\x0e-\x19\x1c-\x1f]")
# Byte-order marks, zero-width spaces, padding, and Ctrl-Z as ASCII and as misread in EBCDIC.
_INVISIBLE = "\ufeff\u200b\x00\x1a\x92"
_LONGEST_LINE = 1 << 20  # of a longer one, the middle is dropped


def read_lines(path: Path, kind: str, most_bytes: int) -> Iterator[str]:
    """Stream a text file's lines, without their ends."""
    for block in read_text(path, kind, most_bytes):
        yield from block.split("\n")[:-1]


def read_text(path: Path, kind: str, most_bytes: int) -> Iterator[str]:
    """Stream a text file in blocks of whole lines, each of which ends in a line feed.

    It may be ASCII, UTF-8, UTF-16, Windows-1252 or EBCDIC, with any line ends or in fixed records
    with none. `kind` names what it should hold, for messages.
    """
    try:
        with path.open("rb") as file:
            chunks = _chunks(file, path, kind, most_bytes)
            head = next(chunks, b"")
            size_bytes = max(os.fstat(file.fileno()).st_size, len(head))
            encoding = _encoding(head)
            decoder = codecs.getincrementaldecoder(encoding)("replace")
            opening = decoder.decode(head)
            if len(_BINARY.findall(opening.rstrip("\x00"))) * 100 > len(opening):
                raise InputError(f"{path} is no {kind}: it is not a text file")
            texts = chain([opening], map(decoder.decode, chunks))
            columns = _record_columns(opening, size_bytes, encoding)
            for block in _records(texts, columns) if columns else _lines(texts):
                for character in _INVISIBLE:
                    block = block.replace(character, "")
                yield block
    except OSError as error:
        raise InputError(f"cannot read the {kind} {path}: {error.strerror}") from error


def _chunks(file: BinaryIO, path: Path, kind: str, most_bytes: int) -> Iterator[bytes]:
    size_bytes, read_bytes = os.fstat(file.fileno()).st_size, 0  # a pipe has no size
    while chunk := file.read(_CHUNK_BYTES):
        read_bytes += len(chunk)
        if max(size_bytes, read_bytes) > most_bytes:
            raise InputError(f"{path} is too large for a {kind}: over {most_bytes >> 20} MB")
        yield chunk


def _encoding(head: bytes) -> str:
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    text = head.rstrip(b"\x00")
    even_zeros, odd_zeros = text[::2].count(0), text[1::2].count(0)
    if abs(even_zeros - odd_zeros) * 4 > len(text):
        return "utf-16-be" if even_zeros > odd_zeros else "utf-16-le"
    more_blanks = head.count(" ".encode(_EBCDIC)) > head.count(b" ")
    if more_blanks and _legible(head, _EBCDIC) > _legible(head, "latin-1"):
        return _EBCDIC
    try:
        codecs.getincrementaldecoder("utf-8")().decode(head)
    except UnicodeDecodeError:
        return "cp1252"
    return "utf-8"


def _legible(head: bytes, encoding: str) -> int:
    return len(_LETTER_OR_DIGIT.findall(head.decode(encoding)))


def _record_columns(opening: str, size_bytes: int, encoding: str) -> int | None:
    """The length of the file's records, or None if it has line ends."""
    body = opening.rstrip("\r\n\x85\x1a\x92")
    if _LINE_END.search(body):
        return None
    body_bytes = size_bytes - (len(opening) - len(body))
    fitting = next((n for n in _RECORD_COLUMNS if body_bytes % n == 0), None)
    if encoding == _EBCDIC:
        return fitting or _RECORD_COLUMNS[0]
    return fitting if encoding in ("utf-8", "cp1252") else None


def _records(texts: Iterable[str], columns: int) -> Iterator[str]:
    rest = ""
    for text in texts:
        rest += text.replace("\n", " ")
        whole = len(rest) - len(rest) % columns
        yield "".join([f"{rest[at : at + columns]}\n" for at in range(0, whole, columns)])
        rest = rest[whole:]
    if rest := rest.rstrip("\r \x85"):
        yield f"{rest}\n"


def _lines(texts: Iterable[str]) -> Iterator[str]:
    unfinished = ""
    after_return = False
    for text in texts:
        # A chunk can end between the two halves of a CRLF.
        fresh = text.removeprefix("\n") if after_return else text
        after_return = text.endswith("\r")
        if "\r" in fresh:
            fresh = fresh.replace("\r\n", "\n").replace("\r", "\n")
        ended, end, rest = fresh.replace("\x85", "\n").rpartition("\n")
        if end:
            yield f"{unfinished}{ended}\n"
            unfinished = rest
        elif len(unfinished) < _LONGEST_LINE:
            unfinished += rest
    if unfinished:
        yield f"{unfinished}\n"
