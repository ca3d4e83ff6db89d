"""The Users screen, which shows held records, waiting users and their commands."""

from collections.abc import Sequence

from nucmon.analysis.top.columns import who
from nucmon.formats.text import format_duration, format_latency
from nucmon.metrics.figures import ratio
from nucmon.metrics.schema import Row
from nucmon.ui.keys import Action
from nucmon.ui.model.frame import Frame
from nucmon.ui.model.users import waiters_of
from nucmon.ui.panels.columns import GridColumn, any_ink, state_ink, words
from nucmon.ui.panels.grid import Grid, Subject
from nucmon.ui.panels.panel import Across, Down, Layout
from nucmon.ui.screens.screen import ListScreen
from nucmon.ui.shell import Shell

_SOON_MS = 10_000

_NUCLEUS = GridColumn("Nuc", "nucleus", 4, str, rank=2)
_COMMAND = words("Cmd", "command", 4)
_FILE = words("File", "file", 10, grow=6)
_WHO = words(
    "Name", "who", 12, "The user's name, with its program in brackets", grow=16, needs="name"
)
_TOTAL = GridColumn("Total", "total", 9, help="Since the statistics were restarted")
_RATE = GridColumn("Per sec", "rate", 8, help="Commands a second")

_HOLDS = (
    _FILE,
    GridColumn("ISN", "isn", 6, str),
    GridColumn("Holder", "user", 7, str),
    _WHO,
    _NUCLEUS,
    GridColumn("Waiting", "waiting", 8, ink=lambda _: "warning"),
    words("Waiters", "waiters", 8, "The first of them, by name or number", grow=40, rank=1),
)
_USERS = (
    GridColumn("User", "user", 6, str),
    _WHO,
    _NUCLEUS,
    words("Kind", "kind", 9, rank=3),
    words("State", "state", 6, ink=state_ink),
    _COMMAND,
    words("File", "file", 10, rank=2),
    GridColumn("Held", "held", 5),
    words("Limit", "limit", 5, rank=1),
    GridColumn(
        "Left",
        "left_ms",
        7,
        lambda left_ms: format_duration(left_ms / 1000),
        ink=lambda left_ms: "warning" if left_ms < _SOON_MS else "",
    ),
)
_COMMANDS = (
    _COMMAND,
    _FILE,
    _RATE,
    GridColumn(
        "Mean", "mean_us", 7, format_latency, "Mean response time", rank=1, needs="response_us"
    ),
    GridColumn("p50", "p50_ns", 7, lambda time_ns: format_latency(time_ns / 1000)),
    GridColumn("p99", "p99_ns", 7, lambda time_ns: format_latency(time_ns / 1000)),
    _TOTAL,
)
_RESPONSES = (
    GridColumn("Rsp", "code", 4, str),
    GridColumn("Sub", "subcode", 4, str),
    words("Meaning", "meaning", 16, grow=50),
    words("Parameter", "parameter", 10, ink=lambda _: "accent"),
    GridColumn("Per sec", "rate", 8, help="Commands a second answered with it", ink=any_ink),
    _TOTAL,
)
_SLOWEST = (
    GridColumn("Response", "response_us", 9, format_latency),
    words("Waited for", "waited_for", 11, ink=state_ink),
    _COMMAND,
    _FILE,
    GridColumn("User", "user", 6, str),
    _WHO,
    _NUCLEUS,
)


class UsersScreen(ListScreen):
    name = "Users"
    help = (
        "Who holds which record and who waits, the time left before a limit, commands by type "
        "and file, response codes and the slowest commands."
    )
    commands = ("WRKACTJOB", "HOLDS")
    tables = ("users", "holds", "commands", "responses", "slow_commands")
    keys = (Action.OPEN, Action.PANEL, Action.SORT, Action.FILTER)

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        holds = _as_sampled("Records in hold", "holds", _HOLDS, 10, "No record is in hold")
        users = _as_sampled("Users nearest a time limit", "users", _USERS, 10, "No user")
        slowest = _as_sampled("Slowest commands", "slow_commands", _SLOWEST, 5, "No command ended")
        commands = Grid(
            "Commands",
            _commands,
            _COMMANDS,
            table="commands",
            identity=("command", "file"),
            order="total",
            empty="No command so far",
            room=10,
            stretches=True,
        )
        responses = Grid(
            "Response codes",
            lambda frame: _counted(frame, "responses"),
            _RESPONSES,
            table="responses",
            identity=("code", "subcode"),
            order="total",
            empty="Only 0 (success) and 3 (end of list)",
            room=3,
        )
        self._small = (Down(holds, users), commands, Down(slowest, responses))
        self._roomy = (Down(Across(holds, users), Across(commands, slowest), responses), commands)

    def about(self) -> str:
        frame, text = self.shell.cursor.frame, self.help
        if "jobs" in frame.track.offer.tables:
            text += " CPU-heavy jobs have user numbers from 800001, and batch jobs from 900001."
        if any(operation.name == "STOPU" for operation in frame.description.operations):
            text += " Open a user to stop it, or type STOPU=USER."
        return text

    def views(self, frame: Frame) -> Sequence[Layout]:
        return self._roomy if self.roomy else self._small


def _as_sampled(
    title: str, table: str, columns: Sequence[GridColumn], room: int, empty: str
) -> Grid:
    def rows(frame: Frame) -> list[Row]:
        return [_with_names(frame, row) for row in frame.latest.rows(table)]

    return Grid(title, rows, columns, table=table, room=room, empty=empty, subject=Subject.USER)


def _with_names(frame: Frame, row: Row) -> Row:
    names = [frame.users.about(user).get("name") for user in waiters_of(row)]
    waiters = {"waiters": ", ".join(map(str, names))} if names and all(names) else {}
    return {**row, "who": who(row), **waiters}


def _counted(frame: Frame, table: str) -> list[Row]:
    """Both intervals end at the same sample, so their rows are in the same order."""
    pairs = zip(frame.interval.rows(table), frame.total.rows(table), strict=True)
    return [
        {**row, "rate": frame.interval.rate(row.get("commands")), "total": total.get("commands")}
        for row, total in pairs
    ]


def _commands(frame: Frame) -> list[Row]:
    rows = _counted(frame, "commands")
    return [{**row, "mean_us": ratio(row.get("response_us"), row.get("commands"))} for row in rows]
