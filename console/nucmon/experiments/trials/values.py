"""Evaluates a goal on the summary of a trial, which has totals but no samples."""

from nucmon.analysis.command_figures import WORST_PERCENTILES
from nucmon.analysis.expression import Reference, Result
from nucmon.analysis.goals import Goal, parse_goal
from nucmon.analysis.measures import counted, of_verdict
from nucmon.diagnosis.names import all_names
from nucmon.errors import InputError
from nucmon.experiments.trials.trial import Summary
from nucmon.metrics.catalog import FIGURES
from nucmon.metrics.interval import Interval
from nucmon.metrics.schema import Sample
from nucmon.metrics.tables import STANDARD
from nucmon.source import Description


def parse_trial_goal(text: str, description: Description, *, directed: bool = True) -> Goal:
    goal = parse_goal(text, all_names(description), directed=directed)
    for each in goal.expression.references:
        group, last = each.name.partition(".")[0], each.name.rpartition(".")[2]
        if each.over or each.has_range or group in ("t", "alerts") or last in WORST_PERCENTILES:
            raise InputError(
                f"{each.text} needs the samples of a recorded run, and these runs are measured "
                "only as a whole, from the end of the warm-up"
            )
    return goal


def with_value(summary: Summary, goal: Goal) -> Summary:
    """Adds the goal's value to a diagnosed trial's summary, under the goal's name."""
    if goal.figure.name in FIGURES:
        return summary
    counters = summary.get("counters")  # a sweep of an older release has none
    interval = counters and Interval(
        STANDARD, Sample(0, {}), Sample(summary["elapsed_s"], counters)
    )

    def look_up(reference: Reference) -> Result:
        group, _, member = reference.name.partition(".")
        value: Result
        if group == "verdict":
            value = of_verdict(summary.get("verdict"), reference.name)
        elif group == "settings":
            value = summary["settings"].get(member)
        elif reference.name in summary:
            value = summary[reference.name]
        else:
            value = counted(interval, reference.name) if interval else None
        return value

    return {**summary, goal.figure.name: goal.expression.evaluate(look_up)}
