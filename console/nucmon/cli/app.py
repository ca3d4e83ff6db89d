"""Registers the commands of `nucmon`."""

from collections.abc import Callable

import typer

from nucmon.cli.advise import advise
from nucmon.cli.attach import attach
from nucmon.cli.check import check
from nucmon.cli.compare import compare
from nucmon.cli.console import console
from nucmon.cli.export import export
from nucmon.cli.history import history
from nucmon.cli.importing import import_
from nucmon.cli.listing import listing
from nucmon.cli.plan import plan
from nucmon.cli.plugins import plugins
from nucmon.cli.profile import profile
from nucmon.cli.replay import replay
from nucmon.cli.report import report
from nucmon.cli.run import run
from nucmon.cli.scenario import scenario
from nucmon.cli.send import send
from nucmon.cli.sql import sql
from nucmon.cli.suite import test
from nucmon.cli.sweep import sweep
from nucmon.cli.tune import tune
from nucmon.cli.validate import validate
from nucmon.cli.verify import verify
from nucmon.cli.whatif import whatif

# The help is plain text, because drawing it with Rich would double the time that --help takes.
app = typer.Typer(
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
app.callback(invoke_without_command=True, subcommand_metavar="[COMMAND [ARGS]...]")(console)
# The help lists them in this order: running, reading recordings, tuning, and the rest.
_COMMANDS: tuple[Callable[..., None], ...] = (
    *(run, test, attach, send),
    *(listing, replay, report, compare, sql, export, scenario),
    *(check, import_, history, advise, whatif, plan, sweep, tune),
    *(verify, validate, profile, plugins),
)
_NAMES = {"listing": "list", "import_": "import"}
for command in _COMMANDS:
    app.command(_NAMES.get(command.__name__))(command)
