"""Describes a user, a file or a program, with links to the users and files that it involves."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import dropwhile
from operator import not_

from nucmon.analysis.top.columns import who
from nucmon.formats.text import format_amount, format_duration, format_percent
from nucmon.metrics.schema import Row
from nucmon.metrics.top_lists import WAITS
from nucmon.ui.draw.lines import Chunk, Line, fit, hang, printable
from nucmon.ui.model.frame import Frame
from nucmon.ui.panels.grid import Subject
from nucmon.ui.panels.top_grid import READING

Open = Callable[[Subject, Row], None]

_INDENT = 13
_MOST_LINKS = 12


class Describer:
    """Writes the lines of a window. `open_subject` is called when a link is followed."""

    def __init__(
        self, frame: Frame, width: int, open_subject: Open, jump: Callable[[float], None]
    ) -> None:
        self._frame = frame
        self._width = width
        self._open = open_subject
        self._jump = jump

    def describe(self, subject: Subject, row: Row) -> list[Line]:
        writers = {Subject.USER: self._user, Subject.FILE: self._file}
        return list(dropwhile(not_, writers.get(subject, self._program)(row)))

    def mentioned(self, row: Row) -> list[Line]:
        """Returns links to the user and the file that a row names."""
        user = row.get("user")
        users = [self._user_link({"user": user})] if isinstance(user, int) and user else []
        return [*self._links("User", users), *self._file_links("File", [row.get("file")])]

    def _user(self, row: Row) -> list[Line]:
        users, number = self._frame.users, row["user"]
        if users.is_another(row):
            return self._text("State", f"It has ended. {users.who(number)} has its number now.")
        about, awaited = users.about(number), users.awaited(number)
        holds = [f"{_record(hold)}{_behind(hold)}" for hold in users.holds(number)]
        holder = [self._user_link(awaited, f"{_record(awaited)}, held by ")] if awaited else []
        waiters = [self._user_link({"user": waiter}) for waiter in users.waiters(number)]
        name = row.get("name") or about.get("name")

        def is_it(other: Row) -> bool:
            return other.get("user") == number or bool(name and other.get("name") == name)

        busy = next(filter(is_it, self._ranked("users")), {})
        return [
            *self._text("State", _state(about) or "Unknown: the sample lists only some users."),
            *self._text("Transaction", _transaction(about)),
            *self._links("Waits for", holder),
            *self._text("Holds", "; ".join(holds)),
            *self._links("Waiters", waiters, users.waiting(number)),
            *self._range(),
            *self._links("Held up", map(self._blocking, filter(is_it, self._ranked("blockers")))),
            *self._text("Work", _work(busy)),
            *self._file_links("Files", _files(busy)),
            *self._slowest(filter(is_it, self._ranked("slowest"))),
        ]

    def _file(self, row: Row) -> list[Line]:
        name = row["file"]
        holds = [
            self._user_link(hold, f"ISN {hold.get('isn')}{_behind(hold)}, held by ")
            for hold in self._frame.latest.rows("holds")
            if hold.get("file") == name
        ]
        commands = [
            line
            for number, each in enumerate(self._ranked("commands", file=name))
            for line in self._text("Commands" * (not number), f"{each['command']}: {_work(each)}")
        ]
        return [
            *self._links("In hold", holds),
            *self._range(),
            *self._text("Work", _work(next(iter(self._ranked("files", file=name)), {}))),
            *commands,
            *self._busy_users(each for each in self._ranked("users") if name in _files(each)),
            *self._slowest(self._ranked("slowest", file=name)),
        ]

    def _program(self, row: Row) -> list[Line]:
        name = row["program"]
        blockers = [self._user_link(each) for each in self._ranked("blockers", program=name)]
        return [
            *self._range(),
            *self._text("Work", _work(next(iter(self._ranked("programs", program=name)), {}))),
            *self._busy_users(self._ranked("users", program=name)),
            *self._links("Blockers", blockers),
            *self._slowest(self._ranked("slowest", program=name)),
        ]

    def _ranked(self, key: str, **values: object) -> list[Row]:
        rows = self._frame.top(key) or ()
        return [row for row in rows if all(row.get(k) == value for k, value in values.items())]

    def _range(self) -> list[Line]:
        frame = self._frame
        ends = (self._clock(sample.t) for sample in (frame.interval.before, frame.interval.after))
        reading = [Chunk(f"  {READING}", "dim")] * (frame.top("users") is None)
        return [[], [Chunk("From {} to {}".format(*ends), "title"), *reading]]

    def _blocking(self, row: Row) -> Chunk:
        longest = row.get("longest_wait_ms")
        time = f" for {format_amount(longest, 'milliseconds')}" if longest else ""
        held_up = f"{_count(row['waiting'], 'user')}{time}"
        text = f"{held_up} at {self._clock(row['t'])}, on {_record(row)}"
        return Chunk(text, "accent", partial(self._jump, row["t"]))

    def _busy_users(self, rows: Iterable[Row]) -> list[Line]:
        links = [
            self._user_link(row, f"{format_amount(row['time_us'], 'microseconds'):>6}  ")
            for row in rows
        ]
        return self._links("Top users", links)

    def _slowest(self, rows: Iterable[Row]) -> list[Line]:
        if (row := next(iter(rows), None)) is None:
            return []
        time = format_amount(row["response_us"], "microseconds")
        wait = f", mostly {row['waited_for']}" if row.get("waited_for") else ""
        return self._text("Slowest", f"{_command(row)}: {time}{wait}, at {self._clock(row['t'])}")

    def _user_link(self, row: Row, before: str = "") -> Chunk:
        name = who(row) or self._frame.users.who(row["user"])
        text = f"{before}{name}, user {row['user']}" if name else f"{before}user {row['user']}"
        return Chunk(text, "accent", partial(self._open, Subject.USER, row))

    def _file_links(self, label: str, names: Iterable[str | None]) -> list[Line]:
        opens = partial(self._open, Subject.FILE)
        links = [Chunk(name, "accent", partial(opens, {"file": name})) for name in names if name]
        return self._links(label, links)

    def _links(self, label: str, links: Iterable[Chunk], count: int = 0) -> list[Line]:
        every = list(links)
        shown = [link._replace(text=printable(link.text)) for link in every[:_MOST_LINKS]]
        if (more := max(count, len(every)) - len(shown)) > 0:
            shown.append(Chunk(f"and {more:,} more" if shown else _count(more, "user"), "dim"))
        labels = [label, *[""] * len(shown)]
        return [[Chunk(fit(a, _INDENT), "dim"), b] for a, b in zip(labels, shown, strict=False)]

    def _text(self, label: str, text: str) -> list[Line]:
        return hang(Chunk(label, "dim"), _INDENT, text, self._width) if text else []

    def _clock(self, t: float) -> str:
        return f"{self._frame.wall_time(t):%H:%M:%S}"


def title_of(subject: Subject, row: Row, frame: Frame) -> str:
    if subject is Subject.USER:
        name = who(row) or frame.users.who(row["user"])
        return f"User {row['user']}: {name}" if name else f"User {row['user']}"
    return f"{subject.value.capitalize()} {row[subject.value] or 'without a name'}"


def _state(about: Row) -> str:
    if not (state := about.get("state")):
        return ""
    idle = f" for {_duration(about['idle_ms'])}" if about.get("idle_ms") else ""
    command = f"{', after' if state == 'idle' else ', in'} {_command(about)}"
    nucleus = f", on nucleus {about['nucleus']}" if about.get("nucleus") else ""
    node = f", from {about['node']}" if about.get("node") else ""
    process = f", process {about['process']}" if about.get("process") else ""
    return f"{state}{idle}{command * bool(about.get('command'))}{nucleus}{node}{process}"


def _transaction(about: Row) -> str:
    parts = []
    if about.get("transaction_ms") is not None:
        parts.append(f"open for {_duration(about['transaction_ms'])}")
    if about.get("held") is not None:
        parts.append(f"{_count(about['held'], 'record')} in hold")
    if about.get("limit") and about.get("left_ms") is not None:
        parts.append(f"{about['limit']} runs out in {_duration(about['left_ms'])}")
    return ", ".join(parts)


def _work(row: Row) -> str:
    parts = [_count(row["commands"], "command")] if row.get("commands") is not None else []
    if row.get("time_us") is not None:
        share = f" ({format_percent(row['share_pct'])} of all)" if row["share_pct"] else ""
        parts.append(f"{format_amount(row['time_us'], 'microseconds')}{share}")
    waits = ", ".join(
        f"{WAITS[name].lower()} {format_amount(row[name], 'microseconds')}"
        for name in sorted(filter(row.get, WAITS), key=row.__getitem__, reverse=True)
    )
    return ", ".join(parts) + (f". Waits: {waits}" if waits else "")


def _files(row: Row) -> Sequence[str]:
    return str(row.get("files") or "").split(", ")


def _command(row: Row) -> str:
    return f"{row.get('command')} on {row['file']}" if row.get("file") else str(row.get("command"))


def _record(row: Row) -> str:
    record = "a record" if row.get("isn") is None else f"ISN {row['isn']}"
    return f"{record} of {row['file']}" if row.get("file") else record


def _behind(hold: Row) -> str:
    return f" ({hold['waiting']:,} waiting)" if hold.get("waiting") else ""


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _duration(time_ms: int) -> str:
    return format_duration(time_ms / 1000)
