"""Every change and command goes through here to be parsed, checked, applied and recorded."""

import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

from nucmon.errors import InputError, NucmonError
from nucmon.formats.passwords import hide_passwords
from nucmon.formats.text import clean, format_duration
from nucmon.live import message_ids as ids
from nucmon.live.clocks import RealClock, VirtualClock
from nucmon.live.commands import (
    MARK,
    MAX_LINE_LENGTH,
    UNDO,
    Assignment,
    Call,
    Command,
    Inquiry,
    changes_something,
    needs_source,
    parse_command,
)
from nucmon.live.fair_lock import FairLock
from nucmon.live.link import Answer
from nucmon.settings.parameter import Value
from nucmon.settings.values import format_value
from nucmon.source import Change, Event, Shared, Source
from nucmon.source.virtual import PACING

if TYPE_CHECKING:  # DuckDB is imported only once the source is opening
    from nucmon.recording.recorder import Recorder


SOURCE_WAIT_S = 10.0
"""How long a command waits for a busy source. An attached console waits longer for its answer."""


class Operator:
    """Carries out commands on a source and records them. Any thread may call it.

    Whoever calls the source holds `source_lock`, so the source has one caller at a time. That
    lock may be held for long. The log has its own lock, which is taken second and only briefly.
    """

    def __init__(
        self,
        source: Source,
        recorder: "Recorder",
        clock: RealClock | VirtualClock,
        wait_s: float = SOURCE_WAIT_S,
    ) -> None:
        self.source_lock = FairLock()
        self.ended: str | None = None
        self._log_lock = threading.RLock()
        self._wait_s = wait_s
        self._clock = clock
        self._source = source
        self._shared = source if isinstance(source, Shared) else None
        self._recorder = recorder
        self._description = recorder.run.description
        self._parameters = {each.name: each for each in self._description.parameters}
        self._settings = dict(recorder.run.settings)  # for inquiries while the source is busy
        self._started_s = time.monotonic() - source.now()
        self._undo: list[Sequence[Assignment]] = []
        self._logged_t = 0.0

    def log(self, event: Event) -> None:
        """Record an event. Readers search by time, so time never runs backwards in the log."""
        with self._log_lock:
            self._logged_t = max(self._logged_t, event.t)
            self._recorder.log(replace(event, t=self._logged_t, text=hide_passwords(event.text)))

    def end(self, last: Event) -> None:
        """Log the run's last message, and refuse every later command."""
        with self._log_lock:
            try:
                self.log(last)
            finally:
                self.ended = last.text

    def collect_messages(self) -> None:
        """Log what the source has to report. The caller holds `source_lock`."""
        for event in self._source.events():
            self.log(event)
        for change in self._shared.outside_changes() if self._shared else ():
            self._record(change)
            was, now = (self._show(change.name, value) for value in (change.old, change.new))
            text = f"{change.name} changed from {was} to {now}, by {change.author}"
            self.log(Event(change.t, ids.CHANGED, "info", text, "change"))

    def execute(self, line: str, author: str, *, read_only: bool = False) -> Answer:
        """Carry out a command line. A mark, an inquiry or a mistake never waits for the source."""
        line = clean(line.replace("\t", " ").strip()[: MAX_LINE_LENGTH + 1])
        with ExitStack() as held:
            try:
                command = parse_command(self._description, line)
                if read_only and changes_something(command):
                    raise InputError(
                        "this console is read-only. Attach without --read-only to change"
                    )
                if needs_source(command):
                    held.enter_context(self._holding_source())
                ok, replies = True, self._carry_out(command, author, t := self._now())
            except NucmonError as error:
                ok, t, texts = False, self._now(), str(error).split("\n")
                replies = [Event(t, ids.REFUSAL, "error", text, "reply") for text in texts]
            with self._log_lock:
                if self.ended:
                    return Answer(False, [f"{self.ended}, so it takes no more commands"])
                outcome = ids.ACCEPTED if ok else ids.REFUSED
                self.log(Event(t, outcome, "info", f"{author}: {line}", "command"))
                return Answer(ok, self._answer(replies))

    def change(self, assignment: Assignment, author: str) -> Sequence[str]:
        """Apply values that are already parsed. A refusal raises InputError."""
        with self._holding_source():
            return self._answer(self._carry_out(assignment, author, self._now()))

    @contextmanager
    def _holding_source(self) -> Iterator[None]:
        with self.source_lock.within(self._wait_s) as free:
            if self.ended:
                raise InputError(f"{self.ended}, so it takes no more changes")
            if not free:
                raise InputError(
                    f"the source is still busy after {format_duration(self._wait_s)}, so this "
                    "command was not sent to it. Try again once it answers"
                )
            self.collect_messages()
            yield

    def _now(self) -> float:
        """Return the source's time. While the source is busy, work it out without asking."""
        with self.source_lock.within(0) as free:
            if free and not self.ended:
                return self._source.now()
        return self._clock.now() if self._clock.pace else time.monotonic() - self._started_s

    def _record(self, change: Change) -> None:
        self._recorder.record_change(change)
        if change.nucleus is None:
            self._settings[change.name] = change.new

    def _answer(self, replies: Sequence[Event]) -> list[str]:
        for reply in replies:
            self.log(reply)
        return [hide_passwords(reply.text) for reply in replies]

    def _carry_out(self, command: Command, author: str, t: float) -> list[Event]:
        match command:
            case Assignment():
                return self._assign(command, author, t)
            case Inquiry(parameter):
                with self.source_lock.within(0) as free:
                    if free and not self.ended:
                        self._settings = dict(self._source.settings())
                value = self._show(parameter.name, self._settings.get(parameter.name))
                lines: Sequence[str] = [f"{parameter.name} is {value}. {parameter.help}"]
            case Call(operation, _) if operation is UNDO:
                return self._take_back(author, t)
            case Call(operation, text) if operation is MARK:
                return [Event(t, ids.MARKED, "info", text or "Mark", "mark")]
            case Call(operation, argument) if operation in PACING:
                lines = [self._clock.operate(operation, argument)]
            case Call(operation, argument):
                lines = self._source.operate(operation.name, argument)
                if operation.changes and self._clock.pace and self._clock.pace.paused:
                    lines = [*lines, "Virtual time is paused, so this waits for RESUME"]
        return [Event(t, ids.REPLY, "info", text, "reply") for text in lines]

    def _assign(self, assignment: Assignment, author: str, t: float) -> list[Event]:
        overrides = self._overrides(assignment)
        old, replies = self._apply(assignment, author, t, resets=bool(overrides))
        if old:
            self._undo.append([Assignment(old, assignment.nucleus), *overrides])
        return replies

    def _take_back(self, author: str, t: float) -> list[Event]:
        if not self._undo:
            raise InputError("there is no change to undo")
        steps = self._undo[-1]
        self._source.check([(step.values, step.nucleus) for step in steps])
        replies = [reply for step in steps for reply in self._apply(step, author, t)[1]]
        self._undo.pop()  # only now, so that an UNDO that fails can be given again
        return replies

    def _overrides(self, assignment: Assignment) -> list[Assignment]:
        """Return the values of single nuclei that this change for the whole cluster replaces."""
        names = [name for name in assignment.values if self._parameters[name].per_nucleus]
        if assignment.nucleus is not None or not names:
            return []
        common = self._source.settings()
        overrides = []
        for nucleus in range(1, int(common.get("nuclei") or 0) + 1):
            own = self._source.settings(nucleus)
            if values := {name: own[name] for name in names if own[name] != common[name]}:
                overrides.append(Assignment(values, nucleus))
        return overrides

    def _apply(
        self, assignment: Assignment, author: str, t: float, *, resets: bool = False
    ) -> tuple[Mapping[str, Value], list[Event]]:
        """Apply a change, and return the values that would undo it together with the reply.

        `resets` says that some nucleus has its own value. The change then counts even if the
        cluster's value stays the same.
        """
        nucleus = assignment.nucleus
        applied = self._source.change(assignment.values, nucleus)
        where = "" if nucleus is None else f" on nucleus {nucleus}"
        replaced, replies = {}, []
        for name, (old, new) in applied.values.items():
            was, now = self._show(name, old), self._show(name, new)
            if old == new and not resets:
                replies.append(
                    Event(t, ids.REPLY, "info", f"{name} is already {now}{where}", "reply")
                )
                continue
            replaced[name] = old
            self._record(Change(t, author, name, old, new, nucleus))
            text = f"{name} changed from {was} to {now}{where}"
            if old == new:
                text = f"{name} is {now} on every nucleus"
            replies.append(Event(t, ids.CHANGED, "info", text, "change", nucleus))
        replies += [Event(t, ids.WARNING, "warning", text, "reply") for text in applied.warnings]
        return replaced if applied.undo is None else applied.undo, replies

    def _show(self, name: str, value: Value) -> str:
        return (
            "not set" if value is None else format_value(self._parameters[name], value) or "empty"
        )
