"""Finds the run that a user names, and opens it from its file or through its live process."""

import difflib
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib import resources
from pathlib import Path

from nucmon.errors import InputError
from nucmon.formats.inputs import note_input
from nucmon.formats.text import clean
from nucmon.recording import files
from nucmon.recording.folder import SUFFIX, recordings
from nucmon.recording.timeline import Problems, Query, Rows, Timeline

# The ways to read a column of `intervals` other than by a name that is not `problem`.
_MAY_READ_PROBLEM = re.compile(
    r"problem|(?<!count\()\*|columns|^(?!\s*select\s)|\(\s*from|intervals\W.*from", re.I | re.S
)

LATEST = "last"
"""Stands for the user's newest run."""


@dataclass(frozen=True, slots=True)
class OpenRun:
    timeline: Timeline
    query: Query
    warning: str | None = None
    problems: Callable[[], Problems] | None = None  # what `query` shows in `intervals.problem`


def sample_runs() -> dict[str, Path]:
    """The recordings that ship with nucmon, by name."""
    folder = Path(str(resources.files("nucmon_sample_runs")))
    return {path.stem: path for path in sorted(folder.glob(f"*{SUFFIX}"))}


def find_recording(ref: str | Path) -> Path:
    """Find a recording by its path, or by the name of a sample or of a listed run.

    A name that was given with --name finds the newest such run, and `last` the newest of all.
    """
    name, path, samples = str(ref), Path(ref), sample_runs()
    if name and _exists(path) and not path.is_dir():
        return path
    if name in samples:
        return samples[name]
    own = {path.stem: path for path in recordings()}
    for stem, recording in own.items():
        if name in (stem, _run_name(stem), LATEST):
            return recording.resolve()
    if name and _exists(path):
        return path  # a folder, which opening it will refuse
    near = difflib.get_close_matches(name, [*samples, *own, *map(_run_name, own)], 1)
    hint = f"Did you mean {clean(near[0])}?" if near else "`nucmon list` shows the runs."
    raise InputError(f"there is no file, run or sample named '{clean(name)}'. {hint}")


@contextmanager
def open_run(ref: str | Path) -> Iterator[Timeline]:
    with open_for_queries(ref) as run:
        yield run.timeline


@contextmanager
def open_for_queries(ref: str | Path) -> Iterator[OpenRun]:
    path = find_recording(ref)
    note_input(path.resolve())
    with open_file(path) as run:
        if run.warning:
            print(f"nucmon: {run.warning}", file=sys.stderr)
        yield run


@contextmanager
def open_file(path: Path) -> Iterator[OpenRun]:
    if files.being_written(path):
        from nucmon.live.attach.client import find_writer

        if link := find_writer(path):
            with link:
                yield _opened(link.timeline, link.query)
            return
    from nucmon.recording.reader import Recording

    with Recording(path) as recording:
        yield _opened(recording, recording.query, recording.warning)


def _opened(
    timeline: Timeline, query: Callable[[str, Problems | None], Rows], warning: str | None = None
) -> OpenRun:
    """Gives `intervals` its column `problem`. The run is diagnosed only if a query may read it."""

    @cache
    def problems() -> Problems:
        from nucmon.analysis.span import Span
        from nucmon.diagnosis.verdict import diagnose

        return diagnose(Span.between(timeline, None, None)).problems()

    def may_read(sql: str) -> bool:
        return "intervals" in sql.lower() and bool(_MAY_READ_PROBLEM.search(sql))

    def with_problems(sql: str) -> Rows:
        return query(sql, problems() if may_read(sql) else None)

    return OpenRun(timeline, with_problems, warning, problems)


def _run_name(stem: str) -> str:
    """Return the part of a recording's file name that follows the date and time."""
    return stem.split("-", 2)[-1]


def _exists(path: Path) -> bool:
    try:
        return path.exists()
    except (OSError, ValueError):
        return False
