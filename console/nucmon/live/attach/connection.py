"""The client's end of a run's socket."""

import json
import math
import socket
import threading
import time
from typing import Any, Self

from nucmon.errors import InputError, RunError
from nucmon.live.attach import wire
from nucmon.live.attach.registry import LiveRun, connect
from nucmon.live.link import Answer

_TIMEOUT_S = 15.0
_BUSY_TIMEOUT_S = 120.0  # an engine that saturates the processors leaves few for the replies


class ConnectionLostError(RunError):
    """The run ended, was killed, or stopped answering."""


class Connection:
    """Sends requests to a live run, one at a time."""

    def __init__(self, live: LiveRun) -> None:
        self.live = live
        self._lock = threading.Lock()
        try:
            self._socket = connect(live.socket, _TIMEOUT_S)
        except OSError as error:
            raise ConnectionLostError(f"cannot reach the run {live.name}: {error}") from None
        self._replies = self._socket.makefile("rb")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def ask(self, what: str, *arguments: object, timeout_s: float | None = _BUSY_TIMEOUT_S) -> Any:
        with self._lock:
            try:
                self._socket.sendall(wire.encode({"ask": what, "with": arguments}))
                self._await_reply(timeout_s)
                reply = json.loads(self._replies.readline())
            except (OSError, ValueError) as error:
                self.close()  # a late reply would be taken for the next request's
                how = "does not answer" if isinstance(error, TimeoutError) else "has gone away"
                raise ConnectionLostError(f"The run {self.live.name} {how}") from None
        if "error" in reply:
            raise (InputError if reply["refused"] else RunError)(reply["error"])
        return reply["result"]

    def execute(self, line: str, author: str, *, read_only: bool = False) -> Answer:
        return Answer(**self.ask("execute", line, author, read_only))

    def close(self) -> None:
        self._replies.close()
        self._socket.close()

    def _await_reply(self, timeout_s: float | None) -> None:
        """A busy run is given the whole time, but a suspended one only `_TIMEOUT_S`."""
        deadline = time.monotonic() + (timeout_s or math.inf)
        while True:
            try:
                self._socket.recv(1, socket.MSG_PEEK)
                return
            except TimeoutError:
                if time.monotonic() > deadline or self.live.suspended:
                    raise
