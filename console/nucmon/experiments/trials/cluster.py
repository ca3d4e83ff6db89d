"""Runs modelled trials on a Dask cluster.

The workers have nucmon but not the user's files, so each trial carries its deck and profiles.
"""

from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from nucmon.engine.source import EnginePreview
from nucmon.errors import InputError, RunError
from nucmon.experiments.trials.batch import Outcome, Runner, attempt
from nucmon.experiments.trials.trial import Trial
from nucmon.formats.extras import needs_extra
from nucmon.formats.text import quoted

_PATIENCE_S = 10


@contextmanager
def cluster_runner(address: str) -> Iterator[Runner]:
    with needs_extra("dask", "--scheduler"):
        from distributed import Client

    try:
        client: Any = Client(address, timeout=_PATIENCE_S, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(
            f"--scheduler: no Dask scheduler answers at {quoted(address)}: {error}"
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_PATIENCE_S)
        except TimeoutError:
            raise InputError(
                f"--scheduler: {quoted(address)} has no workers; start them with `dask worker`"
            ) from None
        yield partial(_run_on, client)


def _run_on(client: Any, trials: Sequence[Trial]) -> Generator[tuple[int, Outcome], None, None]:
    from distributed import as_completed

    futures = {}
    for index, trial in enumerate(trials):
        preview = trial.preview()
        inputs = preview.inputs if isinstance(preview, EnginePreview) else None
        futures[client.submit(attempt, replace(trial, inputs=inputs), pure=False)] = index
    try:
        for future in as_completed(futures, loop=client.loop):  # type: ignore[no-untyped-call]
            try:
                outcome = future.result()
            except Exception as error:  # a lost worker, or one without nucmon
                outcome = RunError(f"the cluster could not run it: {error!r}")
            yield futures[future], outcome
    finally:
        if client.status == "running":
            client.cancel(list(futures))
