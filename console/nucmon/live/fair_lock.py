"""A lock that is handed over in the order asked."""

import threading
from collections import deque


class FairLock:
    """Re-entrant. With a plain lock, a thread that runs a model flat out would starve the rest."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._queue: deque[int] = deque()  # threads; the first holds the lock
        self._depth = 0

    def __enter__(self) -> None:
        thread = threading.get_ident()
        with self._changed:
            if thread not in self._queue:
                self._queue.append(thread)
                try:
                    self._changed.wait_for(lambda: self._queue[0] == thread)
                except BaseException:  # Ctrl-C while waiting must not block those behind
                    self._leave(thread)
                    raise
            self._depth += 1

    def __exit__(self, *exception: object) -> None:
        with self._changed:
            self._depth -= 1
            if not self._depth:
                self._leave(threading.get_ident())

    def _leave(self, thread: int) -> None:
        self._queue.remove(thread)
        self._changed.notify_all()


Turns = FairLock  # the released name
