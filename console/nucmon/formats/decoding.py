"""Streams the lines of a text file, in whatever form it left the mainframe or the editor."""

import codecs
import os
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import charset_normalizer

from nucmon.errors import InputError
from nucmon.formats.fixed_records import EBCDIC, record_columns, split_records

_CHUNK_BYTES = 1 << 16
_SAMPLE_BYTES = 8192
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "latin_1"]
# The longest start, of over 256 bytes, that ends between two characters in all those encodings.
_WHOLE_CHARACTERS = re.compile(rb"(?:.{4}){64,}..[\x00-\x7f]{2}", re.DOTALL)
_BINARY = re.compile("[\x00-\x08\x0e-\x19\x1c-\x1f]")
# These are dropped: byte-order marks, zero-width spaces, padding, and Ctrl-Z, which reads as
# \x92 in EBCDIC.
_INVISIBLE = "\ufeff\u200b\x00\x1a\x92"
_LONGEST_LINE = 1 << 20  # A longer line loses its middle.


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
            columns = record_columns(opening, size_bytes, encoding)
            for block in split_records(texts, columns) if columns else _lines(texts):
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
    # Decks and listings are full of symbols, so no text is rejected as too messy.
    best = charset_normalizer.from_bytes(
        _sample(head), cp_isolation=[*_ENCODINGS, EBCDIC], threshold=100, preemptive_behaviour=False
    ).best()
    # A file that starts in ASCII may go on in UTF-8.
    return best.encoding.replace("ascii", "utf_8") if best else "utf_8"


def _sample(head: bytes) -> bytes:
    """The start of a file in a form that the library judges well: long, whole and unpadded."""
    if len(head) % 2:
        head = head.removesuffix(b"\x1a")
    padding_bytes = (len(head) - len(head.rstrip(b"\x00"))) // 4 * 4
    text = head[: len(head) - padding_bytes].replace(b"\x1b[", b"  ")  # colours look like noise
    if whole := _WHOLE_CHARACTERS.match(text):
        text = whole[0]
    return text * (_SAMPLE_BYTES // max(len(text), 1) + 1)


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
