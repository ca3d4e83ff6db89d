"""Generates Adabas SMF records for the tests and the benchmark. The figures are invented.

Every field is written through the record definitions in Software AG's adapya-adabas. The importer
does not use those, so a mistake in its own layout cannot cancel out.
"""

import struct
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import cache, lru_cache
from importlib import import_module
from typing import Any

START, END, INTERVAL, PARAMETER_CHANGE, AD_HOC = 1, 2, 3, 4, 9
VERSIONS = ("13", "14", "15", "16", "21", "22", "31")
LONGEST_RECORD = 32_756

PARAMETERS = {"lbp": 200 << 20, "lfi": 50 << 20, "nt": 20, "nh": 9000, "nu": 2500, "nc": 300}
PARAMETERS |= {"lwp": 4_500_000, "lfp": 512_000, "tt": 300, "tnae": 600}
# Each command's share in hundredths, and its response time in microseconds.
COMMANDS = {"L3": (60, 100), "S1": (20, 500), "A1": (15, 400), "ET": (5, 2000)}
MEAN_RESPONSE_US = 320

_EPOCH = datetime(1900, 1, 1, tzinfo=UTC)
_MIDNIGHT = datetime.fromisoformat("2024-06-04 00:00+02:00")
_MORE_POOLS = ("NAB", "NC", "NU", "LBP", "LFP", "LI", "LQ", "LS", "LU", "LP", "LCP", "LDTP")
_HEADER_BYTES = 24 + 23 * 8
_SESSION, _FILES = 17, 6


@dataclass
class Work:
    """What a nucleus did in some time."""

    commands: int = 0
    reads: int = 0
    structure_full: int = 0

    def __add__(self, other: "Work") -> "Work":
        return Work(
            *(a + b for a, b in zip(vars(self).values(), vars(other).values(), strict=True))
        )


