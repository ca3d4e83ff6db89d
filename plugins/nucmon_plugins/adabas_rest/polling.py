"""Decides when to ask for each topic, keeps its last answer, and reports its failures once."""

import math
import time
from collections.abc import Callable, Mapping
from typing import Generic, TypeVar

from nucmon.source import Level
from nucmon_plugins.adabas_rest import message_ids as ids
from nucmon_plugins.adabas_rest.client import (
    DATABASES,
    Client,
    CostlyReplyError,
    RefusedError,
    ServerError,
    UnreachableError,
)
from nucmon_plugins.adabas_rest.fields import BrokenReplyError, Fields

STANDARD_TIMES = {"rfc3339": "true"}
Say = Callable[[str, Level, str], None]

REPLY_LIMIT_S = 2.0
_ROUND_S = 2.5  # no request starts later in a sample, so that it ends within a plugin's limit
_EARLY_S = 0.25  # a period of whole intervals must not be missed by a moment
_SOONEST_S = 1.0
_LIST_BYTES_PER_S = 100_000
_RETRY_S = 5.0
_COSTLY_PAUSES_S = (0.0, 5.0, 30.0)  # after one slow or huge reply, after two, and after more
_NOT_OFFERED_PAUSE_S = 300.0

_T = TypeVar("_T")


def fetch(
    client: Client, path: str, read: Callable[[Fields], _T], query: Mapping[str, str] | None = None
) -> tuple[_T, int]:
    """Returns what `read` makes of a reply, and the reply's size. Raises ServerError."""
    reply, size_bytes = client.ask("GET", path, query, REPLY_LIMIT_S)
    try:
        return read(reply), size_bytes
    except BrokenReplyError as error:
        topic = path.rpartition("/")[2]
        raise ServerError(f"The server's reply for {topic} is broken: {error}") from None


class Poller:
    """What the topics of one database share. A round is the requests of one sample."""

    def __init__(self, client: Client, say: Say) -> None:
        self.client = client
        self.say = say
        self.base = f"{DATABASES}/{client.address.dbid}"
        self.generation = 0
        self._deadline_s = math.inf

    def begin_round(self) -> None:
        self._deadline_s = time.monotonic() + _ROUND_S

    def forget(self) -> None:
        """Discard every kept answer and pause, because the nucleus may be another by now."""
        self.generation += 1

    @property
    def out_of_time(self) -> bool:
        return time.monotonic() > self._deadline_s


class Topic(Generic[_T]):
    """One request. With a period of 0 it is made for every sample. A `newer` one is not in 7.0."""

    def __init__(
        self,
        poller: Poller,
        name: str,
        read: Callable[[Fields], _T],
        period_s: float = 0.0,
        query: Mapping[str, str] | None = None,
        *,
        newer: bool = False,
    ) -> None:
        self.name = name
        self.value: _T | None = None
        self.failure: ServerError | None = None
        self.read_s = -math.inf
        self.offered = not newer
        self._poller = poller
        self._read = read
        self._period_s = period_s
        self._query = query
        self._generation = poller.generation
        self._due_s = self._soonest_s = 0.0
        self._costly = 0
        self._reported = ""

    def poll(self, *, urgent: bool = False) -> _T | None:
        """Asks again when that is due, or sooner if `urgent`. It raises only UnreachableError."""
        if self._generation != self._poller.generation:
            self._generation, self.value = self._poller.generation, None
            self._due_s = self._soonest_s = 0.0
        now_s = time.monotonic()
        if now_s + _EARLY_S < (self._soonest_s if urgent else self._due_s):
            return self.value
        self.value = None
        if self._poller.out_of_time:
            self.failure = ServerError(
                f"The server is too slow to be asked for {self.name} as well"
            )
        else:
            self._ask(now_s)
        return self.value

    def report(self) -> None:
        """Logs a failure when it begins, when its cause changes, and when it is over."""
        failure = str(self.failure or "")
        if failure and failure != self._reported:
            self._poller.say(ids.TOPIC_FAILED, "warning", f"{failure}. Its figures are unknown")
        elif self._reported and not failure:
            self._poller.say(ids.TOPIC_RECOVERED, "info", f"The server gives {self.name} again")
        self._reported = failure

    def _ask(self, now_s: float) -> None:
        path = f"{self._poller.base}/{self.name}"
        try:
            self.value, size_bytes = fetch(self._poller.client, path, self._read, self._query)
        except UnreachableError:
            raise
        except ServerError as error:
            absent = isinstance(error, RefusedError) and not self.offered
            self.failure = None if absent else error
            pause_s = min(self._period_s, _RETRY_S)
            if absent:
                pause_s = _NOT_OFFERED_PAUSE_S
            elif isinstance(error, CostlyReplyError):
                pause_s = max(pause_s, _COSTLY_PAUSES_S[self._costly])
                self._costly = min(self._costly + 1, len(_COSTLY_PAUSES_S) - 1)
            self._due_s = self._soonest_s = now_s + pause_s
            return
        self.failure, self.offered, self.read_s, self._costly = None, True, now_s, 0
        least_s = max(size_bytes / _LIST_BYTES_PER_S, _SOONEST_S) if self._period_s else 0.0
        self._soonest_s, self._due_s = now_s + least_s, now_s + max(self._period_s, least_s)
