"""Changes some lines of a text file, and keeps every byte of the others."""

import codecs
import difflib
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from nucmon.errors import InputError
from nucmon.formats.decoding import INVISIBLE, encoding_of, read_bytes
from nucmon.formats.fixed_records import EBCDIC, record_columns
from nucmon.formats.text import clean

_LINE_END = re.compile("(\r\n|[\r\n\x85])")
_WITHOUT_INVISIBLE = dict.fromkeys(map(ord, INVISIBLE))


@dataclass(frozen=True, slots=True)
class TextFile:
    """A file as lines, with all that is needed to give its bytes again."""

    encoding: str
    mark: str  # a byte-order mark
    stored: Sequence[tuple[str, str]]  # each line and its end
    columns: int | None  # of fixed records, which have no line ends
    trailer: bytes  # a Ctrl-Z or padding

    @classmethod
    def read(cls, path: Path, kind: str, most_bytes: int) -> Self:
        """Read any form that `decoding.read_lines` reads, with the same line numbers."""
        try:
            return cls.of(read_bytes(path, kind, most_bytes))
        except UnicodeError:
            raise InputError(f"cannot change {path}: some of its bytes are no text") from None

    @classmethod
    def of(cls, content: bytes) -> Self:
        encoding = encoding_of(content)
        if encoding in ("utf_16", "utf_32"):  # with the byte order named, the mark is kept
            encoding += "_le" if content.startswith(codecs.BOM_UTF16_LE) else "_be"
        decoder = codecs.getincrementaldecoder(encoding)(_errors(encoding))
        text = decoder.decode(content)
        columns = record_columns(text, len(content), encoding)
        body = text.rstrip(INVISIBLE)
        mark = "\ufeff" * body.startswith("\ufeff")
        if columns and (len(body.rstrip("\r\n")) > columns or encoding == EBCDIC):
            body, mark = body.rstrip("\r\n\x85"), ""
            stored = [(body[at : at + columns], "") for at in range(0, len(body), columns)]
        else:
            columns, parts = None, _LINE_END.split(body.removeprefix(mark))
            stored = list(zip(parts[::2], [*parts[1::2], ""], strict=True))
            stored = stored if parts[-1] else stored[:-1]
        trailer = content[len(body.encode(encoding, _errors(encoding))) :]
        return cls(encoding, mark, stored, columns, trailer)

    @property
    def lines(self) -> list[str]:
        """The lines, without their ends and without invisible characters."""
        return [text.translate(_WITHOUT_INVISIBLE) for text, _ in self.stored]

    def replaced(self, replacements: Mapping[int, Sequence[str]]) -> bytes:
        """The file's bytes, with any number of new lines in place of each numbered line."""
        usual_end = next((end for _, end in self.stored if end), "\n")
        parts = [self.mark]
        for number, (text, end) in enumerate(self.stored, start=1):
            if (lines := replacements.get(number)) is None:
                parts.append(text + end)
            elif self.columns:
                parts += [line.ljust(self.columns) for line in lines]
            elif lines:
                parts.append((end or usual_end).join(lines) + end)
        return "".join(parts).encode(self.encoding, _errors(self.encoding)) + self.trailer


def unified_diff(old: Iterable[str], new: Iterable[str], old_name: str, new_name: str) -> str:
    """The differences between lines, as text that is safe to print, or else an empty text."""
    before, after = ([_printable(line) for line in lines] for lines in (old, new))
    names = _printable(old_name), _printable(new_name)
    return "".join(f"{line}\n" for line in difflib.unified_diff(before, after, *names, lineterm=""))


def _printable(line: str) -> str:
    return "\t".join(map(clean, line.split("\t"))).rstrip()


def _errors(encoding: str) -> str:
    """The error handler with which undecodable bytes come out as they went in."""
    return "surrogatepass" if encoding.startswith(("utf_16", "utf_32")) else "surrogateescape"
