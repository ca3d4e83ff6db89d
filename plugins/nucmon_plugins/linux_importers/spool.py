"""Keeps parsed tables on disk until their times are known, so a long file takes little memory."""

import os
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import msgspec

from nucmon.metrics.schema import Sample
from nucmon_plugins.linux_importers.output import Tables

_IN_MEMORY_BYTES = 1 << 20
_MOST_IN_A_LIST = 16


class Place(NamedTuple):
    offset: int
    size_bytes: int


class Spool:
    """Its file goes when the last stream of samples that reads from it does."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES, prefix="nucmon-")  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def put(self, tables: Tables) -> Place:
        return Place(
            self._file.seek(0, os.SEEK_END), self._file.write(msgspec.msgpack.encode(tables))
        )

    def get(self, place: Place) -> Tables:
        self._file.seek(place.offset)
        tables: Tables = msgspec.msgpack.decode(self._file.read(place.size_bytes))
        return tables


def streamed(samples: Iterator[Sample], count: int) -> Iterable[Sample]:
    """A list of a few samples, which can be read again, or a stream of many."""
    return list(samples) if count <= _MOST_IN_A_LIST else samples
