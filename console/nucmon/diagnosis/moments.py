"""The diagnosis as it stood at one sample, for a console whose cursor moves through a run."""

from dataclasses import replace

from nucmon.analysis.span import Span
from nucmon.diagnosis.actions import Actions
from nucmon.diagnosis.adviser import GRAVITY, Adviser
from nucmon.diagnosis.alerts import alert_accounts
from nucmon.diagnosis.episodes import Tracker
from nucmon.diagnosis.findings import Finding, findings_from
from nucmon.diagnosis.rule import Case
from nucmon.diagnosis.stretches import chosen_samples, read_samples
from nucmon.diagnosis.verdict import Diagnosis, concluded, diagnose
from nucmon.metrics.interval import Interval
from nucmon.metrics.schema import Sample
from nucmon.recording.timeline import Timeline

_EXACT_SAMPLES = 48  # a jump must be quick, so a longer past is judged by chosen samples
_MOMENTS = 4
_ORIGIN = Sample(0.0, {})


class Moments:
    """Stepping forward costs one judgement. Any other move judges the run's past anew."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self._actions = Actions(timeline)
        self._adviser = Adviser(timeline.run.description)
        self._tracker = Tracker(self._actions, self._adviser)
        self._index = -1
        self._last_two = (_ORIGIN, _ORIGIN)

    def at(self, index: int) -> Diagnosis:
        """What was wrong then, with the costliest problem first and one that is fading last."""
        self._actions.refresh()
        self._move_to(index)
        description, (before, after) = self._timeline.run.description, self._last_two
        if index > 0 and not after.t:  # an imported display, which covers no time
            return diagnose(Span(self._timeline, None, index), adviser=self._adviser)
        interval = Interval(description.tables, before, after)
        case = Case(description, interval, self._actions.settings_at(after.t))
        present = self._tracker.present()
        sure = [each for each in present if each.confirmed]
        alerted = alert_accounts(self._actions, present, case, only_own=self._adviser.has_rules)
        sure += [each for each in alerted if each.lasting]
        suspected = [e for e in present if e.key.grave and e.lasting and not e.confirmed]
        found, suspects = (
            sorted(findings_from(each, self._actions, after.t), key=_urgency)
            for each in (sure, suspected)
        )
        diagnosis = concluded(found, case, self._adviser, judged=self._tracker.judged_s > 0)
        return replace(diagnosis, suspects=suspects)

    def _move_to(self, index: int) -> None:
        if index < 0:
            return
        if self._index >= 0 and 0 <= index - self._index <= _EXACT_SAMPLES:
            samples = read_samples(self._timeline, range(self._index + 1, index + 1))
        else:
            self._tracker = Tracker(self._actions, self._adviser)
            self._last_two = (_ORIGIN, _ORIGIN)
            past = Span(self._timeline, None, index)
            samples = chosen_samples(past, self._actions, _EXACT_SAMPLES, _MOMENTS)
        for sample in samples:
            self._tracker.feed(sample)
            self._last_two = (self._last_two[1], sample)
        self._tracker.ended.clear()
        self._index = index


def _urgency(finding: Finding) -> tuple[bool, bool, int, float]:
    """By share and not by total cost, or an old, mild problem would hide a new, heavy one."""
    advice = finding.advice
    cost = finding.cost_pct or advice.cost_s or 0
    return advice.level == "info", not finding.lasting, GRAVITY[advice.level], -cost
