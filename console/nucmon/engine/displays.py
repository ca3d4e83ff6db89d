"""The answers of the operator's display commands, as lines that fit an 80-column console."""

import textwrap
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby

from nucmon.adabas.nucleus.catalog import MAX_NUCLEI, PARAMETERS
from nucmon.adabas.nucleus.rules import Values, shown
from nucmon.engine.jobs import every_job
from nucmon.engine.view import EngineView
from nucmon.errors import InputError
from nucmon.formats.text import (
    format_amount,
    format_latency,
    format_number,
    format_percent,
    listed,
    quoted,
)
from nucmon.metrics.catalog import FIGURES
from nucmon.metrics.figures import figures, percent, ratio
from nucmon.metrics.interval import Interval
from nucmon.metrics.schema import Row, Sample
from nucmon.metrics.tables import STANDARD

_COLUMNS = 58  # 80 columns, less the time and the message id
_MOST_ROWS = 20
_MOST_THREAD_ROWS = 250
_USERS_SEARCHED = 5000
_STATISTICS = (
    *("elapsed_s", "commands", "transactions", "backouts", "etr", "itr", "response_mean_us"),
    *("buffer_efficiency", "flushes", "structure_full", "cpu_busy_pct", "overhead_pct"),
)


def statistics(view: EngineView) -> list[str]:
    """DSTAT shows the totals since the start."""
    totals = figures(Interval(STANDARD, Sample(0.0, {}), view.sample))
    cells = [f"{FIGURES[n].label:<17}{FIGURES[n].format(totals[n]):>11}" for n in _STATISTICS]
    half = len(cells) // 2
    reads, writes = (_totals(view.rows("disks"), "container", n) for n in ("reads", "writes"))
    return [
        *("  ".join(pair) for pair in zip(cells[:half], cells[half:], strict=True)),
        *_table(("Container", ">Reads", ">Writes"), [(c, reads[c], writes[c]) for c in reads]),
    ]


def parameters(view: EngineView, nucleus: int | None) -> list[str]:
    """DPARM shows the settings in force."""
    values = view.settings.of(nucleus)
    names = [name for name in PARAMETERS if values.get(name) is not None]
    lines = []
    for group, members in groupby(names, key=lambda name: PARAMETERS[name].group):
        lines += _assignments(group, values, members)
    if nucleus is None:
        for number, own in sorted(view.settings.overrides.items()):
            lines += _assignments(f"Only nucleus {number}", own, own) if own else []
    return lines


def pools(view: EngineView, nucleus: int | None) -> list[str]:
    """DRES shows the size, use and peak of each pool."""
    view.settings.of(nucleus)
    rows = [
        (
            row["nucleus"] or "all",
            row["name"],
            *(format_amount(row[column], row["unit"]) for column in ("size", "used", "high")),
            format_percent(percent(row["high"], row["size"])),
        )
        for row in view.rows("pools")
        if nucleus is None or row["nucleus"] in (0, nucleus)
    ]
    return _table((">Nuc", "Pool", ">Size", ">In use", ">Highest", ">Of size"), rows)


def threads(view: EngineView, nucleus: int | None) -> list[str]:
    """DTH shows each thread that has had work."""
    view.settings.of(nucleus)
    every = view.inspect("threads", MAX_NUCLEI * _MOST_THREAD_ROWS)
    chosen = [row for row in every if nucleus in (None, row["nucleus"])]
    used = [row for row in chosen if row["commands"] or row["state"] != "idle"]
    used.sort(key=lambda row: (row["nucleus"], row["thread"]))
    columns = ("nucleus", "thread", "state", "command", "file", "commands")
    lines = _table(
        (">Nuc", ">Thread", "State", "Cmd", "File", ">Commands"),
        _cells(used[:_MOST_THREAD_ROWS], columns),
    )
    if len(used) > _MOST_THREAD_ROWS:
        lines.append(f"{len(used) - _MOST_THREAD_ROWS:,} more; DTH 2 shows nucleus 2 alone")
    return [*lines, f"Threads that have had work: {len(used):,} of {len(chosen):,}"]


def command_queue(view: EngineView) -> list[str]:
    """DCQ shows the commands that wait for a thread or a record."""
    queued, held_up = (
        sum(row[column] for row in view.rows("nuclei")) for column in ("queued", "waiting_for_hold")
    )
    waiting = [
        u for u in view.inspect("users", _USERS_SEARCHED) if u["state"] in ("queued", "hold")
    ]
    columns = ("user", "nucleus", "command", "file", "state")
    return [
        *_table((">User", ">Nuc", "Cmd", "File", "State"), _cells(waiting[:_MOST_ROWS], columns)),
        f"Commands waiting for a thread: {queued:,}; for a record: {held_up:,}",
    ]


