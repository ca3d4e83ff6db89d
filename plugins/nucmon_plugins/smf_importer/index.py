"""The first pass over a file: where each nucleus's records are, and what each of them covers."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timezone
from functools import lru_cache
from itertools import groupby
from operator import attrgetter
from typing import BinaryIO, NamedTuple

from nucmon.errors import InputError
from nucmon.settings.parameter import Value
from nucmon_plugins.smf_importer.framing import Place, record_at, smf_records
from nucmon_plugins.smf_importer.layout import (
    ENTRIES,
    SESSION_COUNTS,
    Entries,
    Identity,
    Section,
    identity_of,
    local_zone,
    sections_of,
    subtype_of,
    unpacked,
)
from nucmon_plugins.smf_importer.parameters import settings_in

MOST_RECORDS = 200_000
"""Of Adabas in one file. The index of each takes under a kilobyte."""

_WATCHED = [SESSION_COUNTS.index(n) for n in ("local_commands", "logical_reads", "DATA_reads")]


@dataclass(slots=True)
class Record:
    """A record with all its segments. Times are in ticks since 1900."""

    places: list[Place]
    subtype: int
    interval_start: int
    end: int
    version: int
    completion: int
    segment: int  # the number of the last one so far
    whole: bool
    sections: frozenset[Section]
    duration: int | None  # that its counts cover, if it has a session section
    totals: tuple[int, ...]  # a few counts, which show whether the next record's include them
    settings: Mapping[str, Value] | None

    @property
    def has_counts(self) -> bool:
        return not self.sections.isdisjoint(ENTRIES.keys() - {Section.POOLS})


@dataclass(slots=True)
class Session:
    """One nucleus, from a start to its end."""

    dbid: int
    nucid: int
    start: int
    zone: timezone
    records: list[Record] = field(default_factory=list)  # in order of time


class Index(NamedTuple):
    sessions: list[Session]
    other_records: int
    faults: list[str]  # each with its place in the file


def index_of(file: BinaryIO) -> Index:
    """A damaged record is left out. Damage that hides the next record ends the index."""
    sessions: dict[tuple[int, int, int], Session] = {}
    faults, others = [], 0
    try:
        for place, data in smf_records(file):
            if (identity := identity_of(data)) is None:
                others += 1
                continue
            if place.number - others > MOST_RECORDS:
                raise InputError(
                    f"{place}: the file has over {MOST_RECORDS:,} records of Adabas, and the rest "
                    "is not read. Split it"
                )
            key = identity.dbid, identity.nucid, identity.nucleus_start
            if key not in sessions:
                sessions[key] = Session(*key, local_zone(data, _end_of(identity)))
            try:
                sessions[key].records.append(_record(place, data, identity))
            except InputError as error:
                faults.append(f"{place}: {error}, so it is left out")
    except InputError as error:
        faults.insert(0, str(error))
    for session in sessions.values():
        session.records = list(_joined(session.records, faults))
    return Index(list(sessions.values()), others, faults)


def sections_at(file: BinaryIO, record: Record) -> dict[Section, Entries]:
    """Read a record's sections. Each segment has the entries that did not fit in the one before."""
    sections: dict[Section, Entries] = {}
    for place in record.places:
        for section, more in sections_of(record_at(file, place)).items():
            data, length = sections.get(section, (b"", more.length))
            if length != more.length:
                raise InputError(f"{place}: its section of {section.title} is damaged")
            sections[section] = Entries(data + more.data, length)
    return sections


def _record(place: Place, data: bytes, identity: Identity) -> Record:
    sections = sections_of(data)
    duration, totals = None, tuple[int, ...]()
    if session := next(unpacked(sections, Section.SESSION), None):
        duration, totals = session[0] or None, tuple(session[index] for index in _WATCHED)
    if not duration:
        counted = (Section.THREADS, Section.IO, Section.COMMANDS)
        totals += tuple(entry[-1] for each in counted for entry in unpacked(sections, each))
    parameters = sections.get(Section.PARAMETERS)
    return Record(
        [place],
        subtype_of(data),
        identity.interval_start or identity.nucleus_start,
        _end_of(identity),
        identity.version,
        identity.completion,
        max(identity.segment, 1),
        not identity.more_segments,
        _shared(frozenset(sections)),
        duration,
        totals,
        settings_in(parameters.data, identity.version) if parameters else None,
    )


def _end_of(identity: Identity) -> int:
    return max(identity.interval_end, identity.interval_start, identity.nucleus_start)


@lru_cache(maxsize=64)
def _shared(sections: frozenset[Section]) -> frozenset[Section]:
    """Most records have the same sections, and one set serves them all."""
    return sections


def _joined(segments: Iterable[Record], faults: list[str]) -> Iterator[Record]:
    """Sort the records and join their segments. One that the file repeats is taken once."""
    identity = attrgetter("end", "subtype", "interval_start")
    for _, alike in groupby(sorted(segments, key=identity), key=identity):
        numbered = {segment.segment: segment for segment in alike}
        parts = [numbered[number] for number in sorted(numbered)]
        if parts[-1].whole and parts[-1].segment == len(parts):
            yield _whole(parts)
        else:
            faults.append(f"{parts[0].places[0]}: a segment of it is missing, so it is left out")


def _whole(parts: Sequence[Record]) -> Record:
    record = parts[0]
    for part in parts[1:]:
        record.places += part.places
        record.sections = _shared(record.sections | part.sections)
        record.totals = part.totals if part.duration else record.totals
        record.duration = record.duration or part.duration
        record.settings = record.settings or part.settings
    return record
