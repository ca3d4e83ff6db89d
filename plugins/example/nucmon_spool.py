"""One plugin of each kind, for a folder of waiting files: `nucmon --source spool:FOLDER`."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path

from nucmon.advice.rule import Advice, Case
from nucmon.errors import InputError
from nucmon.exporting import Export
from nucmon.importing.importer import Imported, Listing
from nucmon.look import Alert, Group, Look, Page, RowList, View
from nucmon.metrics.declaring import counter, gauge, key, rate, reading
from nucmon.metrics.schema import Row, Sample, Table
from nucmon.source import Description, Request
from nucmon.watching import Watcher

SYSTEM = Table(
    "system",
    "One row of totals",
    (counter("arrivals", "Files that have arrived"), gauge("waiting", "Files in the folder")),
    (rate("arrivals", "Arrivals/s", "New files"), reading("waiting", "Waiting", "Files there now")),
)
FILES = Table("files", "Each file", (key("name", "Its name"), gauge("size_bytes", "Its size")))

FIGURES = ("waiting", "arrivals_per_s")
QUEUE = View(listings=(RowList("Waiting files", "files"),), charts=(Group("Over time", FIGURES),))
LOOK = Look(
    headline=FIGURES,
    pages=(Page("Queue", "The files that wait.", (QUEUE,)),),
    alerts=(Alert("backlog", "Files pile up", "waiting", trigger=10, reset=5),),
)
DESCRIPTION = Description("spool", "A spool folder", False, (SYSTEM, FILES), (), (), LOOK)


class Spool(Watcher):
    description = DESCRIPTION

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self._folder = Path(request.argument)
        if not request.argument or not self._folder.is_dir():
            raise InputError("name a folder, as in --source spool:/var/spool/cups")
        self._names = {path.name for path in self._folder.iterdir()}
        self._arrivals = 0

    def sample(self) -> Sample:
        files: list[Row] = []
        for path in sorted(self._folder.iterdir()):
            with suppress(FileNotFoundError):
                files.append({"name": path.name, "size_bytes": path.stat().st_size})
        names = {row["name"] for row in files}
        self._arrivals += len(names - self._names)
        self._names = names
        system = {"arrivals": self._arrivals, "waiting": len(files)}
        return Sample(self.now(), {"system": [system], "files": files})


def advise(case: Case) -> Iterator[Advice]:
    if (waiting := case.figures["waiting"] or 0) >= 10:
        evidence, cause = f"{waiting} files wait.", "Their consumer is too slow, or is down."
        yield Advice("backlog", "warning", "spool", "Files pile up", evidence, cause)


def read_log(listing: Listing) -> Iterator[Imported]:
    """Imports lines such as `spool: after 60 s, 12 arrived, 3 waiting` from anywhere in a file."""
    pattern = re.compile(r"spool: after ([1-9]\d*) s, (\d+) arrived, (\d+) waiting")
    found = {line.number: match for line in listing.lines() if (match := pattern.search(line.text))}
    samples = [
        Sample(int(match[1]), {"system": [{"arrivals": int(match[2]), "waiting": int(match[3])}]})
        for match in found.values()
    ]
    if samples:
        yield Imported(DESCRIPTION, samples, min(found), max(found))


def write_markdown(table: Export, path: Path) -> None:
    with path.open("w", encoding="utf-8") as file:
        for row in chain([list(table.columns), ["---"] * len(table.columns)], table.rows):
            cells = ("" if value is None else str(value).replace("|", r"\|") for value in row)
            print("|", " | ".join(cells), "|", file=file)
