"""AUTOTUNE=ON: measure, change one setting, let it settle, measure, and keep it if it helped."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from nucmon.adabas.adarun import ADARUN
from nucmon.adabas.nucleus.autotune import AUTHOR, USUAL_SPAN, given_bounds
from nucmon.analysis.goals import GOALS
from nucmon.analysis.noise import Difference, differences
from nucmon.analysis.span import Span
from nucmon.errors import InputError
from nucmon.formats.text import format_change
from nucmon.live import message_ids as ids
from nucmon.live.autotune.moves import Move, moves
from nucmon.live.session import Session
from nucmon.metrics.catalog import FIGURES
from nucmon.metrics.interval import Interval
from nucmon.settings.values import format_value
from nucmon.source import Change, Event

_FEWEST_INTERVALS = 3
_REST_PERIODS = 30  # before a move that was taken back is tried again


@dataclass(frozen=True, slots=True)
class _Step:
    name: str
    old: int
    new: int
    before: Span


class Autotuner:
    """Watches a session and tunes it. Its changes are recorded like those of any operator."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._timeline = session.timeline
        self._settings: dict[str, Any] = dict(self._timeline.run.settings)
        self._operators = dict(self._settings)  # the values that a person last set
        self._uneven: set[str] = set()  # settings that differ between nuclei
        self._changes_seen = 0
        self._since = 0  # the sample at which the present period began
        self._step: _Step | None = None
        self._settled = False
        self._resting: dict[tuple[str, int], float] = {}  # when each undone move may be retried
        self._said_idle = False
        self._t = 0.0

    def __call__(self, interval: Interval) -> None:
        self._t, now = interval.after.t, len(self._timeline) - 1
        if others := self._catch_up():
            self._give_way(others)
        if others or self._settings.get("AUTOTUNE") != "ON":
            self._since = now
            return
        intervals = round(self._settings["autotune.period"] / self._timeline.run.interval_s)
        if now - self._since < max(intervals, _FEWEST_INTERVALS):
            return
        period, self._since = Span(self._timeline, self._since, now), now
        if self._step is None:
            self._try(period)
        elif self._settled:
            self._judge(self._step, period)
        else:
            self._settled = True

    def _catch_up(self) -> list[Change]:
        """Take in the changes since the last sample, and return those made by others."""
        fresh = self._timeline.changes()[self._changes_seen :]
        self._changes_seen += len(fresh)
        for change in fresh:
            if change.nucleus is not None:
                self._uneven.add(change.name)
                continue
            self._uneven.discard(change.name)
            self._settings[change.name] = change.new
            if change.author != AUTHOR:
                self._operators[change.name] = change.new
        return [change for change in fresh if change.author != AUTHOR]

    def _give_way(self, others: Sequence[Change]) -> None:
        """Abandon the current step, whose effect cannot be told from another person's change."""
        step, self._step = self._step, None
        self._resting.clear()
        self._said_idle = False
        if step and all(change.name != step.name for change in others):
            self._take_back(step, f"{others[0].name} was changed before it could be judged")

    def _try(self, period: Span) -> None:
        found = moves(period.interval(), self._settings)
        for move in found:
            old, new = self._settings[move.name], self._within_bounds(move)
            if new is None or self._resting.get((move.name, new), 0) > self._t:
                continue
            step = _Step(move.name, old, new, period)
            self._say(ids.TUNE_TRIES, f"AUTOTUNE tries {_shown(move.name, new)}, as {move.reason}")
            if self._change(step, new):
                self._step, self._settled, self._said_idle = step, False, False
            return
        if not self._said_idle:
            self._said_idle = True
            self._say(ids.TUNE_IDLE, f"AUTOTUNE has nothing to try: {self._why_idle(found)}")

    def _why_idle(self, found: Sequence[Move]) -> str:
        if not found:
            return "no wait that a setting would shorten stands out"
        move = found[0]
        if move.name in self._uneven:
            return f"{move.reason}, but the nuclei differ in {move.name}"
        if self._within_bounds(move) is None:
            return (
                f"{move.reason}, but {move.name} is at its bound, which autotune.{move.name} sets"
            )
        return f"{move.reason}, but changing {move.name} did not help"

    def _within_bounds(self, move: Move) -> int | None:
        """Limit a move to its bounds. Return None if they leave it no room."""
        parameter, old = ADARUN[move.name], self._settings[move.name]
        own = self._operators[move.name] or move.wanted
        usual = (own // USUAL_SPAN, own * USUAL_SPAN)
        lowest, highest = given_bounds(self._settings, move.name) or usual
        highest = min(highest, parameter.maximum or highest)
        new = int(min(max(move.wanted, lowest, parameter.minimum or 0), highest))
        return (
            new if (new - old) * (move.wanted - old) > 0 and move.name not in self._uneven else None
        )

    def _judge(self, step: _Step, after: Span) -> None:
        """Keep the step if it helped, and otherwise take it back.

        ETR cannot rise where the users set the pace, so a shorter response time also counts.
        """
        self._step = None
        goal = GOALS[self._settings["autotune.goal"]].name
        names = dict.fromkeys((goal, "etr", *["response_mean_us"] * (goal == "etr")))
        found = differences(step.before, after, names)
        worse = [each for each in found if each.verdict == "worse"]
        better = [e for e in found if e.verdict == "better" and (e.name == goal or goal == "etr")]
        if better and (not worse or (better[0].name == goal == "etr")):
            kept = _shown(step.name, step.new)
            self._say(ids.TUNE_KEEPS, f"AUTOTUNE keeps {kept}: {_moved(better[0])}")
            return
        self._rest(step)
        gain = f"no clear gain, as {_moved(found[0])}"
        self._take_back(step, f"it hurt, as {_moved(worse[0])}" if worse else gain)

    def _take_back(self, step: _Step, why: str) -> None:
        self._say(ids.TUNE_UNDOES, f"AUTOTUNE takes back {_shown(step.name, step.new)}: {why}")
        self._change(step, step.old)

    def _change(self, step: _Step, value: int) -> bool:
        try:
            self._session.change({step.name: value}, author=AUTHOR)
        except InputError as error:
            self._rest(step)
            self._say(ids.TUNE_IDLE, f"AUTOTUNE cannot set {_shown(step.name, value)}: {error}")
            return False
        return True

    def _rest(self, step: _Step) -> None:
        rest_s = _REST_PERIODS * step.before.interval().seconds
        self._resting[step.name, step.new] = self._t + rest_s

    def _say(self, message_id: str, text: str) -> None:
        self._session.log(Event(self._t, message_id, "info", text))


def _shown(name: str, value: int) -> str:
    return f"{name}={format_value(ADARUN[name], value)}"


def _moved(difference: Difference) -> str:
    figure = FIGURES[difference.name]
    old, new = figure.format(difference.before), figure.format(difference.after)
    return f"{figure.label} went from {old} to {new} ({format_change(difference.change_pct)})"
