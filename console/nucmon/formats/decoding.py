"""Streams the lines of a text file, in whatever form it left the mainframe or the editor."""

import codecs
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from nucmon.errors import InputError
from nucmon.formats.fixed_records import EBCDIC, record_columns, split_records
from nucmon.formats.inputs import note_input

_CHUNK_BYTES = 1 << 16
_ENCODINGS = ["utf_8", "latin_1", EBCDIC, "utf_16", "utf_16_le", "utf_16_be", "utf_32"]
_LAST_UTF_8_CHARACTER = re.compile(rb"[\xc2-\xf4][\x80-\xbf]{0,2}\Z")
_BINARY = re.compile("[\x00-\x08\x0e-\x19\x1c-\x1f]")
_LONGEST_LINE = 1 << 20  # A longer line loses its middle.

INVISIBLE = "\ufeff\u200b\x00\x1a\x92"
"""Dropped from text: byte-order marks, zero-width spaces, padding, and Ctrl-Z (\\x92 in EBCDIC)."""


def read_lines(path: Path, kind: str, most_bytes: int) -> Iterator[str]:
    """Stream a text file's lines, without their ends."""
    for block in read_text(path, kind, most_bytes):
        yield from block.split("\n")[:-1]


def read_text(path: Path, kind: str, most_bytes: int) -> Iterator[str]:
    """Stream a text file in blocks of whole lines, each of which ends in a line feed.

    It may be ASCII, UTF-8, UTF-16, Windows-1252 or EBCDIC, with any line ends or in fixed records
    with none. `kind` names what it should hold, for messages.
    """
    with _opened(path, kind) as file:
        chunks = _chunks(file, path, kind, most_bytes)
        head = next(chunks, b"")
        size_bytes = max(os.fstat(file.fileno()).st_size, len(head))
        encoding = encoding_of(head)
        decoder = codecs.getincrementaldecoder(encoding)("replace")
        opening = decoder.decode(head)
        if len(_BINARY.findall(opening.rstrip("\x00"))) * 100 > len(opening):
            raise InputError(f"{path} is no {kind}: it is not a text file")
        texts = chain([opening], map(decoder.decode, chunks))
        columns = record_columns(opening, size_bytes, encoding)
        for block in split_records(texts, columns) if columns else _lines(texts):
            for character in INVISIBLE:
                block = block.replace(character, "")
            yield block


def read_bytes(path: Path, kind: str, most_bytes: int) -> bytes:
    """A whole file, with the same messages as `read_text` if it is unreadable or too large."""
    with _opened(path, kind) as file:
        return b"".join(_chunks(file, path, kind, most_bytes))


@contextmanager
def _opened(path: Path, kind: str) -> Iterator[BinaryIO]:
    note_input(path)
    try:
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise InputError(f"cannot read the {kind} {path}: {error.strerror}") from error


def _chunks(file: BinaryIO, path: Path, kind: str, most_bytes: int) -> Iterator[bytes]:
    size_bytes, seen_bytes = os.fstat(file.fileno()).st_size, 0  # a pipe has no size
    while chunk := file.read(_CHUNK_BYTES):
        seen_bytes += len(chunk)
        if max(size_bytes, seen_bytes) > most_bytes:
            raise InputError(f"{path} is too large for a {kind}: over {most_bytes >> 20} MB")
        yield chunk


def encoding_of(content: bytes) -> str:
    """The encoding of a file, judged from its start."""
    from charset_normalizer import from_bytes  # slow to import, and most commands read no text
    from charset_normalizer.utils import identify_sig_or_bom

    if (marked := identify_sig_or_bom(content)[0]) in _ENCODINGS:
        return marked
    # The library takes only whole characters, and the start can end in padding or inside one.
    sample = _LAST_UTF_8_CHARACTER.sub(b"", content[:_CHUNK_BYTES].rstrip(b"\x00\x1a"))
    sample += bytes(-len(sample) % 4)
    matches = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=100, preemptive_behaviour=False)
    # The library ranks by likeness to prose, which decks and listings are not. They are nearly all
    # ASCII, so the right reading is the one that is shortest in UTF-8.
    lengths = {match.encoding: len(match.output().rstrip(b"\x00")) for match in matches}
    plainest = min((each for each in _ENCODINGS if each in lengths), key=lengths.__getitem__)
    return plainest.replace("latin_1", "cp1252")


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
