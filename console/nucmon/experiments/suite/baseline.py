"""The file of a baseline, which has the figures of each run of each scenario.

Released files must keep their meaning. Give a new field the default that older files should get,
and raise VERSION if a release before it would misread the file.
"""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from nucmon.errors import InputError
from nucmon.experiments.suite.members import Member
from nucmon.experiments.suite.running import Measured, measure
from nucmon.formats.decoding import read_lines
from nucmon.live.runs import open_run
from nucmon.recording import files

VERSION = 1

_MAX_BYTES = 32 << 20


class Runs(msgspec.Struct, frozen=True):
    """The runs of one scenario. Each list has a value for each run."""

    modelled: bool
    figures: dict[str, list[float | None]]
    free_pct: list[float | None] = []
    settings: dict[str, int | float | str | None] = {}

    @classmethod
    def of(cls, runs: Sequence[Measured], free_pct: Sequence[float | None] = ()) -> "Runs":
        figures = {name: [run.values[name] for run in runs] for name in runs[0].values}
        known = {name: each for name, each in figures.items() if set(each) != {None}}
        return cls(runs[0].modelled, known, list(free_pct), dict(runs[0].settings))


class _Versioned(msgspec.Struct):
    version: int


class Baseline(_Versioned):
    scenarios: dict[str, Runs]

    def encode(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self), indent=1) + b"\n"


def read_baseline(reference: str, members: Sequence[Member]) -> Baseline:
    """Reads a file that --save-baseline wrote, or a recording as the one run of one scenario."""
    path = Path(reference)
    if path.suffix.lower() == ".json" or (path.is_file() and not files.is_duckdb(path)):
        return _read_file(path)
    wanted = [member for member in members if not member.skip]
    with open_run(reference) as timeline:
        if len(wanted) > 1:
            raise InputError(
                "a recording is the baseline of one scenario. For several, make a file with "
                "--save-baseline"
            )
        return Baseline(VERSION, {wanted[0].name: Runs.of([measure(wanted[0], timeline)])})


def _read_file(path: Path) -> Baseline:
    advice = "Make one with: nucmon test SCENARIO... --save-baseline FILE"
    if not path.exists():
        raise InputError(f"there is no file {path}. {advice}")
    text = "\n".join(read_lines(path, "baseline", _MAX_BYTES))
    try:
        version = msgspec.json.decode(text, type=_Versioned).version
        if not 1 <= version <= VERSION:
            raise InputError(
                f"{path} is a baseline of version {version}, and this nucmon reads version "
                f"{VERSION}. Upgrade nucmon."
            )
        return msgspec.json.decode(text, type=Baseline)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{path} is not a baseline: {error}. {advice}") from None
