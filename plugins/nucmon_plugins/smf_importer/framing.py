"""Splits a file of variable-length records, as z/OS writes them, into its records.

Each record begins with a descriptor word (RDW) that gives its length. The records may be gathered
in blocks, each with a descriptor word of its own (BDW), and a record may span several blocks.
"""

import re
import struct
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from nucmon.errors import InputError

_DESCRIPTOR = struct.Struct(">HBB")  # the length with these four bytes, the span code, and 0
_WORD = _DESCRIPTOR.size
_WHOLE, _FIRST, _LAST, _MIDDLE = range(4)
_EXTENDED = 1 << 31  # marks a BDW whose other 31 bits are the length
_HEAD_BYTES = 1 << 16
_LONGEST_RECORD = 1 << 16
# After its RDW, every SMF record has flags, a type, a time of day and a packed date, 0cyydddF.
_SMF_HEADER = re.compile(rb"..\x00...[\x00\x01][\x00-\x99][\x00-\x36][\x0f-\x9f]", re.DOTALL)


class Place(NamedTuple):
    """Where a record is in the file."""

    number: int  # from 1
    parts: tuple[tuple[int, int], ...]  # the offset and length of each, with its RDW

    def __str__(self) -> str:
        return f"record {self.number:,}, at offset {self.parts[0][0]:,}"


def smf_records(file: BinaryIO) -> Iterator[tuple[Place, bytes]]:
    """Yield each record with its RDW, or nothing if the file does not begin as SMF records do.

    Raises InputError at a damaged descriptor, as nothing after it can be found.
    """
    head = file.read(_HEAD_BYTES)
    file.seek(0)
    blocked = _is_block(head)
    if not blocked and not _begins_record(head):
        if _has_smf_header(head):
            raise InputError(
                "offset 0: these SMF records have lost their record descriptor words. Transfer "
                "the data set again in binary, after the FTP command `quote site rdw`"
            )
        return
    number, parts, record = 0, list[tuple[int, int]](), b""
    for offset, span, part in _parts(file, blocked):
        if (span in (_WHOLE, _FIRST)) == bool(parts) or len(record) > _LONGEST_RECORD:
            raise InputError(f"offset {offset:,}: the parts of a spanned record do not fit")
        record += part[_WORD:] if parts else part
        parts.append((offset, len(part)))
        if span in (_WHOLE, _LAST):
            number += 1
            yield Place(number, tuple(parts)), record
            parts, record = [], b""
    if parts:
        raise _cut_off(parts[0][0])


def record_at(file: BinaryIO, place: Place) -> bytes:
    record = b""
    for offset, length in place.parts:
        file.seek(offset)
        if len(part := file.read(length)) < length:
            raise _cut_off(offset)
        record += part[_WORD:] if record else part
    return record


def _parts(file: BinaryIO, blocked: bool) -> Iterator[tuple[int, int, bytes]]:
    offset = block_end = 0
    while word := file.read(_WORD):
        if len(word) < _WORD:
            if word == b"\x1a":  # the Ctrl-Z that some transfers add
                return
            raise _cut_off(offset)
        if blocked and offset == block_end:
            block_end, offset = offset + _block_length(word), offset + _WORD
            continue
        length, span, zero = _DESCRIPTOR.unpack(word)
        if length <= _WORD or span > _MIDDLE or zero or (blocked and offset + length > block_end):
            raise InputError(
                f"offset {offset:,}: {word.hex(' ')} is no record descriptor word, so the file is "
                "damaged and the rest of it is not read"
            )
        if len(part := word + file.read(length - _WORD)) < length:
            raise _cut_off(offset)
        yield offset, span, part
        offset += length
    if offset < block_end:
        raise _cut_off(offset)


def _block_length(word: bytes) -> int:
    value = int.from_bytes(word)
    return value - _EXTENDED if value & _EXTENDED else value >> 16


def _is_block(head: bytes) -> bool:
    """Whether the file begins with a BDW, which the RDWs after it then fill exactly."""
    end, offset = _block_length(head[:_WORD]), _WORD
    while offset < min(end, len(head)):
        offset += int.from_bytes(head[offset : offset + 2]) or end
    return offset <= end and _begins_record(head[_WORD:])


def _begins_record(data: bytes) -> bool:
    return data[2:_WORD] in (b"\0\0", b"\1\0") and _has_smf_header(data[_WORD:])


def _has_smf_header(data: bytes) -> bool:
    found = _SMF_HEADER.match(data)
    return bool(found and found[0][-1] & 0x0F == 0x0F)


def _cut_off(offset: int) -> InputError:
    return InputError(f"offset {offset:,}: the file breaks off within a record")
