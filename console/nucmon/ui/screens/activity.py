"""The Activity screen, modelled on WRKSYSACT. It lists threads and tasks, busiest first."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from enum import StrEnum, auto
from functools import lru_cache, partial

from nucmon.analysis.listed import every_cell
from nucmon.metrics.figures import TIME_SHARES, percent
from nucmon.metrics.interval import Interval
from nucmon.metrics.schema import Row, Table
from nucmon.metrics.tables import THREAD_STATES
from nucmon.source.look import Cell, RowList
from nucmon.ui.draw.lines import Line
from nucmon.ui.keys import Action, Handlers
from nucmon.ui.model.frame import Frame
from nucmon.ui.panels.columns import GridColumn, gauge, share, state_ink, words
from nucmon.ui.panels.declared_grid import declared_grid
from nucmon.ui.panels.facts import Facts, figure
from nucmon.ui.panels.grid import Grid
from nucmon.ui.panels.panel import Across, Down, Layout
from nucmon.ui.panels.thread_map import ThreadMap, state_letters
from nucmon.ui.screens.screen import ListScreen
from nucmon.ui.shell import Shell

_MAP_FROM_WIDTH = 170
_ACTIVE_FROM_CPU_PCT = 1
_SHORT_TITLES = {"priority": "Pty", "running_priority": "Runs at", "transactions": "Trans/s"}
_RATES = ("commands", "sync_io", "async_io")
_SHARES = ("cpu_us", "wait_read_us", "wait_log_us", "wait_full_us", "wait_flush_us")
_NOTHING = dict.fromkeys((*_RATES, *_SHARES, "wait_us"), 0)


def _wait(title: str, key: str, ink: str, what: str) -> GridColumn:
    text = f"Time waiting for {what}"
    return gauge(title, key, text, ink=lambda _: ink, grow=16)


_NAME = words(
    "Thread/task",
    "name",
    12,
    "Nnn.Tnnn is a nucleus's thread, and Nnn.OTHERS the sum of its less busy ones. CFINTnn is a "
    "nucleus's overhead; on a governed machine that is DISPATCHnn, and CFINTnn a processor's "
    "charge past the knee. LOGnn writes WORK and PLOG, FLUSH runs the buffer flush, IO completes "
    "reads and writes, MONITOR samples the nuclei, and USERSnn are the built-in users. On a "
    "modelled machine, JOBS is the users' own logic and NETWORK the Net-Work lines",
    ink=lambda name: "flush" if name.startswith("CFINT") else "",
)
_KIND = words("Type", "kind", 8, "Thread, or the kind of task", rank=3, ink=lambda _: "dim")
_STATE = words(
    "State",
    "state",
    10,
    "Its state at the moment of the sample. Full is a structure-full wait. Active means that it "
    "was between two pieces of work, but used CPU in the interval",
    ink=state_ink,
)
_COMMAND = words("Cmd", "command", 3, rank=1)
_FILE = words("File", "file", 10, rank=2, grow=4)
_USER = GridColumn("User", "user", 6, str, rank=4)
_USER_NAME = words(
    "Name", "who", 14, "Its user's name, with its program in brackets", rank=3, grow=12
)
_CPU = gauge(
    "CPU",
    "cpu_us",
    "Its share of one processor. A task that runs on several can pass 100%",
    ink=lambda _: "cpu",
)
_COMMANDS = GridColumn("Cmds/s", "commands", 7, help="User commands completed a second")
_SYNC = GridColumn("Sync I/O", "sync_io", 9, help="Reads that it made and waited for, each second")
_ASYNC = GridColumn(
    "Async I/O",
    "async_io",
    10,
    help="Blocks that a thread changed, or writes that a task made, each second",
)
_WAITING = share(
    "Wait", "wait_us", "Share of the interval spent in any wait", rank=5, needs="wait_read_us"
)
_WAITS = (
    _wait("Read", "wait_read_us", "read", "blocks from disk"),
    _wait("Log write", "wait_log_us", "log", "WORK and PLOG"),
    _wait("Str full", "wait_full_us", "full", "room in the shared cache"),
    _wait("Flush", "wait_flush_us", "flush", "a buffer flush"),
)
_WHO = (_NAME, _KIND, _STATE, _COMMAND, _FILE, _USER, _USER_NAME)
_VIEWS = {
    "summary": (*_WHO, _CPU, _COMMANDS, _SYNC, _ASYNC, _WAITING),
    "waits": (_NAME, _STATE, replace(_CPU, grow=16), *_WAITS, _WAITING),
    "work": (
        *_WHO,
        _COMMANDS,
        replace(_CPU, rank=1),
        replace(_WAITING, gauge=True, grow=40, rank=0),
    ),
}


class _Only(StrEnum):
    THREADS = auto()
    TASKS = auto()


class ActivityScreen(ListScreen):
    name = "Activity"
    help = "Every thread and task with what it did in the last interval, the busiest first."
    commands = ("WRKSYSACT",)
    tables = ("threads", "tasks", "jobs")
    keys = (Action.SORT, Action.FILTER, Action.THREADS, Action.TASKS, Action.OPEN)

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self._only: _Only | None = None
        self._wide = False
        offer = shell.cursor.frame.track.offer
        has_waits = any(not offer.lacks_column("threads", column.key) for column in _WAITS)
        has_names = "top_users" in offer.tables and "user" in offer.tables.get("threads", ())
        self._column_sets = [
            (view, [column for column in columns if has_names or column is not _USER_NAME])
            for view, columns in _VIEWS.items()
            if has_waits or _WAITS[0] not in columns
        ]
        self._list = Grid(
            "Threads and tasks", _rows, (), table="threads", identity=("name",), order="cpu_us"
        )
        self._list.also = ("tasks", "nuclei")
        self._list.details = (*self._column_sets[0][1], *_WAITS)
        shares = (figure(name, gauge=True) for name in TIME_SHARES)
        side = Down(Facts("Where commands spend their time", *shares), ThreadMap())
        self._with_map = Across(self._list, side, weights=(3, 1))
        tables = shell.cursor.frame.description.tables
        self._jobs = [declared_grid(_jobs(each), tables) for each in tables if each.name == "jobs"]
        for grid in self._jobs:
            grid.source = partial(_with_cfint, grid.source)

    def views(self, frame: Frame) -> Sequence[Layout]:
        jobs = self._jobs if frame.latest.rows("jobs") else []
        return [*jobs, *[self._with_map if self._wide else self._list] * len(self._column_sets)]

    def offered_keys(self) -> Sequence[Action]:
        has_tasks = "tasks" in self.shell.cursor.frame.track.offer.tables
        return (
            self.keys
            if self.grid is self._list and has_tasks
            else (Action.OPEN, Action.SORT, Action.FILTER)
        )

    def draw(self, frame: Frame, width: int, height: int) -> list[Line]:
        self._wide = width >= _MAP_FROM_WIDTH and bool(frame.latest.rows("nuclei"))
        number, count = self.place(frame)
        view, self._list.columns = self._column_sets[(number - 1 - count) % len(self._column_sets)]
        self._list.remark = f"{view}, {self._only} only" if self._only else view
        return super().draw(frame, width, height)

    def handlers(self) -> Handlers:
        return {
            **super().handlers(),
            Action.THREADS: partial(self._toggle, _Only.THREADS),
            Action.TASKS: partial(self._toggle, _Only.TASKS),
        }

    def _toggle(self, only: _Only) -> None:
        self._only = None if self._only is only else only
        self._list.source = partial(_rows, only=self._only)
        self._list.choose(0)


def _jobs(table: Table) -> RowList:
    """Lists every column of `jobs` except the job number, which only row actions need."""
    names = {column.name for column in table.columns}
    mean = Cell("response_us", "Response", over="transactions")
    cells = tuple(
        replace(mean, rank=cell.rank) if cell.column == mean.column and mean.over in names else cell
        for cell in every_cell(table)
        if cell.column != "job"
    )
    cells = tuple(replace(cell, title=_SHORT_TITLES.get(cell.column, cell.title)) for cell in cells)
    return RowList("Jobs", table.name, cells, "CPU")


def _with_cfint(jobs: Callable[[Frame], Sequence[Row]], frame: Frame) -> list[Row]:
    """Overhead competes with the jobs for the processors, so it is ranked among them."""
    interval = frame.latest
    tasks = (_per_second(interval, t) for t in interval.rows("tasks") if t.get("kind") == "cfint")
    overhead = ({"name": t["name"], "class": "system", "cpu_pct": t["cpu_us"]} for t in tasks)
    return [*jobs(frame), *overhead]


def _rows(frame: Frame, only: _Only | None = None) -> list[Row]:
    interval = frame.latest  # threads are counted from one sample to the next only
    tasks = [] if only is _Only.THREADS else interval.rows("tasks")
    rows = [_per_second(interval, task) for task in tasks]
    return rows if only is _Only.TASKS else [*rows, *_threads(frame)]


def _threads(frame: Frame) -> Iterator[Row]:
    interval, busy = frame.latest, set()
    for row in interval.rows("threads"):
        busy.add(place := (row.get("nucleus") or 1, row["thread"]))
        names = {"name": _name(*place), "kind": "thread", "who": frame.users.who(row.get("user"))}
        yield {**_per_second(interval, row), **names}
    for nucleus in interval.rows("nuclei"):
        number = nucleus["nucleus"]
        # If thread 0 sums the less busy threads, an unlisted thread may not have been idle.
        counted = (number, 0) not in busy
        for thread, letter in enumerate(state_letters(nucleus), 1):
            if (number, thread) not in busy:
                yield _unlisted(number, thread, letter, counted)


@lru_cache(16384)
def _unlisted(nucleus: int, thread: int, letter: str, counted: bool) -> Row:
    """Returns the row of an unlisted thread. It is cached, as thousands repeat in each sample."""
    row = {"name": _name(nucleus, thread), "kind": "thread", "state": THREAD_STATES.get(letter)}
    return {**row, **_NOTHING} if counted else row


def _name(nucleus: int, thread: int) -> str:
    return f"N{nucleus:02}.T{thread:03}" if thread else f"N{nucleus:02}.OTHERS"


def _per_second(interval: Interval, row: Row) -> Row:
    shares = {key: percent(row.get(key), interval.seconds * 1e6) for key in _SHARES}
    waits = [share for key, share in shares.items() if key != "cpu_us" and share is not None]
    rates = {key: interval.rate(row.get(key)) for key in _RATES}
    state = row.get("state") or None
    if state == "idle" and (shares["cpu_us"] or 0) >= _ACTIVE_FROM_CPU_PCT:
        state = "active"
    rest = {"state": state, "wait_us": sum(waits) if waits else None}
    return {**row, **rates, **shares, **rest}
