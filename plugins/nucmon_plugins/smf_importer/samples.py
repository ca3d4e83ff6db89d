"""The second pass over a file: turns the records of one stretch into samples."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import compress, count, starmap, zip_longest
from operator import add, sub
from typing import Any, NamedTuple

from nucmon.adabas.adarun import ADARUN
from nucmon.importing.importer import Listing
from nucmon.importing.mainframe import POOL_PARAMETERS
from nucmon.metrics.schema import Row, Sample
from nucmon.settings.parameter import Unit
from nucmon_plugins.smf_importer.index import Record, sections_at
from nucmon_plugins.smf_importer.layout import (
    CACHE_COUNTS,
    SESSION_COUNTS,
    TICKS_PER_S,
    TICKS_PER_US,
    Entries,
    Section,
    mark_times,
    numbers_in,
    text_of,
    unpacked,
)
from nucmon_plugins.smf_importer.parameters import VERSION_3_1
from nucmon_plugins.smf_importer.stretches import Stretch
from nucmon_plugins.smf_importer.tables import MOST_FILES

_CONTAINERS = ("ASSO", "DATA", "WORK", "PLOG", "CLOG")
_SOURCES = ("local_commands", "remote_commands", "nucleus_commands", "operator_commands")
_DATED_POOL_BYTES = 40

_Numbers = Sequence[int]
_Named = Mapping[bytes, _Numbers]
_NONE: _Named = {}


class _Counts(NamedTuple):
    """Everything that a record counts, in the order of `layout.ENTRIES`."""

    session: _Numbers = ()
    threads: _Numbers = ()
    files: _Numbers = ()
    io: _Named = _NONE
    commands: _Named = _NONE
    cache: _Named = _NONE

    def plus(self, other: "_Counts") -> "_Counts":
        return _Counts(
            _added(self.session, other.session),
            _added(self.threads, other.threads),
            _added(self.files, other.files),
            _added_by_name(self.io, other.io),
            _added_by_name(self.commands, other.commands),
            _added_by_name(self.cache, other.cache),
        )

    def negated(self) -> "_Counts":
        def minus(numbers: _Numbers) -> _Numbers:
            return [-number for number in numbers]

        named = [{name: minus(row) for name, row in rows.items()} for rows in self[3:]]
        return _Counts(minus(self.session), minus(self.threads), minus(self.files), *named)


def samples_of(listing: Listing, stretch: Stretch) -> Iterator[Sample]:
    """Totals are kept for the times from which a later record may count."""
    origin, start = stretch.steps[0].since, stretch.start
    known = {origin: _Counts()}
    before = _Counts()
    with listing.open() as file:
        for index, (record, since) in enumerate(stretch.steps):
            sections = sections_at(file, record)
            counts = _counts_in(sections)
            if index == 0 and stretch.has_baseline:
                known[origin] = counts.negated()
            elif index == 0:
                yield Sample(0.0, {"pools": _earlier_marks(stretch, record, sections)})
            totals = known[since].plus(counts)
            known = {origin: known[origin], since: known[since], record.end: totals}
            t = (record.end - start) / TICKS_PER_S
            yield Sample(t, {**_tables(before, totals), "pools": _pools(sections)})
            before = totals
            if index == 0:
                _warn_of_unknown_pools(stretch, sections)


def _counts_in(sections: dict[Section, Entries]) -> _Counts:
    def named(section: Section) -> _Named:
        rows: dict[bytes, _Numbers] = {}
        for entry in unpacked(sections, section):
            name = entry[0]
            rows[name] = _added(rows[name], entry[1:]) if name in rows else entry[1:]
        return rows

    return _Counts(
        next(unpacked(sections, Section.SESSION), ()),
        numbers_in(sections, Section.THREADS),
        numbers_in(sections, Section.FILES),
        named(Section.IO),
        named(Section.COMMANDS),
        named(Section.CACHE_BY_BLOCK_TYPE),
    )


def _tables(before: _Counts, totals: _Counts) -> dict[str, Sequence[Row]]:
    session = dict(zip(SESSION_COUNTS, totals.session, strict=False))
    disks = _disks(totals, session)
    commands = [
        {"command": text_of(name), "file": "", "commands": n, "response_us": ticks // TICKS_PER_US}
        for name, (n, ticks) in totals.commands.items()
    ]
    system = _system(totals, session, disks)
    by_thread, by_file = _grown(before.threads, totals.threads), _grown(before.files, totals.files)
    busiest = sorted(compress(count(), by_file), key=by_file.__getitem__, reverse=True)
    return {
        "system": [system],
        "nuclei": [{**system, "nucleus": 1, "threads": len(by_thread) or None}],
        "threads": [
            {"nucleus": 1, "thread": thread, "commands": n}
            for thread, n in enumerate(by_thread, 1)
            if n >= 0
        ],
        "disks": disks,
        "commands": commands,
        "file_commands": [
            {"file": file, "commands": by_file[file]}
            for file in sorted(busiest[:MOST_FILES])
            if by_file[file] > 0
        ],
    }


def _system(totals: _Counts, session: dict[str, int], disks: Sequence[Row]) -> dict[str, Any]:
    """The session section has the totals. Without one, the other sections add up to some."""
    system: dict[str, Any] = dict(session)
    if totals.commands:
        system["commands"], ticks = map(sum, zip(*totals.commands.values(), strict=True))
        system["response_us"] = ticks // TICKS_PER_US
    elif totals.threads:
        system["commands"] = sum(totals.threads)
    if session:
        system["commands"] = sum(map(session.__getitem__, _SOURCES))
        system["physical_reads"] = session["ASSO_reads"] + session["DATA_reads"]
        system["cpu_work_us"] = session["cpu"] // TICKS_PER_US
        system["idle_us"] = session["idle"] // TICKS_PER_US
    elif database := [row for row in disks if row["container"] in ("ASSO", "DATA")]:
        system["physical_reads"] = sum(row["reads"] for row in database)
        system["blocks_flushed"] = sum(row["writes"] for row in database)
    if totals.cache:
        system.update(
            zip(CACHE_COUNTS, map(sum, zip(*totals.cache.values(), strict=True)), strict=True)
        )
    return system


def _disks(totals: _Counts, session: dict[str, int]) -> list[Row]:
    rows = [(text_of(name), *counts) for name, counts in totals.io.items()]
    if session and not rows:
        rows = [(each, session[f"{each}_reads"], session[f"{each}_writes"]) for each in _CONTAINERS]
    return [
        {"container": _container(name), "volume": name, "reads": reads, "writes": writes}
        for name, reads, writes in rows
    ]


@lru_cache(maxsize=1024)
def _container(dd_name: str) -> str:
    found = re.match(f"(?:DD)?({'|'.join(_CONTAINERS)})", dd_name)
    return found[1] if found else dd_name


def _pools(sections: dict[Section, Entries]) -> list[Row]:
    rows: list[Row] = []
    for field, size_bytes, high_bytes, size, high in unpacked(sections, Section.POOLS):
        name, is_count = _pool_named(field)
        if is_count and size:
            rows.append({"nucleus": 1, "name": name, "unit": "count", "size": size, "high": high})
        else:
            row = {"nucleus": 1, "name": name, "unit": "bytes"}
            rows.append({**row, "size": size_bytes, "high": high_bytes})
    return rows


@lru_cache(maxsize=1024)
def _pool_named(field: bytes) -> tuple[str, bool]:
    """The parameter that sizes a pool, and whether that is a count."""
    name = POOL_PARAMETERS.get(text_of(field), text_of(field))
    return name, name in ADARUN and ADARUN[name].unit is not Unit.BYTES


def _earlier_marks(stretch: Stretch, first: Record, sections: dict[Section, Entries]) -> list[Row]:
    """The first record's high-water marks that may be older than the stretch."""
    rows, pools = _pools(sections), sections.get(Section.POOLS)
    if pools is None or stretch.start <= stretch.session.start:
        return []
    if first.version != VERSION_3_1 or pools.length != _DATED_POOL_BYTES:
        return rows
    return [row for row, at in zip(rows, mark_times(pools), strict=True) if at < stretch.start]


def _warn_of_unknown_pools(stretch: Stretch, sections: dict[Section, Entries]) -> None:
    if unknown := [row["name"] for row in _pools(sections) if row["name"] not in ADARUN]:
        stretch.warnings.append(
            f"{stretch.steps[0].record.places[0]}: nucmon does not know which parameter sizes "
            f"each of these pools, so it shows them but gives no advice: {', '.join(unknown)}"
        )


def _added(one: _Numbers, other: _Numbers) -> _Numbers:
    if len(one) == len(other):
        return list(map(add, one, other))
    return list(starmap(add, zip_longest(one, other, fillvalue=0)))


def _added_by_name(one: _Named, other: _Named) -> _Named:
    added = {**one, **other}
    for name, row in one.items():
        if more := other.get(name):
            added[name] = (*map(add, row, more),) if any(more) else row
    return added


def _grown(before: _Numbers, after: _Numbers) -> _Numbers:
    if len(before) == len(after):
        return list(map(sub, after, before))
    return list(starmap(sub, zip_longest(after, before, fillvalue=0)))
