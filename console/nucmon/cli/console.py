"""`nucmon` without a command starts a run and opens the console on it."""

import shlex
import sys
from contextlib import ExitStack
from dataclasses import replace
from importlib import import_module
from typing import TYPE_CHECKING, Annotated

import typer

from nucmon.cli import completion, options
from nucmon.cli.screen import loading, need_terminal
from nucmon.cli.signals import Signals
from nucmon.errors import InputError
from nucmon.formats.text import clean
from nucmon.live.scenario.model import Scenario

if TYPE_CHECKING:
    from nucmon.cli.start import Started

_EARLY_SAMPLE_S = 0.15


def console(
    context: typer.Context,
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
    scenario: Annotated[
        str | None,
        typer.Option(
            metavar="SCENARIO",
            help="Play a scenario. Give its TOML file, or the name of a sample run.",
            autocompletion=completion.scenarios,
        ),
    ] = None,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Find out what is wrong with an Adabas database, who is behind it, and what to set.

    With no command, nucmon starts an engine under a light load and opens the live console on it.
    Every run is recorded.

    \b
    Examples:
      nucmon                          the live console; F1 explains each screen
      nucmon --deck nucleus.jcl       the same, on your own ADARUN cards
      nucmon replay structure-full    a recorded incident, and its cure
      nucmon --source adabas:URL      Adabas on Linux, through its REST server
      nucmon --source host            this machine's processes, disks and memory
      nucmon --source postgres:shop   a PostgreSQL server; it only watches
      nucmon --set machine=zec12      a modelled mainframe, in virtual time
      nucmon advise last              what is wrong in your last run
      nucmon run --duration 30s --expect 'etr > 1000' --json

    Exit status: 0 done, 1 an expectation or check failed, 2 bad input, 3 the run itself failed.
    """
    if version:
        from importlib import metadata

        print("nucmon", metadata.version("nucmon"))
        raise typer.Exit
    if command := context.invoked_subcommand:
        if seed is not None or any(context.params.values()):
            raise InputError(f"options go after the command: nucmon {command} --help lists them")
        return
    script = options.scenario_from(scenario, deck, settings, seed, interval, source)
    access = options.access_from(ca_file, save_replies)
    plan = options.Plan(
        script, name, database, record, overwrite, allow_changes, no_query_text, prometheus, access
    )
    if not _open(replace(plan, history=history, dbid=dbid)):
        raise typer.Exit(1)


def default_console() -> None:
    """Does what `console` does when it is given no options."""
    _open(options.Plan(Scenario(), None, None, None, False))


def _open(plan: options.Plan) -> bool:
    need_terminal("For a run without one, use `nucmon run`, as in: nucmon run --duration 30s")

    from nucmon.cli.asking import answering

    return answering(plan, _show, menus=True)


def _show(plan: options.Plan, signals: Signals) -> bool:
    """Runs the console, and returns whether the scenario's expectations held, if it has any."""
    with ExitStack() as stack:
        with loading():
            run = _start(plan, stack)

        from nucmon.ui.launch import show_live

        show_live(run.session, should_leave=signals.any, deck=plan.scenario.deck)
    lines = [
        *filter(None, [run.session.timeline.stopped]),
        *run.script.refusals,
        *(verdict.message for verdict in run.script.verdicts),
        f"Replay this run with: nucmon replay {shlex.quote(str(run.session.timeline.path))}",
    ]
    print(*map(clean, lines), sep="\n", file=sys.stderr)
    run.check_results()
    return run.script.passed


def _start(plan: options.Plan, stack: ExitStack) -> "Started":
    """Starts the run, and meanwhile imports what its recording and its screens need."""
    from concurrent.futures import ThreadPoolExecutor

    from nucmon.cli.start import started
    from nucmon.live.configuration import load_config

    config = load_config()
    if config.theme or config.keys:  # checking these needs Textual, which is slow to import
        from nucmon.ui.launch import check_config

        check_config(config)
    # Making the database and the recording release the GIL. Leaving the pool waits for the run to
    # start, even if an import fails.
    with ThreadPoolExecutor(1) as pool:
        starting = pool.submit(stack.enter_context, started(plan, early_s=_EARLY_SAMPLE_S))
        import_module("nucmon.recording.recorder")
        import_module("nucmon.ui.launch")
    return starting.result()
