"""`nucmon run` runs without a screen, for scripts and CI."""

from dataclasses import replace
from typing import Annotated

import typer

from nucmon.cli import completion, options
from nucmon.cli.signals import Signals
from nucmon.errors import InputError
from nucmon.formats.mistakes import located
from nucmon.formats.quantities import parse_duration
from nucmon.formats.text import quoted
from nucmon.live.scenario.model import Expectation, Step


def run(
    scenario: Annotated[
        str | None,
        typer.Argument(
            metavar="SCENARIO",
            help="A scenario's TOML file, or a sample's name.",
            autocompletion=completion.scenarios,
        ),
    ] = None,
    deck: options.Deck = None,
    settings: options.Settings = None,
    database: options.Database = None,
    record: options.Record = None,
    overwrite: options.Overwrite = False,
    name: options.Name = None,
    seed: options.Seed = None,
    interval: options.SampleInterval = None,
    source: options.SourceName = None,
    allow_changes: options.AllowChanges = False,
    no_query_text: options.NoQueryText = False,
    prometheus: options.Prometheus = None,
    history: options.History = None,
    dbid: options.Dbid = None,
    ca_file: options.CaFile = None,
    save_replies: options.SaveReplies = None,
    duration: Annotated[
        str | None, typer.Option(metavar="TIME", help="End after this long, such as 30s or 5m.")
    ] = None,
    commands: Annotated[
        int | None, typer.Option(metavar="N", help="End after exactly this many user commands.")
    ] = None,
    at: Annotated[
        list[str] | None,
        typer.Option(
            metavar="'TIME COMMAND'", help="Give a command at this time. Can be repeated."
        ),
    ] = None,
    expect: Annotated[
        list[str] | None,
        typer.Option(
            metavar="CONDITION", help="Exit 1 unless this holds at the end. Can be repeated."
        ),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the summary as JSON.")] = False,
    stream: Annotated[
        bool, typer.Option("--stream", help="Print a line of JSON for each interval.")
    ] = False,
    quiet: Annotated[
        bool, typer.Option("--quiet", "-q", help="Show no progress, and only errors.")
    ] = False,
) -> None:
    """Run without a screen, and print a summary.

    With neither --duration nor --commands, it goes on until Ctrl-C, SIGTERM or ADAEND.

    \b
    Examples:
      nucmon run --duration 30s --set workload.think=0 --json
      nucmon run --duration 20s --at '10s nuclei=1' --expect 'etr[12s..] > 1000'
      nucmon run structure-full
      nucmon run --name night --db ./db &     # then: nucmon attach night
    """
    script = options.scenario_from(scenario, deck, settings, seed, interval, source)
    script = replace(
        options.limited(script, duration, commands),
        steps=[*script.steps, *map(_step, at or ())],
        expectations=[
            *script.expectations,
            *(Expectation(e, place="--expect") for e in expect or ()),
        ],
    )
    access = options.access_from(ca_file, save_replies)
    plan = options.Plan(
        script, name, database, record, overwrite, allow_changes, no_query_text, prometheus, access
    )
    plan = replace(plan, history=history, dbid=dbid)

    def attempt(plan: options.Plan, signals: Signals) -> bool:
        from nucmon.cli.headless import run_headless

        return run_headless(plan, signals, as_json=as_json, stream=stream, quiet=quiet)

    from nucmon.cli.asking import answering

    if not answering(plan, attempt, menus=False):
        raise typer.Exit(1)


def _step(text: str) -> Step:
    place = f"--at {quoted(text)}"
    with located(place):
        words = text.split(maxsplit=1)
        if len(words) < 2:
            raise InputError("give a time and then a command, in quotes: --at '10s LBP=64M'")
        return Step([words[1]], parse_duration(words[0]), place=place, when_place=place)
