"""The parts of a Linux database's `Description`, whether it is watched live or imported."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from nucmon.adabas.linux.catalog import PARAMETERS
from nucmon.adabas.linux.tables import TABLES
from nucmon.metrics.declaring import rate, reading, standard
from nucmon.metrics.schema import Kind, OwnFigure, Table
from nucmon.settings.parameter import Parameter

NAME = "adabas-linux"
"""The name of every such description. It selects the Linux rules, and keeps out the mainframe's."""

STOP_USER = "STOPU"
"""The operation that advice offers against a culprit, if the source declares it."""

_HIT_RATE = "Logical reads that needed no disk read, which Linux calls the buffer pool's efficiency"

# Each figure, after the column of `system` that it needs.
_FIGURES: tuple[tuple[str, OwnFigure], ...] = (
    ("commands", standard("commands")),
    ("commands", standard("etr")),
    ("transactions", standard("transactions_per_s")),
    ("backouts", standard("backouts_per_s")),
    ("active_us", standard("active_commands")),
    ("wait_queued_us", standard("wait_queued_pct")),
    ("wait_read_us", standard("wait_read_pct")),
    ("wait_hold_us", standard("wait_hold_pct")),
    ("stated_hit_pct", replace(standard("hit_rate_pct", help=_HIT_RATE), of="stated_hit_pct")),
    ("logical_reads", standard("hit_rate_pct", help=_HIT_RATE)),  # the better of the two
    ("physical_reads", standard("reads_per_s")),
    ("blocks_flushed", standard("writes_per_s")),
    ("ios", rate("ios", "I/Os/s", "Reads and writes of all containers and logs")),
    ("flushes", standard("flushes")),
    ("flushes", standard("flushes_per_s")),
    ("throwbacks", rate("throwbacks", "Throw-backs/s", "Commands that began again", "lower")),
    ("users", reading("users", "Users", "Users with a session open")),
)


def tables(filled: Mapping[str, Collection[str]] | None = None) -> tuple[Table, ...]:
    """The tables with their figures: all of them, or only the columns that `filled` names.

    Screens leave out what a description lacks, so a source should name only what it can give.
    Key columns are always kept, and so is the table `system`.
    """
    system, *others = TABLES if filled is None else _narrowed({"system": (), **filled})
    columns = {column.name for column in system.columns}
    figures = {figure.name: figure for needed, figure in _FIGURES if needed in columns}
    return replace(system, figures=(standard("elapsed_s"), *figures.values())), *others


def parameters() -> tuple[Parameter, ...]:
    return tuple(PARAMETERS.values())


def _narrowed(filled: Mapping[str, Collection[str]]) -> Iterator[Table]:
    for table in TABLES:
        if table.name in filled:
            names = {*filled[table.name], *table.names(Kind.KEY)}
            yield replace(table, columns=tuple(c for c in table.columns if c.name in names))
