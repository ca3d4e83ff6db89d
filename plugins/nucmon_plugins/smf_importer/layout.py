"""The layout of the SMF records that Adabas writes.

The offsets follow the record definitions in Software AG's adapya-adabas, which the tests also use
to write and to read records. Numbers are big-endian and unsigned, and text is EBCDIC.
"""

import struct
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta, timezone
from enum import IntEnum
from functools import lru_cache
from typing import Any, NamedTuple

from nucmon.errors import InputError

TICKS_PER_US = 4096  # of the clock in which the mainframe gives times and durations (STCK)
TICKS_PER_S = TICKS_PER_US * 10**6

_EPOCH = datetime(1900, 1, 1, tzinfo=UTC)
_ZONE_STEP = timedelta(minutes=15)
_FURTHEST_ZONE = timedelta(hours=14)
_PRODUCT = "ADABAS".encode("cp037")
_HEADER = struct.Struct(">6xI4s8xH")  # the time of day, the date and the subtype
_TRIPLET = struct.Struct(">IHH")  # a section's offset, an entry's length, and how many there are
_ID = struct.Struct(">HBBH6s82xQQQIH8xH4x")


class Subtype(IntEnum):
    START = 1
    END = 2
    INTERVAL = 3
    PARAMETER_CHANGE = 4
    AD_HOC = 9


class Section(IntEnum):
    """The sections, in the order of the triplets that point to them."""

    ID = 0
    USER = 1
    PARAMETERS = 2
    POOLS = 3
    IO = 4
    THREADS = 5
    FILES = 6
    COMMANDS = 7
    PARALLEL_SERVICES_CACHE = 8
    GLOBAL_CACHE = 9
    CACHE_BY_BLOCK_TYPE = 10
    CACHE_BY_FILE = 11
    LOCKS = 12
    MESSAGE_BLOCKS = 13
    MESSAGE_COUNTS = 14
    MESSAGE_TIMES = 15
    REVIEW = 16
    SESSION = 17
    ZIIP = 18

    @property
    def title(self) -> str:
        return {self.IO: "I/O", self.ZIIP: "zIIP"}.get(self, self.name.lower().replace("_", " "))


SESSION_COUNTS = (
    *("duration", "idle", "cpu"),
    *("ASSO_reads", "ASSO_writes", "DATA_reads", "DATA_writes", "WORK_reads", "WORK_writes"),
    *("PLOG_reads", "PLOG_writes", "CLOG_reads", "CLOG_writes"),
    *("plog_blocks", "plog_different_blocks", "plog_ios"),
    *("work1_blocks", "work1_different_blocks", "work1_ios"),
    "logical_reads",
    *("local_commands", "remote_commands", "nucleus_commands", "operator_commands"),
    *("formats_translated", "formats_overwritten", "isn_throwbacks", "space_throwbacks"),
    *("flushes", "flush_phases", "blocks_flushed"),
)
CACHE_COUNTS = (
    *("cache_reads", "cache_hits", "cache_writes"),
    *("structure_full", "invalidations", "updates_redone"),
)
ENTRIES = {
    Section.POOLS: struct.Struct(">4s4Q"),  # name; size and mark in bytes; the same in units
    Section.IO: struct.Struct(">8s2Q"),  # DD name, reads, writes
    Section.THREADS: struct.Struct(">Q"),  # commands, from thread 1
    Section.FILES: struct.Struct(">Q"),  # commands, from file 0
    Section.COMMANDS: struct.Struct(">4s2Q"),  # name, count, total duration
    Section.CACHE_BY_BLOCK_TYPE: struct.Struct(">4x4sQ16xQ40xQ32xQ8xQ16xQ"),  # type, CACHE_COUNTS
    Section.SESSION: struct.Struct(">19Q24x5Q16x2Q8x5Q44x"),  # SESSION_COUNTS
}
"""The sections of statistics that are read. They are the same in every version."""


class Identity(NamedTuple):
    """What the ID section says. Times are in ticks since 1900."""

    version: int
    segment: int  # from 1
    more_segments: int  # 0 in the last
    sections: int
    product: bytes
    nucleus_start: int
    interval_start: int
    interval_end: int
    dbid: int
    nucid: int
    completion: int


class Entries(NamedTuple):
    data: bytes
    length: int  # of each


def identity_of(record: bytes) -> Identity | None:
    """None if another product wrote the record. Its type does not tell, as each site chooses it."""
    if len(record) < _HEADER.size + _TRIPLET.size:
        return None
    offset, length, _ = _TRIPLET.unpack_from(record, _HEADER.size)
    if length < _ID.size or offset + length > len(record):
        return None
    identity = Identity._make(_ID.unpack_from(record, offset))
    return identity if identity.product == _PRODUCT else None


def subtype_of(record: bytes) -> int:
    return int(_HEADER.unpack_from(record)[2])


def sections_of(record: bytes) -> dict[Section, Entries]:
    """The sections that a record has. Raises InputError if one cannot be as its triplet says."""
    found = {}
    first = len(record)  # the triplets end where the first section begins
    for section, at in _TRIPLET_OFFSETS:
        if at + _TRIPLET.size > first:
            break
        offset, length, count = _TRIPLET.unpack_from(record, at)
        if offset and count:
            end, entry = offset + length * count, ENTRIES.get(section)
            if offset <= at or end > len(record) or length < (entry.size if entry else 1):
                raise InputError(f"its section of {section.title} is damaged")
            first = min(first, offset)
            found[section] = Entries(record[offset:end], length)
    return found


def unpacked(sections: dict[Section, Entries], section: Section) -> Iterator[tuple[Any, ...]]:
    """The entries of a section. One that a later version made longer is read as far as known."""
    data, length = sections.get(section, (b"", ENTRIES[section].size))
    return _padded(section, length).iter_unpack(data)


def numbers_in(sections: dict[Section, Entries], section: Section) -> Sequence[int]:
    """The entries of a section that has one number in each."""
    data, length = sections.get(section, (b"", 0))
    if length == ENTRIES[section].size:
        return struct.unpack(f">{len(data) // length}Q", data)  # a file may have thousands
    return [number for (number,) in unpacked(sections, section)]


def mark_times(pools: Entries) -> list[int]:
    """When each pool reached its mark, in ticks. Only a section of version 3.1 says."""
    return [ticks << 32 for (ticks,) in struct.iter_unpack(">36xI", pools.data)]


def local_zone(record: bytes, written_ticks: int) -> timezone:
    """The mainframe's time zone. The header has the local time, and the ID section has UTC."""
    hundredths, date, _ = _HEADER.unpack_from(record)
    digits = date.hex()[:7]
    if digits.isdecimal() and digits < "02":
        new_year = datetime(1900 + int(digits[:4]), 1, 1, tzinfo=UTC)
        local = new_year + timedelta(days=int(digits[4:]) - 1, seconds=hundredths / 100)
        offset = round((local - time_of(written_ticks)) / _ZONE_STEP) * _ZONE_STEP
        if abs(offset) <= _FURTHEST_ZONE:
            return timezone(offset)
    return UTC


def time_of(ticks: int) -> datetime:
    return _EPOCH + timedelta(microseconds=ticks // TICKS_PER_US)


@lru_cache(maxsize=1024)
def text_of(field: bytes) -> str:
    return field.decode("cp037").strip(" \0")


@lru_cache(maxsize=64)
def _padded(section: Section, length: int) -> struct.Struct:
    entry = ENTRIES[section]
    return struct.Struct(f"{entry.format}{length - entry.size}x")


_TRIPLET_OFFSETS = [(section, _HEADER.size + _TRIPLET.size * section) for section in Section]
