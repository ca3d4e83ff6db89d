"""Reads and reviews the two files that hold a nucleus's parameters: adanuc.log and DBnnn.INI."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

from nucmon.adabas.linux.files.ini import is_ini, read_ini
from nucmon.adabas.linux.files.log import is_log, read_log
from nucmon.adabas.linux.files.review import review_settings
from nucmon.adabas.linux.files.settings import NucleusSettings
from nucmon.adabas.linux.printing import ends_with_line_end
from nucmon.formats.decoding import read_lines

__all__ = ["NucleusSettings", "parse_settings", "read_settings", "review_settings", "settings_in"]

MOST_BYTES = 200 << 20

_OPENING_LINES = 1000  # within which a file must show its kind


def read_settings(path: Path) -> NucleusSettings | None:
    """The settings in an adanuc.log or a DBnnn.INI, or None for a file of another kind.

    A pipe is used up either way, so a caller with a second reader should use `parse_settings`.
    """
    whole = True
    if path.is_file():
        with suppress(OSError), path.open("rb") as file:  # `read_lines` reports the failure
            whole = ends_with_line_end(file)
    return parse_settings(read_lines(path, "parameter file", MOST_BYTES), path.name, whole)


def parse_settings(
    lines: Iterable[str], name: str = "", whole: bool = True
) -> NucleusSettings | None:
    """As `read_settings`, from lines of text. A log of several starts gives the last.

    `name` is the file's, which gives the database of a DBnnn.INI. `whole` says whether the last
    line had its end; if not, a number that ends the file is not trusted.
    """
    last = None
    for each in settings_in(lines, name, whole):
        last = each if each.values or last is None else last
    return last


def settings_in(lines: Iterable[str], name: str, whole: bool) -> Iterator[NucleusSettings]:
    """The settings of each start in a log, or those of an INI file."""
    rest = iter(lines)
    opening = list(islice(rest, _OPENING_LINES))
    if is_log(opening):
        yield from read_log(chain(opening, rest), whole)
    elif is_ini(opening):
        yield read_ini(chain(opening, rest), name)
