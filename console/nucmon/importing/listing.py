"""A text file as importers see it: streamed, in numbered lines, and searched a block at a time."""

import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from nucmon.errors import InputError
from nucmon.formats.decoding import read_lines, read_text
from nucmon.importing.importer import Line

MOST_BYTES = 200 << 20
LONGEST_LINE = 1000
MOST_PASSAGES = 20_000

_KIND = "listing"
_BLANKS = r"[^\S\n]+"


class TextListing:
    """The `Listing` of a plain file. Lines are cut at LONGEST_LINE characters."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def lines(self) -> Iterator[Line]:
        for number, text in enumerate(read_lines(self._path, _KIND, MOST_BYTES), 1):
            yield Line(number, text[:LONGEST_LINE])

    def passages(self, *words: str, most_lines: int) -> Iterator[Sequence[Line]]:
        # Each word has its own pattern, because one pattern with alternatives is ten times slower.
        patterns = [re.compile(_BLANKS.join(map(re.escape, w.lower().split()))) for w in words]
        passage: list[Line] = []
        first, count = 1, 0
        for block in read_text(self._path, _KIND, MOST_BYTES):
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


@contextmanager
def open_listing(path: Path) -> Iterator[TextListing]:
    """Open a file for the importers. Refuses one that is missing, empty, too large or not text."""
    if path.is_fifo():
        with _spooled(path) as copy, open_listing(copy) as listing:
            yield listing
        return
    if not any(block.strip() for block in read_text(path, _KIND, MOST_BYTES)):
        raise InputError(f"{path} is empty")
    yield TextListing(path)


@contextmanager
def _spooled(pipe: Path) -> Iterator[Path]:
    """Copy a pipe to a file, because each importer reads it from the start."""
    with tempfile.NamedTemporaryFile("w", encoding="utf-8-sig", prefix="nucmon-") as copy:
        copy.writelines(read_text(pipe, _KIND, MOST_BYTES))
        if not copy.tell():
            raise InputError(f"{pipe} is empty")
        copy.flush()
        yield Path(copy.name)


def _lines_with(pattern: re.Pattern[str], block: str) -> Iterator[int]:
    index = at = 0
    for match in pattern.finditer(block):
        index += block.count("\n", at, match.start())
        at = match.start()
        yield index
