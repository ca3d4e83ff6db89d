"""A lock that serves waiting threads in order."""

import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager


class FairLock:
    """A re-entrant lock that waiting threads get in the order in which they asked.

    With a plain lock, a thread that runs a model flat out would starve the others.
    """

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._queue: deque[int] = deque()  # thread ids; the first one holds the lock
        self._depth = 0

    def __enter__(self) -> None:
        self._acquire(None)

    def __exit__(self, *exception: object) -> None:
        with self._changed:
            self._depth -= 1
            if not self._depth:
                self._leave(threading.get_ident())

    @contextmanager
    def within(self, timeout_s: float) -> Iterator[bool]:
        """Hold the lock if it becomes free in time, and yield whether it did."""
        acquired = self._acquire(timeout_s)
        try:
            yield acquired
        finally:
            if acquired:
                self.__exit__()

    def _acquire(self, timeout_s: float | None) -> bool:
        thread, acquired = threading.get_ident(), False
        with self._changed:
            if thread not in self._queue:
                self._queue.append(thread)
            try:
                acquired = self._changed.wait_for(lambda: self._queue[0] == thread, timeout_s)
            finally:
                if acquired:
                    self._depth += 1
                else:  # A timeout or Ctrl-C must not block the threads further back.
                    self._leave(thread)
        return acquired

    def _leave(self, thread: int) -> None:
        self._queue.remove(thread)
        self._changed.notify_all()


Turns = FairLock  # the released name