def user_queue(view: EngineView) -> list[str]:
    """DUQ shows the users that are nearest to a time limit."""
    users = view.inspect("users", _MOST_ROWS)
    columns = ("user", "nucleus", "kind", "state", "command", "held", "limit")
    rows = [
        (*cells, format_amount(user["left_ms"], "milliseconds"))
        for user, cells in zip(users, _cells(users, columns), strict=True)
    ]
    heads = (">User", ">Nuc", "Kind", "State", "Cmd", ">Held", "Limit", ">Left")
    return [*_table(heads, rows), *count_users(view)]


def hold_queue(view: EngineView) -> list[str]:
    """DHQ shows the held records that have the most waiters."""
    columns = ("file", "isn", "user", "nucleus", "waiting", "waiters")
    rows = _cells(view.inspect("holds", _MOST_ROWS), columns)
    heads = ("File", ">ISN", ">Holder", ">Nuc", ">Waiting", "Waiters")
    return [*_table(heads, rows), *count_holds(view)]


def jobs(view: EngineView) -> list[str]:
    """DJOBS shows the jobs that have used the most CPU time."""
    every = sorted(every_job(view), key=lambda job: -job["cpu_us"])
    rows = [
        (
            *(str(job[column]) for column in ("job", "name", "state", "priority")),
            format_latency(job["cpu_us"]),
            format_latency(ratio(job["response_us"], job["transactions"])),
        )
        for job in every[:_MOST_ROWS]
    ]
    held = [str(job["job"]) for job in every if job["state"] == "held"]
    return [
        *_table((">Job", "Name", "State", ">Pty", ">CPU", ">Response"), rows),
        *_wrapped(f"Jobs: {len(every):,}; held: {' '.join(held[:_MOST_ROWS]) or 'none'}"),
    ]


def count_commands(view: EngineView) -> list[str]:
    """DNC counts the commands in the command queue."""
    return _count(view, "NC", "Commands queued or running")


def count_holds(view: EngineView) -> list[str]:
    """DNH counts the entries in the hold queue."""
    return _count(view, "NH", "Holds granted or awaited")


def count_users(view: EngineView) -> list[str]:
    """DNU counts the users."""
    return _count(view, "NU", "Users")


def file_use(view: EngineView, file: str | None) -> list[str]:
    """DFILUSE counts the commands for each file. Operators number the files from 1."""
    names, rows = view.file_names(), view.rows("commands")
    if file is None:
        commands = _totals(rows, "file", "commands")
        table = [(str(n), name, commands[name]) for n, name in enumerate(names, start=1)]
        return _table((">No", "File", ">Commands"), table) or ["No file is defined"]
    known = {key: n for i, n in enumerate(names, start=1) for key in (str(i), n.upper(), n)}
    name = known.get(file) or known.get(file.upper())
    if name is None:
        hint = f"there are {listed(names[:_MOST_ROWS])}" if names else "none is defined"
        raise InputError(f"there is no file {quoted(file)}; {hint}")
    by_type = _totals((row for row in rows if row["file"] == name), "command", "commands")
    return [
        *_table(("Cmd", ">Commands"), sorted(by_type.items())),
        f"Commands against {name}: {by_type.total():,}",
    ]


def _count(view: EngineView, pool: str, what: str) -> list[str]:
    used = [row["used"] for row in view.rows("pools") if row["name"] == pool]
    each = f" (by nucleus: {', '.join(map(str, used))})" if len(used) > 1 else ""
    return _wrapped(f"{what}: {sum(used):,}{each}")


def _assignments(heading: str, values: Values, names: Iterable[str]) -> list[str]:
    return _wrapped(f"{heading}: {' '.join(shown(values, name) for name in names)}")


def _wrapped(text: str) -> list[str]:
    return textwrap.wrap(text, _COLUMNS, subsequent_indent="  ", break_on_hyphens=False)


def _totals(rows: Iterable[Row], key: str, column: str) -> Counter[str]:
    totals: Counter[str] = Counter()
    for row in rows:
        totals[row[key]] += row[column]
    return totals


def _cells(rows: Iterable[Row], columns: Sequence[str]) -> list[list[object]]:
    """User numbers and ISNs are typed back in commands, so they get no thousands commas."""
    return [[str(row[c]) if c in ("user", "isn") else row[c] for c in columns] for row in rows]


def _table(heads: Sequence[str], rows: Sequence[Sequence[object]]) -> list[str]:
    """Format rows as aligned lines. A heading that begins with > aligns its column right."""
    if not rows:
        return []
    texts = [
        [head.lstrip(">") for head in heads],
        *([format_number(c) if isinstance(c, int) else str(c or "") for c in row] for row in rows),
    ]
    formats = [
        f"{'>' if head.startswith('>') else '<'}{max(len(row[n]) for row in texts)}"
        for n, head in enumerate(heads)
    ]
    return ["  ".join(map(format, row, formats)).rstrip() for row in texts]