@dataclass
class Nucleus:
    """Writes the records of one session, and keeps its clock and totals."""

    dbid: int = 210
    nucid: int = 0
    version: str = "31"
    started: datetime = _MIDNIGHT
    cumulative: bool = False  # whether an interval's record counts the whole session
    files: int = 30
    busy_files: int = 2
    busy_threads: int = 4
    more_entries: int = 0  # of pools, data sets and commands, to give a record a realistic size
    parameters: dict[str, Any] = field(default_factory=lambda: dict(PARAMETERS))
    holds_mark: int = 900
    holds_mark_at: datetime | None = None

    def __post_init__(self) -> None:
        self.now, self.total = self.started, Work()

    def start(self) -> list[bytes]:
        return self._record(START, self.now, {2: [self._parameters()]})

    def change(self, **parameters: Any) -> list[bytes]:
        self.parameters |= parameters
        return self._record(PARAMETER_CHANGE, self.now, {2: [self._parameters()]})

    def interval(self, work: Work, seconds: int = 900) -> list[bytes]:
        began = self._advance(work, seconds)
        counted = (self.total, self.started) if self.cumulative else (work, began)
        return self._record(INTERVAL, began, self._statistics(*counted))

    def end(self, work: Work, seconds: int, completion: int = 0) -> list[bytes]:
        began = self._advance(work, seconds)
        return self._record(END, began, self._statistics(self.total, self.started), completion)

    def _advance(self, work: Work, seconds: int) -> datetime:
        began = self.now
        self.now, self.total = began + timedelta(seconds=seconds), self.total + work
        return began

    def _entry(self, kind: str, **values: Any) -> bytes:
        return _entry(self.version, kind, tuple(values.items()))

    def _parameters(self) -> bytes:
        return self._entry("Asparm", db=self.dbid, de="3390", asy="Y", rea="N", **self.parameters)

    def _statistics(self, work: Work, since: datetime) -> dict[int, Sequence[bytes]]:
        commands, asso, data = work.commands, work.reads // 4, work.reads - work.reads // 4
        idle_threads = self.parameters["nt"] - self.busy_threads
        by_thread = [*_shares(commands, self.busy_threads), *[0] * idle_threads]
        by_file = [*[0] * (self.files - self.busy_files), *_shares(commands, self.busy_files)]
        ios = {"DDASSOR1": (asso, 0), "DDDATAR1": (data, 0), "DDWORKR1": (0, commands // 20)}
        sections = {
            2: [self._parameters()],
            3: [self._pool("NH", 9000, self.holds_mark, 28), self._pool("LWP", 4_500_000, 9000, 1)],
            4: [self._entry("Asiodd", ioddnm=dd, ioddrd=r, ioddwt=w) for dd, (r, w) in ios.items()],
            5: [self._entry("Asthrd", thrdct=count) for count in by_thread],
            _FILES: [self._entry("Asfile", filect=count) for count in by_file],
            7: [
                self._entry(
                    "Ascmd", cmdnm=name, cmdct=(n := commands * share // 100), cmdtm=n * us << 12
                )
                for name, (share, us) in COMMANDS.items()
            ],
        }
        for n in range(self.more_entries):
            sections[3].append(self._pool(_MORE_POOLS[n], 10**6, 1000 * n, 1))
            sections[4].append(self._entry("Asiodd", ioddnm=f"DDCLOG{n}", ioddwt=commands >> n))
            rare = {"cmdct": commands >> n + 10, "cmdtm": commands << 10 >> n}
            sections[7].append(self._entry("Ascmd", cmdnm=f"X{n}", **rare))
        if self.nucid:
            cached = {"cbrt": work.reads * 2, "cbric": work.reads, "cbwsf": work.structure_full}
            sections[10] = [self._entry("Aschb", cbbt="DS", cbwt=commands // 10, **cached)]
            sections[12] = [self._entry("Aslok")] * 12
        if self.version != "13":
            times = {"sdura": _ticks(self.now) - _ticks(since), "scpu": commands * 50 << 12}
            reads = {"sasr": asso, "sdar": data, "slogr": commands * 5, "swow": commands // 20}
            session = self._entry(
                "Assess", slocc=commands, sbflu=commands // 10**5, **times, **reads
            )
            sections[_SESSION] = [session]
        return dict(sections)

    def _pool(self, name: str, size: int, mark: int, unit_bytes: int) -> bytes:
        sizes = {"stgusz": size, "stguhw": mark, "stgbsz": size * unit_bytes}
        entry = self._entry("Asstg", stgnm=name, stgbhw=mark * unit_bytes, **sizes)
        mark_at = struct.pack(">I", _ticks(self.holds_mark_at or self.started) >> 32)
        return entry[:36] + mark_at * (self.version in ("22", "31"))

    def _record(
        self,
        subtype: int,
        began: datetime,
        sections: Mapping[int, Sequence[bytes]],
        completion: int = 0,
    ) -> list[bytes]:
        """A record's segments, each of which repeats the ID section."""
        identity = {
            "smfv": bytes(map(int, self.version)),
            "pnm": "ADABAS",
            "st": _ticks(self.started),
            "ist": _ticks(began),
            "iet": _ticks(self.now),
            "dbid": self.dbid,
            "nucx": self.nucid,
            "comp": completion,
        }
        parts = list(_segments(sections))
        records = []
        for number, part in enumerate(parts, 1):
            place = {"segno": bytes([number]), "segl": bytes([number < len(parts)])}
            triplets, body = bytearray(_HEADER_BYTES - 24), b""
            for index, entries in {0: [self._entry("Aspid", **identity, **place)], **part}.items():
                where = _HEADER_BYTES + len(body), len(entries[0]), len(entries)
                struct.pack_into(">IHH", triplets, 8 * index, *where)
                body += b"".join(entries)
            records.append(smf_record(248, subtype, self.now, bytes(triplets) + body))
        return records


def smf_record(kind: int, subtype: int, written: datetime, body: bytes) -> bytes:
    """A record of any product, with its RDW and the standard header."""
    hundredths = (written.hour * 3600 + written.minute * 60 + written.second) * 100
    date = bytes.fromhex(f"{written.year - 1900:04}{written:%j}f")
    system = "SYSAADAB".encode("cp037")
    header = struct.pack(
        ">HHBBI4s8sH", 24 + len(body), 0, 0x5E, kind, hundredths, date, system, subtype
    )
    return header + body


def in_blocks(records: Iterable[bytes], size_bytes: int = 32_760) -> Iterator[bytes]:
    """Gather records in blocks. One that is longer than a block spans several."""
    block = b""
    for part in (part for record in records for part in _spanning(record, size_bytes - 8)):
        if 4 + len(block) + len(part) > size_bytes:
            yield struct.pack(">HH", 4 + len(block), 0) + block
            block = b""
        block += part
    yield struct.pack(">HH", 4 + len(block), 0) + block


def definitions(version: str) -> Any:
    """Software AG's module for a record version. There is none for 2.2, which is near to 2.1."""
    return import_module(f"adapya.adabas.asmfrec{version.replace('22', '21')}")


def _spanning(record: bytes, most_bytes: int) -> Iterator[bytes]:
    pieces = [record[at : at + most_bytes] for at in range(4, len(record), most_bytes)]
    codes = [1, *[3] * (len(pieces) - 2), 2] if len(pieces) > 1 else [0]
    for piece, code in zip(pieces, codes, strict=True):
        yield struct.pack(">HBB", 4 + len(piece), code, 0) + piece


def _segments(sections: Mapping[int, Sequence[bytes]]) -> Iterator[dict[int, list[bytes]]]:
    room = whole_room = LONGEST_RECORD - _HEADER_BYTES - 138
    segment: dict[int, list[bytes]] = {}
    for index, entries in sections.items():
        for entry in entries:
            if len(entry) > room:
                yield segment
                segment, room = {}, whole_room
            segment.setdefault(index, []).append(entry)
            room -= len(entry)
    yield segment


def _shares(total: int, parts: int) -> list[int]:
    """Each part gets half of what the one before got, and the first gets the rest."""
    later = [total >> min(n, 10) for n in range(2, parts + 1)]
    return [total - sum(later), *later]


@cache
def _datamap(version: str, kind: str) -> Any:
    return getattr(definitions(version), kind)()


@lru_cache(maxsize=10_000)
def _entry(version: str, kind: str, values: tuple[tuple[str, Any], ...]) -> bytes:
    datamap = _datamap(version, kind)
    datamap.buffer = buffer = bytearray(datamap.dmlen)
    for name, value in values:
        setattr(datamap, name, value)
    return bytes(buffer)


def _ticks(time: datetime) -> int:
    return (time - _EPOCH) // timedelta(microseconds=1) << 12
