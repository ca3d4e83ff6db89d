"""Spreads the reading of many files over the processors."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from functools import cache
from pathlib import Path

from nucmon.errors import RunError
from nucmon.history.gathering import Gathered, Gatherer, Identity

_CHUNK_FILES, _CHUNK_BYTES = 100, 4 << 20
_FEWEST_CHUNKS = 5  # for less, starting the workers takes longer than it saves
_MOST_WORKERS = 8


def gather(files: Sequence[Path], identity: Identity, importer: str | None) -> Iterator[Gathered]:
    """What each file holds, in their order. Only a few chunks of them are in memory at a time."""
    chunks, count = list(_chunks(files)), min(os.cpu_count() or 1, _MOST_WORKERS)
    own_pipes = any(path.is_relative_to("/dev") for path in files)  # such as /dev/stdin
    if len(chunks) < _FEWEST_CHUNKS or count == 1 or own_pipes:
        yield from map(Gatherer(identity, importer).read, files)
        return
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _follow_parent)
    waiting: deque[Future[list[Gathered]]] = deque()
    try:
        for chunk in chunks:
            waiting.append(pool.submit(_read, chunk, identity, importer))
            if len(waiting) > 2 * count:
                yield from waiting.popleft().result()
        while waiting:
            yield from waiting.popleft().result()
    except BrokenProcessPool:
        raise RunError("a process that read the files was killed, perhaps for memory") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _chunks(files: Sequence[Path]) -> Iterator[list[Path]]:
    chunk, size_bytes = [], 0
    for path in files:
        chunk.append(path)
        with suppress(OSError):  # reading it will say why
            size_bytes += path.stat().st_size
        if len(chunk) == _CHUNK_FILES or size_bytes >= _CHUNK_BYTES:
            yield chunk
            chunk, size_bytes = [], 0
    if chunk:
        yield chunk


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and end with it even if it is killed."""

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()


_gatherer = cache(Gatherer)


def _read(chunk: Sequence[Path], identity: Identity, importer: str | None) -> list[Gathered]:
    return list(map(_gatherer(identity, importer).read, chunk))
