"""The `Link` to a run in another process, and how to find the writer of a recording."""

import threading
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Self

from nucmon.errors import NucmonError, RunError
from nucmon.live.attach.connection import Connection
from nucmon.live.attach.registry import LiveRun, live_runs
from nucmon.live.attach.remote_timeline import RemoteTimeline
from nucmon.live.commands import operations_of
from nucmon.live.link import Answer
from nucmon.live.pace import Pace
from nucmon.recording import files
from nucmon.recording.timeline import Problems

_POLL_S = 0.25


class RemoteLink:
    """The `Link` to a run in another process."""

    def __init__(self, live: LiveRun, *, read_only: bool = False) -> None:
        self.read_only = read_only
        self.failure: NucmonError | None = None  # why neither the run nor its file can be read
        with ExitStack() as opened:
            self._connection = opened.enter_context(Connection(live))
            self.timeline = RemoteTimeline(self._connection)
            opened.pop_all()
        self.operations = operations_of(self.timeline.run.description)
        self._refreshing = threading.Lock()
        self._closed = threading.Event()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def pace(self) -> Pace | None:
        return self.timeline.pace

    @property
    def ended(self) -> str | None:
        return str(self.failure) if self.failure else self.timeline.ended

    @property
    def failed(self) -> bool:
        return self.failure is not None or self.timeline.failed

    def follow(self) -> None:
        """Keep the timeline up to date. Until this is called it stays fixed, as reports need."""
        threading.Thread(target=self._follow, name="nucmon attach", daemon=True).start()

    def execute(self, line: str) -> Answer:
        if self.ended:
            return Answer(False, [f"{self.ended}, so it takes no more commands"])
        try:
            # A command may wait for the source. On its own connection it holds up no screen.
            with Connection(self._connection.live) as connection:
                answer = connection.execute(line, "attach", read_only=self.read_only)
        except NucmonError as error:
            return Answer(False, [str(error)])
        self._refresh()
        return answer

    def query(
        self, sql: str, problems: Problems | None = None
    ) -> tuple[list[str], list[list[Any]]]:
        columns, rows = self._connection.ask("query", sql, problems, timeout_s=None)
        return columns, rows

    def close(self) -> None:
        self._closed.set()
        with self._refreshing:
            self._connection.close()
            self.timeline.close()

    def _follow(self) -> None:
        while not self.ended and not self._closed.wait(_POLL_S):
            self._refresh()

    def _refresh(self) -> None:
        with self._refreshing:
            try:
                if not self._closed.is_set():
                    self.timeline.refresh()
            except NucmonError as error:
                self.failure = error


def find_writer(path: Path) -> RemoteLink | None:
    """A link to the live run that is writing this recording, if there is one.

    Raises BeingWrittenError if there is, but it cannot answer.
    """
    runs: list[LiveRun] = []
    with suppress(RunError):
        runs = [live for live in live_runs() if live.recording and files.same(live.recording, path)]
    if not runs:
        return None
    live = runs[0]
    whose = f"{path} is being written by your run {live.name} (process {live.pid})"
    if live.suspended:
        resume = f"Resume it with `fg` or `kill -CONT {live.pid}`"
        raise files.BeingWrittenError(f"{whose}, which is suspended. {resume}.")
    with suppress(RunError):
        return RemoteLink(live, read_only=True)
    if files.being_written(path):
        raise files.BeingWrittenError(f"{whose}, which does not answer. Try again shortly.")
    return None
