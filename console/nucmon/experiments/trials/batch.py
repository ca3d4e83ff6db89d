"""Runs many trials: modelled ones on every core, and real ones one at a time."""

import threading
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from contextlib import closing, contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from nucmon.adabas.nucleus.memory import memory_limit_bytes
from nucmon.adabas.nucleus.rules import processors
from nucmon.errors import NucmonError
from nucmon.experiments.trials.trial import Heartbeat, Summary, Trial, run_trial

Outcome = Summary | NucmonError
"""A trial's error is returned as a value, so that it does not stop the other trials."""

Runner = Callable[[Sequence[Trial]], Generator[tuple[int, Outcome], None, None]]
"""Yields each trial's index and outcome as it ends. Closing it stops those under way."""

_TRIAL_BYTES = 1 << 30


def run_trials(trials: Sequence[Trial], title: str, *, quiet: bool = False) -> list[Outcome]:
    """Run trials under a progress bar, and return their outcomes in the same order."""
    with progress_bar(title, len(trials), quiet) as step:
        return run_in_order(trials, step)


def run_in_order(
    trials: Sequence[Trial], step: Callable[[], None], runner: Runner | None = None
) -> list[Outcome]:
    """Return the outcomes in the order of the trials, and call `step` as each one ends."""
    outcomes = {}
    with closing((runner or run_here)(trials)) as ending:
        for index, outcome in ending:
            outcomes[index] = outcome
            step()
    return [outcomes[index] for index in range(len(trials))]


def run_here(trials: Sequence[Trial]) -> Generator[tuple[int, Outcome], None, None]:
    """Run trials on this computer. Threads are enough, because a model runs without the GIL."""
    sharing = [_leaves_room(trial) for trial in trials]
    for shares, threads in ((True, workers()), (False, 1)):
        yield from _run({n: t for n, t in enumerate(trials) if sharing[n] == shares}, threads)


def _run(trials: Mapping[int, Trial], threads: int) -> Iterator[tuple[int, Outcome]]:
    stopped = threading.Event()

    def heartbeat() -> None:
        if stopped.is_set():
            raise CancelledError

    pool = ThreadPoolExecutor(threads, "nucmon trial")
    try:
        futures = {pool.submit(attempt, trial, heartbeat): n for n, trial in trials.items()}
        for future in as_completed(futures):
            yield futures[future], future.result()
    finally:
        stopped.set()
        pool.shutdown(cancel_futures=True)


def attempt(trial: Trial, heartbeat: Heartbeat = lambda: None) -> Outcome:
    try:
        return run_trial(trial, heartbeat)
    except NucmonError as error:
        return error


def workers() -> int:
    """Return how many trials can run at once: one for each processor, if memory allows."""
    return max(min(processors({}), memory_limit_bytes() // _TRIAL_BYTES), 1)


@contextmanager
def progress_bar(
    title: str, total: int | None, quiet: bool = False
) -> Iterator[Callable[[], None]]:
    """Yield a function that advances the bar by one. The bar shows only on a terminal."""
    stderr = Console(stderr=True)
    columns = (TextColumn(title, markup=False), BarColumn(), MofNCompleteColumn())
    with Progress(
        *columns,
        TimeRemainingColumn(),
        console=stderr,
        transient=True,
        refresh_per_second=2,
        speed_estimate_period=3600,
        disable=quiet or not stderr.is_terminal,
    ) as progress:
        task = progress.add_task(title, total=total)
        yield lambda: progress.advance(task)


def _leaves_room(trial: Trial) -> bool:
    """Whether a trial can run beside others. A real one cannot, as they would slow it down."""
    try:
        return trial.preview().description.modelled
    except NucmonError:
        return True
