"""Checks a scenario's steps and expectations before the run, and plays them on a session."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import groupby

from nucmon.analysis.expression import Expression, Reference, parse_expression
from nucmon.analysis.measures import Context, Measures
from nucmon.diagnosis.names import resolver, run_context
from nucmon.diagnosis.thresholds import Streak
from nucmon.errors import InputError
from nucmon.formats.mistakes import located
from nucmon.formats.text import format_duration
from nucmon.live.commands import MARK, UNDO, Assignment, Call, parse_command
from nucmon.live.message_ids import HELD, NOT_DONE, NOT_HELD
from nucmon.live.pace import parse_factor
from nucmon.live.scenario.model import DEFAULT_INTERVAL_S, Expectation, Scenario, Step
from nucmon.live.session import Session
from nucmon.metrics.interval import Interval
from nucmon.recording.timeline import Timeline
from nucmon.settings.parameter import Value
from nucmon.source import Event, Preview
from nucmon.source.virtual import PACE, PACING

AUTHOR = "scenario"

_Changes = list[tuple[Assignment, str]]  # each with its place


@dataclass(frozen=True, slots=True)
class Outcome:
    """The result of an expectation. One that could not be evaluated counts as failed."""

    expectation: Expectation
    held: bool
    values: str
    margin: float | None = None  # as `Expression.margin` gives it

    @property
    def message(self) -> str:
        values = f" ({self.values})" if self.values else ""
        return f"Expectation {'held' if self.held else 'failed'}: {self.expectation}{values}"


def outcomes_in(timeline: Timeline, expectations: Iterable[Expectation]) -> list[Outcome]:
    """Judges a run that has been recorded."""
    description = timeline.run.description
    resolve, context = (
        resolver(description, timeline.run.own_alerts or ()),
        run_context(description),
    )
    return [
        _outcome(each, parse_expression(each.that, resolve), timeline, context)
        for each in expectations
    ]


def _outcome(
    expectation: Expectation, expression: Expression, timeline: Timeline, context: Context
) -> Outcome:
    measures = Measures.between(timeline, expectation.start_s, expectation.end_s, context)
    look_up = cache(measures)
    held, margin = expression.evaluate(look_up) is True, expression.margin(look_up)
    return Outcome(expectation, held, measures.describe(expression.references), margin)


class Script:
    """A checked scenario. Creating it raises InputError for any mistake that can be foreseen."""

    def __init__(self, scenario: Scenario, preview: Preview, alerts: Iterable[str] = ()) -> None:
        self.verdicts: list[Outcome] = []
        self.refusals: list[str] = []  # commands that passed the check but failed in the run
        self._scenario = scenario
        self._preview = preview
        self._resolve = resolver(preview.description, alerts)
        self._context = run_context(preview.description)
        self._timed = sorted((s for s in scenario.steps if s.when is None), key=lambda s: s.at_s)
        self._waiting = [
            (step, self._condition(step.when, step.when_place), Streak())
            for step in scenario.steps
            if step.when is not None
        ]
        self._expected = [(e, self._expectation(e)) for e in scenario.expectations]
        for step in scenario.steps:
            with located(step.when_place):
                self._check_reached(step.at_s + step.for_s)
        self._check_changes(self._changes(self._timed), self._changes(s for s, *_ in self._waiting))

    @property
    def passed(self) -> bool:
        return not self.refusals and all(outcome.held for outcome in self.verdicts)

    def play(self, session: Session) -> None:
        """Schedule the steps, the end and the expectations on a session that has not started."""
        for t in sorted(self._named_times()):
            session.sample_at(t)
        for step in self._timed:
            session.at(step.at_s, partial(self._take_timed, session, step))
        if (duration_s := self._scenario.duration_s) is not None:
            session.end_at(duration_s, f"The run has ended after {format_duration(duration_s)}")
        session.watch(partial(self._take_triggered, session))
        session.at_end(partial(self._judge, session))

    def _named_times(self) -> set[float]:
        """Return the times at which a step is due, or a time range starts or ends."""
        ranges: list[Expectation | Reference] = []
        for expectation, expression in self._expected:
            ranges += [expectation, *expression.references]
        for _, condition, _ in self._waiting:
            ranges += condition.references
        edges = (t for each in ranges for t in (each.start_s, each.end_s))
        return {t for t in (*edges, *(step.at_s for step in self._timed)) if t}

    def _take_timed(self, session: Session, step: Step) -> None:
        self._timed.remove(step)
        self._take(session, step)

    def _take_triggered(self, session: Session, interval: Interval) -> None:
        measures = Measures(session.timeline, interval, self._context)
        middle_t = interval.after.t - interval.seconds / 2
        for waiting in list(self._waiting):
            step, condition, streak = waiting
            holds = middle_t >= step.at_s and condition.evaluate(measures) is True
            if streak.reaches(step.for_s, holds, interval):
                self._waiting.remove(waiting)
                self._take(session, step)

    def _take(self, session: Session, step: Step) -> None:
        for line in step.lines:
            answer = session.execute(line, AUTHOR)
            if not answer.ok:
                self.refusals.append(f"{step.place}: {line} was refused: {' '.join(answer.lines)}")

    def _judge(self, session: Session, t: float) -> None:
        for step in (*self._timed, *(step for step, *_ in self._waiting)):
            why = f"'{step.when}' did not come about" if step.when else "the run ended first"
            session.log(Event(t, NOT_DONE, "warning", f"Not done: {'; '.join(step.lines)}: {why}"))
        for expectation, expression in self._expected:
            outcome = _outcome(expectation, expression, session.timeline, self._context)
            self.verdicts.append(outcome)
            if outcome.held:
                session.log(Event(t, HELD, "info", outcome.message))
            else:
                session.log(Event(t, NOT_HELD, "error", outcome.message))

    def _condition(self, text: str, place: str) -> Expression:
        with located(place):
            expression = parse_expression(text, self._resolve)
            for reference in expression.references:
                self._check_range(reference.start_s, reference.end_s)
        return expression

    def _expectation(self, expectation: Expectation) -> Expression:
        with located(expectation.place):
            self._check_range(expectation.start_s, expectation.end_s)
        return self._condition(expectation.that, expectation.place)

    def _check_range(self, start_s: float | None, end_s: float | None) -> None:
        interval_s = self._scenario.interval_s or DEFAULT_INTERVAL_S
        if end_s is not None and end_s - (start_s or 0) < interval_s * 0.999:
            raise InputError(
                f"a time range must be an interval, {format_duration(interval_s)}, or more"
            )
        self._check_reached(end_s or (start_s + interval_s / 2 if start_s else 0))

    def _check_reached(self, t: float) -> None:
        duration_s = self._scenario.duration_s
        if duration_s is not None and t > duration_s:
            raise InputError(f"the run ends too soon for this, after {format_duration(duration_s)}")

    def _changes(self, steps: Iterable[Step]) -> _Changes:
        """Check each command by itself, and return the changes that no UNDO takes back."""
        changes: _Changes = []
        for place, line in [(step.place, line) for step in steps for line in step.lines]:
            with located(place):
                command = parse_command(self._preview.description, line)
                if isinstance(command, Call):
                    self._check_call(command)
            if isinstance(command, Assignment):
                changes.append((command, place))
            elif command == Call(UNDO, ""):
                self._check_undone(changes)
                del changes[-1:]
        return changes

    def _check_undone(self, changes: _Changes) -> None:
        """Check the last change, which an UNDO is about to take back.

        The earlier changes are merged first, because checking each again for every UNDO is slow.
        """
        steps: list[tuple[Mapping[str, Value], int | None]] = []
        for nucleus, run in groupby((each for each, _ in changes[:-1]), lambda c: c.nucleus):
            steps.append(({n: value for each in run for n, value in each.values.items()}, nucleus))
        try:
            self._preview.check([*steps, *((c.values, c.nucleus) for c, _ in changes[-1:])])
        except InputError:
            self._check_changes(changes, [])

    def _check_call(self, call: Call) -> None:
        if call.operation == PACE and call.argument:
            parse_factor(call.argument)
        elif call.operation not in (MARK, UNDO, *PACING):
            self._preview.check_operation(call.operation.name, call.argument)

    def _check_changes(self, timed: _Changes, triggered: _Changes) -> None:
        """Accept the triggered changes if they are valid before or after the timed ones.

        Their real order is not known until their conditions hold.
        """
        refusal = self._first_refusal(timed + triggered)
        if refusal and (not triggered or self._first_refusal(triggered + timed)):
            raise InputError(refusal)

    def _first_refusal(self, changes: Sequence[tuple[Assignment, str]]) -> str:
        def refusal(count: int) -> str:
            try:
                self._preview.check([(each.values, each.nucleus) for each, _ in changes[:count]])
            except InputError as error:
                return f"{changes[count - 1][1]}: {error}"
            return ""

        if not changes or not refusal(len(changes)):
            return ""
        return refusal(bisect_left(range(len(changes)), True, 1, key=lambda n: bool(refusal(n))))


Verdict = Outcome  # the released name
