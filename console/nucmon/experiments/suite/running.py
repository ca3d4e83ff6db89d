"""Makes one run of a scenario, and reads its results from its recording.

Each run is a `nucmon run` in a process of its own. It therefore inherits nothing from the runs
before it, and one that crashes or hangs cannot take the suite with it.
"""

import signal
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from time import monotonic
from typing import Any

from nucmon.analysis.goals import Goal
from nucmon.analysis.measures import Measures
from nucmon.analysis.span import Span
from nucmon.analysis.summary import summary
from nucmon.diagnosis.names import all_names, run_context
from nucmon.diagnosis.verdict import diagnose
from nucmon.errors import NucmonError
from nucmon.experiments.suite.members import Member
from nucmon.experiments.trials.room import Room
from nucmon.formats.text import AtLeast, format_duration
from nucmon.live.message_ids import NOT_DONE, REFUSED
from nucmon.live.scenario.script import AUTHOR, Outcome, outcomes_in
from nucmon.metrics.own_figures import figures_shown
from nucmon.recording.reader import Recording
from nucmon.recording.timeline import Timeline
from nucmon.settings.parameter import Value

SPARE_S = 600.0
"""How much longer than its duration a run may take, unless the user sets a limit."""

_POLL_S = 0.05
_SHUTDOWN_S = 15.0
_TAIL_BYTES = 8000


@dataclass(frozen=True, slots=True)
class Measured:
    """What one recording shows."""

    modelled: bool
    settings: Mapping[str, Value]  # only the engine's, as another source's may hold secrets
    goals: Sequence[tuple[Goal, float]]  # each with its tolerance in percent
    values: Mapping[str, float | None]  # of every figure and goal


@dataclass(frozen=True, slots=True)
class Repeat:
    """One run of a scenario. It has either an `error` or its results."""

    seed: int
    recording: Path
    log: Path  # what it printed
    seconds: float = 0.0
    free_pct: float | None = None  # the processor time that other programs left it
    error: str = ""
    measured: Measured | None = None
    outcomes: Sequence[Outcome] = ()
    refusals: Sequence[str] = ()
    warnings: Sequence[str] = ()
    verdict: Mapping[str, Any] = field(default_factory=dict)
    sentence: str = ""  # the verdict in words

    def log_tail(self) -> str:
        with self.log.open("rb") as log:
            log.seek(max(self.log.stat().st_size - _TAIL_BYTES, 0))
            return log.read().decode(errors="replace")


def run_once(
    member: Member, seed: int, stem: Path, limit_s: float | None, interrupted: Callable[[], bool]
) -> Repeat:
    """Writes the recording and the log to files named like `stem`."""
    repeat = Repeat(seed, stem.with_suffix(".duckdb"), stem.with_suffix(".log"))
    limit_s = limit_s or (member.scenario.duration_s or 0) + SPARE_S
    # -P keeps a file in the working folder from being imported in place of one of nucmon's.
    command = [sys.executable, "-P", "-u", "-m", "nucmon", *member.arguments(seed)]
    command += ["--record", str(repeat.recording)]
    room, began_s = Room(), monotonic()
    with (
        repeat.log.open("wb") as log,
        subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log) as process,
    ):
        try:
            while not (
                _ended(process, _POLL_S) or interrupted() or monotonic() > began_s + limit_s
            ):
                pass
            is_late = process.returncode is None
        finally:
            process.terminate()
            if not _ended(process, _SHUTDOWN_S):
                process.kill()
    repeat = replace(repeat, seconds=monotonic() - began_s, free_pct=room.free_pct())
    if interrupted():
        return replace(repeat, error="the test was interrupted")
    if is_late:
        return replace(repeat, error=f"it was stopped at the limit of {format_duration(limit_s)}")
    if process.returncode not in (0, 1):
        return replace(repeat, error=_failure(repeat, process.returncode))
    try:
        with Recording(repeat.recording) as recording:
            return _with_results(repeat, member, recording, passed=process.returncode == 0)
    except NucmonError as error:
        return replace(repeat, error=str(error))


def measure(member: Member, timeline: Timeline) -> Measured:
    """A figure that is only a lower bound counts as unknown."""
    description, whole = timeline.run.description, summary(timeline)
    goals = member.goals(all_names(description, timeline.run.own_alerts or ()))
    measures = Measures.between(timeline, None, None, run_context(description))
    values = {name: whole[name] for name in figures_shown(description.tables)}
    values |= {goal.figure.name: goal.expression.evaluate(measures) for goal, _ in goals}
    return Measured(
        description.modelled,
        {} if description.look else whole["settings"],
        goals,
        {name: None if isinstance(value, AtLeast) else value for name, value in values.items()},
    )


def _ended(process: subprocess.Popen[bytes], within_s: float) -> bool:
    try:
        process.wait(within_s)
    except subprocess.TimeoutExpired:
        return False
    return True


def _failure(repeat: Repeat, status: int) -> str:
    if status < 0:
        return f"its process was ended by a signal: {signal.strsignal(-status)}"
    _, said, message = f"\n{repeat.log_tail()}".rpartition("\nnucmon: ")
    return " ".join(message.split()) if said else f"its process exited with status {status}"


def _with_results(repeat: Repeat, member: Member, timeline: Recording, *, passed: bool) -> Repeat:
    events = timeline.events()
    last = events[-1].text if events else ""
    if not last.startswith("The run has ended"):  # as after a signal, or os._exit in a program
        cause = last if last.startswith("The run was stopped") else "its process exited early"
        return replace(repeat, error=cause)
    outcomes = outcomes_in(timeline, member.scenario.expectations)
    refusals = [
        f"{event.text.removeprefix(f'{AUTHOR}: ')} was refused: {answer.text}"
        for event, answer in pairwise(events)
        if event.id == REFUSED and event.text.startswith(f"{AUTHOR}: ")
    ]
    if not passed and not refusals and all(outcome.held for outcome in outcomes):
        return replace(repeat, error=_failure(repeat, 1))
    diagnosis = diagnose(Span.between(timeline, None, None))
    return replace(
        repeat,
        measured=measure(member, timeline),
        outcomes=outcomes,
        refusals=refusals,
        warnings=[event.text for event in events if event.id == NOT_DONE],
        verdict=diagnosis.verdict(),
        sentence=diagnosis.sentence,
    )
