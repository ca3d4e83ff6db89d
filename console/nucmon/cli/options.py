"""Declares the options that `nucmon` and `nucmon run` share, and builds a run's plan from them."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated

import typer

from nucmon.cli import completion
from nucmon.errors import InputError
from nucmon.formats.mistakes import located
from nucmon.formats.text import quoted
from nucmon.live.access import Access
from nucmon.live.scenario.model import (
    MAX_COMMANDS,
    MAX_SEED,
    Scenario,
    Setting,
    parse_interval,
    parse_run_length,
)

MAX_ID = 2**32 - 1

_MAX_NAME_LENGTH = 64

Deck = Annotated[
    Path | None,
    typer.Option("--deck", metavar="FILE", help="Start from these ADARUN cards, bare or in JCL."),
]
Settings = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="NAME=VALUE",
        help="Change a setting. If one is repeated, the last value counts.",
    ),
]
Database = Annotated[
    Path | None,
    typer.Option("--db", metavar="DIR", help="Keep the database here, not in a temporary folder."),
]
Record = Annotated[
    Path | None,
    typer.Option("--record", metavar="FILE", help="Record here, not in your data folder."),
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Let --record replace a recording.")]
Name = Annotated[
    str | None,
    typer.Option("--name", metavar="NAME", help="Name the run, for attach, send and list."),
]
Seed = Annotated[
    int | None,
    typer.Option(
        "--seed", metavar="N", help="The random seed of the built-in users.  [default: 0]"
    ),
]
SampleInterval = Annotated[
    str | None,
    typer.Option("--interval", metavar="TIME", help="Time between samples.  [default: 1s]"),
]
SourceName = Annotated[
    str | None,
    typer.Option(
        "--source",
        metavar="NAME[:ARGUMENT]",
        help="What to watch: engine, adabas:URL, host, postgres[:DSN] or a plugin's.  "
        "[default: engine]",
        autocompletion=completion.sources,
    ),
]
AllowChanges = Annotated[
    bool,
    typer.Option("--allow-changes", help="Let commands change an Adabas or PostgreSQL server."),
]
CaFile = Annotated[
    Path | None,
    typer.Option(
        "--ca-file", metavar="FILE", help="Verify the server with this certificate authority (PEM)."
    ),
]
SaveReplies = Annotated[
    Path | None,
    typer.Option(
        "--save-replies",
        metavar="FILE",
        help="Save the server's replies, masked, for a bug report.",
    ),
]
NoQueryText = Annotated[
    bool, typer.Option("--no-query-text", help="Neither show nor record users' statements.")
]
Prometheus = Annotated[
    str | None,
    typer.Option(
        "--prometheus",
        metavar="[HOST:]PORT",
        help="Serve metrics to Prometheus. Without HOST, only this machine can read them.",
    ),
]
History = Annotated[
    Path | None,
    typer.Option(
        "--history", metavar="FILE", help="Add each quarter of an hour to this history too."
    ),
]
Dbid = Annotated[
    int | None,
    typer.Option(
        "--dbid",
        metavar="N",
        min=1,
        max=MAX_ID,
        help="The database's id in the history, where the input does not name one.",
    ),
]


@dataclass(frozen=True, slots=True)
class Plan:
    """What to run, and where to keep it."""

    scenario: Scenario
    name: str | None
    database: Path | None
    record: Path | None
    overwrite: bool
    allow_changes: bool = False
    no_query_text: bool = False
    prometheus: str | None = None
    access: Access = field(default_factory=Access)
    history: Path | None = None
    dbid: int | None = None

    def __post_init__(self) -> None:
        name = self.name
        if name is not None and not (
            0 < len(name.strip()) <= _MAX_NAME_LENGTH and name.isprintable()
        ):
            raise InputError(f"--name: give 1 to {_MAX_NAME_LENGTH} printable characters")
        if self.overwrite and self.record is None:
            raise InputError("--overwrite goes with --record FILE")
        if self.dbid and self.history is None:
            raise InputError("--dbid goes with --history FILE")
        if self.history and self.record and self.history.resolve() == self.record.resolve():
            raise InputError("--history and --record need different files")


def access_from(ca_file: Path | None, save_replies: Path | None) -> Access:
    if save_replies and os.path.lexists(save_replies):
        raise InputError(f"--save-replies: {save_replies} exists; name a new file")
    return Access(ca_file, save_replies)


def scenario_from(
    reference: str | None,
    deck: Path | None,
    settings: list[str] | None,
    seed: int | None,
    interval: str | None,
    source: str | None,
) -> Scenario:
    """Reads the named scenario, or starts from an empty one, and applies the options to it."""
    from nucmon.live.scenario.reader import find_scenario, read_scenario

    scenario = Scenario() if reference is None else read_scenario(find_scenario(reference))
    if seed is not None and not 0 <= seed <= MAX_SEED:
        raise InputError(f"--seed: {seed} is out of range; it takes 0 to {MAX_SEED}")
    with located("--interval"):
        interval_s = scenario.interval_s if interval is None else parse_interval(interval)
    return replace(
        scenario,
        source=source or scenario.source,
        deck=deck or scenario.deck,
        settings=[*scenario.settings, *map(setting, settings or ())],
        seed=scenario.seed if seed is None else seed,
        interval_s=interval_s,
    )


def limited(scenario: Scenario, duration: str | None, commands: int | None) -> Scenario:
    if duration is not None and commands is not None:
        raise InputError("give either --duration or --commands, not both")
    if duration is not None:
        with located("--duration"):
            return replace(scenario, duration_s=parse_run_length(duration), commands=None)
    if commands is not None:
        if not 1 <= commands <= MAX_COMMANDS:
            raise InputError(
                f"--commands: {commands} is out of range; it takes 1 to {MAX_COMMANDS}"
            )
        return replace(scenario, duration_s=None, commands=commands)
    return scenario


def setting(text: str, option: str = "--set") -> Setting:
    name, sign, value = text.partition("=")
    if not sign or not name.strip():
        raise InputError(f"{option}: write NAME=VALUE, such as LBP=64M, not {quoted(text)}")
    return Setting(name.strip(), value, option)
