"""Follows a run without a screen. Progress and messages go to stderr, and results to stdout."""

import json
import sys
import textwrap
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn
from rich.text import Text

from nucmon.analysis.report.text import summary_lines
from nucmon.analysis.span import Span
from nucmon.analysis.summary import summary
from nucmon.cli.options import Plan
from nucmon.cli.signals import Signals
from nucmon.cli.start import started
from nucmon.diagnosis.verdict import Diagnosis, diagnose
from nucmon.formats.text import clean, format_clock
from nucmon.live.message_ids import ENDED
from nucmon.live.scenario.model import Scenario
from nucmon.live.scenario.script import Script
from nucmon.live.session import Session
from nucmon.metrics.figures import figures
from nucmon.metrics.interval import Interval
from nucmon.metrics.own_figures import figures_of
from nucmon.recording.recorder import Recorder
from nucmon.source import Event
from nucmon.ui.terminal.output import discard

_REFRESH_S = 0.1
_STYLES = {"info": "", "warning": "yellow", "error": "red"}


def run_headless(plan: Plan, signals: Signals, *, as_json: bool, stream: bool, quiet: bool) -> bool:
    """Returns whether every expectation held and every scripted command was accepted.

    If nothing was measured or recording stopped early, it prints the results and raises RunError.
    """
    with started(plan, flat_out=True) as run:
        session = run.session
        with _Follower(session, plan.scenario, stream=stream, quiet=quiet) as follower:
            while not session.wait(_REFRESH_S):
                if signals.received:
                    session.stop(f"The run was stopped by {signals.received}")
                follower.catch_up()
            follower.catch_up()
        diagnosis = diagnose(Span.between(session.timeline, None, None))
        result = _result(plan, session, run.script, diagnosis)
    follower.catch_up()  # closing the recording can fail too, and says so in a message
    result["recording_error"] = session.timeline.stopped
    if as_json:
        _print(json.dumps(result, indent=None if stream else 2))
    elif not stream:
        lines = summary_lines(result, session.timeline.run.description.tables)
        _print("\n".join([*lines, *textwrap.wrap(clean(f"Verdict: {diagnosis.sentence}"), 80)]))
    for refusal in run.script.refusals:
        print(f"nucmon: {clean(refusal)}", file=sys.stderr)
    run.check_results()
    return run.script.passed


def _result(plan: Plan, session: Session, script: Script, diagnosis: Diagnosis) -> dict[str, Any]:
    expectations = [
        {
            "that": verdict.expectation.that,
            "start_s": verdict.expectation.start_s,
            "end_s": verdict.expectation.end_s,
            "held": verdict.held,
            "values": verdict.values,
        }
        for verdict in script.verdicts
    ]
    # An automatic recording is named by the time of day, and a model's result must repeat exactly.
    repeatable = session.pace is not None and plan.record is None
    recording = None if repeatable else str(session.timeline.path.absolute())
    return {
        **summary(session.timeline),
        "verdict": diagnosis.verdict(),
        "recording": recording,
        "expectations": expectations,
    }


def _print(text: str) -> bool:
    """Prints to stdout, and returns False if nobody reads it any more, as after `head` exits."""
    try:
        print(text, flush=True)
    except BrokenPipeError:
        discard(1)
        return False
    return True


class _Stderr(Console):
    def on_broken_pipe(self) -> None:
        """A run goes on when nobody reads its messages."""
        discard(2)


class _Follower:
    """Reads the timeline on the main thread, so a slow pipe or terminal never delays a sample."""

    def __init__(self, session: Session, scenario: Scenario, *, stream: bool, quiet: bool) -> None:
        self._session = session
        self._timeline: Recorder = session.timeline
        self._scenario = scenario
        self._stream = stream
        self._quiet = quiet
        self._events_shown = 0
        self._samples_shown = 1
        self._stderr = _Stderr(stderr=True, soft_wrap=True)
        self._progress = Progress(
            TextColumn("{task.description}"),
            BarColumn(),
            TaskProgressColumn(),
            console=self._stderr,
            auto_refresh=False,
            transient=True,
            redirect_stdout=sys.stdout.isatty(),
            disable=quiet or not self._stderr.is_terminal,
        )
        self._task = self._progress.add_task("", total=scenario.duration_s or scenario.commands)

    def __enter__(self) -> "_Follower":
        timeline = self._timeline
        if not self._quiet:
            self._say(f"Recording the run '{timeline.run.name}' to {timeline.path}")
            if self._scenario.description:
                self._say(self._scenario.description)
        self._progress.start()
        return self

    def __exit__(self, *exception: object) -> None:
        if not self._progress.disable:
            self._progress.stop()

    def catch_up(self) -> None:
        timeline = self._timeline
        for event in timeline.events(self._events_shown):
            self._events_shown += 1
            if self._shows(event):
                line = f"{format_clock(event.t)} {event.id} {event.text}"
                self._say(line, _STYLES[event.level])
        newest = len(timeline) - 1
        wanted = range(self._samples_shown, newest + 1)
        self._samples_shown = newest + 1
        for index in wanted if self._stream else wanted[-1:]:
            before, after = timeline.sample(index - 1), timeline.sample(index)
            self._show(Interval(timeline.run.description.tables, before, after))

    def _shows(self, event: Event) -> bool:
        if event.id == ENDED and event.level == "error":
            return False  # `main` prints the failure as the command exits
        return event.level == "error" or not self._quiet

    def _show(self, interval: Interval) -> None:
        t, now = interval.after.t, figures(interval)
        modelled = self._timeline.run.description.modelled
        if self._stream and not _print(json.dumps({"t": t, "modelled": modelled, **now})):
            self._session.stop("The run was stopped, as its output is no longer read")
        totals = next(iter(interval.after.tables.get("system", ())), {})
        description = self._timeline.run.description
        lead = figures_of(description.tables)[
            description.look.headline[0] if description.look else "etr"
        ]
        self._progress.update(
            self._task,
            completed=totals.get("commands") if self._scenario.commands else t,
            description=f"{format_clock(t)}  {lead.label} {lead.format(now[lead.name]):>9}"
            + (" (modelled)" if modelled else ""),
            refresh=True,
        )

    def _say(self, text: str, style: str = "") -> None:
        self._stderr.print(Text(clean(text), style))
