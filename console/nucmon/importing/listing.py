"""A file as importers see it: in numbered lines, searched a block at a time, or as raw bytes."""

import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import BinaryIO

from nucmon.errors import InputError
from nucmon.formats.decoding import read_text
from nucmon.importing.importer import Line

MOST_BYTES = 200 << 20
"""The limit on a text file, and on anything that comes through a pipe."""

LONGEST_LINE = 1000
MOST_PASSAGES = 20_000

_KIND = "listing"
_BLANKS = r"[^\S\n]+"
_KEPT_BYTES = 1 << 20  # a file up to this size is decoded once for all importers


class FileListing:
    """The `Listing` of a plain file. Lines are cut at LONGEST_LINE characters."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._kept: Sequence[str] | None = None
        self.no_text: InputError | None = None  # why the file has no lines, if it has none
        try:
            if not self._has_text():
                self.no_text = InputError(f"{path} is empty")
        except InputError as error:
            if isinstance(error.__cause__, OSError):
                raise
            self.no_text, self._kept = error, ()

    def lines(self) -> Iterator[Line]:
        texts = (text for block in self._blocks() for text in block.split("\n")[:-1])
        for number, text in enumerate(texts, 1):
            yield Line(number, text[:LONGEST_LINE])

    def passages(self, *words: str, most_lines: int) -> Iterator[Sequence[Line]]:
        # Each word has its own pattern, because one pattern with alternatives is ten times slower.
        patterns = [_pattern(word) for word in words]
        passage: list[Line] = []
        first, count = 1, 0
        for block in self._blocks():
            lowered = block.lower()
            starts = {index for pattern in patterns for index in _lines_with(pattern, lowered)}
            if (count := count + len(starts)) > MOST_PASSAGES:
                raise InputError(
                    f"line {first:,}: over {MOST_PASSAGES:,} lines so far could begin a report. "
                    "Split the file"
                )
            if starts or 0 < len(passage) < most_lines:
                for index, text in enumerate(block.split("\n")[:-1]):
                    if index in starts and passage:
                        yield passage
                        passage = []
                    if index in starts or 0 < len(passage) < most_lines:
                        passage.append(Line(first + index, text[:LONGEST_LINE]))
            first += block.count("\n")
        if passage:
            yield passage

    def lines_with(self, *words: str) -> Iterator[Line]:
        patterns = [_pattern(word) for word in words]
        first = 1
        for block in self._blocks():
            lowered = block.lower()
            if found := {index for each in patterns for index in _lines_with(each, lowered)}:
                texts = block.split("\n")
                yield from (Line(first + i, texts[i][:LONGEST_LINE]) for i in sorted(found))
            first += block.count("\n")

    def open(self) -> BinaryIO:
        return self._path.open("rb")

    def _blocks(self) -> Iterable[str]:
        return read_text(self._path, _KIND, MOST_BYTES) if self._kept is None else self._kept

    def _has_text(self) -> bool:
        if self._path.is_file() and self._path.stat().st_size <= _KEPT_BYTES:
            self._kept = list(self._blocks())
        return any(block.strip() for block in self._blocks())


@contextmanager
def open_listing(path: Path) -> Iterator[FileListing]:
    """Open a file for the importers. Raises InputError if it cannot be read."""
    if not path.is_fifo():
        yield FileListing(path)
        return
    # Each importer reads from the start, so a pipe is copied to a file.
    with tempfile.NamedTemporaryFile(prefix="nucmon-") as copy:
        with path.open("rb") as pipe:
            while chunk := pipe.read(_KEPT_BYTES):
                if copy.tell() + len(chunk) > MOST_BYTES:
                    raise InputError(
                        f"{path} is too large for a pipe: over {MOST_BYTES >> 20} MB. "
                        "Save it as a file"
                    )
                copy.write(chunk)
        copy.flush()
        listing = FileListing(Path(copy.name))
        if listing.no_text:
            listing.no_text = InputError(str(listing.no_text).replace(copy.name, str(path)))
        yield listing


@cache
def _pattern(words: str) -> re.Pattern[str]:
    return re.compile(_BLANKS.join(map(re.escape, words.lower().split())))


def _lines_with(pattern: re.Pattern[str], block: str) -> Iterator[int]:
    index = at = 0
    for match in pattern.finditer(block):
        index += block.count("\n", at, match.start())
        at = match.start()
        yield index


TextListing = FileListing  # the released name
