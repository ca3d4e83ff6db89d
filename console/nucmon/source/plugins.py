"""Finds plugins by entry point, imports only the one asked for, and contains its failures."""

import os
import sys
import threading
import time
import weakref
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, wait
from functools import lru_cache
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any, TypeVar

from nucmon.errors import InputError, NucmonError, RunError
from nucmon.formats.passwords import hide_passwords
from nucmon.formats.text import clean, format_duration

if TYPE_CHECKING:
    from importlib.metadata import EntryPoints

SOURCES = "nucmon.sources"
GROUPS = (SOURCES, "nucmon.importers", "nucmon.advice", "nucmon.exporters")

LOAD_LIMIT_S = 30.0

_T = TypeVar("_T")
_Job = tuple[Callable[[], Any], Future[Any]]


class PluginError(RunError):
    """A plugin failed to load, raised what it should not, or did not answer in time."""


def plugin_names(group: str) -> list[str]:
    """The names installed in a group such as `nucmon.sources`."""
    return sorted(_entries(group).names)


def _entries(group: str) -> "EntryPoints":
    return _selector(tuple(sys.path))(group=group)


@lru_cache(1)
def _selector(path: tuple[str, ...]) -> Callable[..., "EntryPoints"]:
    """Reads a file of every installed package, so it is done once for each value of `sys.path`."""
    from importlib.metadata import entry_points

    return entry_points().select


def kind_of(group: str) -> str:
    """What one plugin of a group is called in a message."""
    return group.rpartition(".")[2].removesuffix("s").replace("advice", "advice rule")


class Plugin:
    """One loaded entry point. It runs on its own thread, so that it cannot hang its caller.

    The constructor imports it. That raises InputError if no plugin has the name, and PluginError if
    it cannot be loaded.
    """

    def __init__(self, group: str, name: str) -> None:
        found = [each for each in _entries(group) if each.name.lower() == name.lower()]
        if not found:
            raise InputError(
                f"There is no {kind_of(group)} named '{hide_passwords(clean(name))}'. "
                f"Installed: {', '.join(plugin_names(group)) or 'none'}."
            )
        self.entry = entry = found[0]
        self.title = f"The {kind_of(group)} {entry.name}"
        self._jobs: SimpleQueue[_Job | None] = SimpleQueue()
        self._overdue: Future[Any] | None = None
        self._progress_s = 0.0
        # A daemon, because a thread that hangs cannot be ended, and must not keep nucmon running.
        threading.Thread(target=_serve, args=[self._jobs], name=self.title, daemon=True).start()
        weakref.finalize(self, self._jobs.put, None)
        self.target: Any = self.call(entry.load, f"to load ({entry.value})", LOAD_LIMIT_S)

    def call(self, work: Callable[[], _T], doing: str, limit_s: float) -> _T:
        """Run `work` on the plugin's thread and return its result. It is not thread-safe.

        nucmon's own errors are raised unchanged. Any other exception, or no answer within
        `limit_s`, becomes a PluginError: "The source host failed {doing}: ...". While an earlier
        call still hangs, new calls fail at once. A generator must be consumed inside `work`.
        """
        if self.stuck:
            raise PluginError(f"{self.title} failed {doing}: an earlier call still hangs")
        outcome: Future[_T] = Future()
        self._progress_s = time.monotonic()
        self._jobs.put((work, outcome))
        while not wait([outcome], max(self._progress_s + limit_s - time.monotonic(), 0)).done:
            if time.monotonic() >= self._progress_s + limit_s:
                self._overdue = outcome
                cause = f"no answer within {format_duration(limit_s)}"
                raise PluginError(f"{self.title} failed {doing}: {cause}")
        error = outcome.exception()
        if error is None or isinstance(error, NucmonError) or os.environ.get("NUCMON_DEBUG"):
            return outcome.result()
        cause = hide_passwords(clean(f"{type(error).__name__}: {error}"))
        raise PluginError(f"{self.title} failed {doing}: {cause}") from error

    @property
    def stuck(self) -> bool:
        """Whether a call that ran out of time has still not returned."""
        return self._overdue is not None and not self._overdue.done()

    def fed(self, items: Iterable[_T]) -> Iterator[_T]:
        """Wrap the input of a long call, so that its time limit restarts with each item."""
        for item in items:
            self._progress_s = time.monotonic()
            yield item


def _serve(jobs: SimpleQueue[_Job | None]) -> None:
    while job := jobs.get():
        _carry_out(*job)
        del job  # a job may refer to the plugin, and this thread ends only when that is freed


def _carry_out(work: Callable[[], Any], outcome: Future[Any]) -> None:
    try:
        outcome.set_result(work())
    except BaseException as error:  # sys.exit() in a plugin must not end nucmon either
        outcome.set_exception(error)
