"""Adds the diagnosis to expressions: the verdict, and the names of the alerts that it raises."""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

from nucmon.analysis.expression import Name, Resolver
from nucmon.analysis.measures import Context
from nucmon.analysis.span import Span
from nucmon.analysis.vocabulary import Vocabulary
from nucmon.diagnosis.adviser import Adviser
from nucmon.diagnosis.alerts import alerts_for
from nucmon.diagnosis.thresholds import BUILT_IN
from nucmon.diagnosis.verdict import NONE, diagnose
from nucmon.errors import InputError
from nucmon.source import Description


def all_names(description: Description, alerts: Iterable[str] = ()) -> Vocabulary:
    """Returns every name of a source, given the names of the alerts that are on a threshold."""
    adviser, alerts = Adviser(description), [*BUILT_IN, *alerts]
    problems = adviser.problems()
    own = [name for name in alerts if name not in BUILT_IN]  # each can be the verdict too
    verdicts = [NONE, *problems, *own] if adviser.declares_all_problems() else []
    return Vocabulary(description, [*alerts, *alerts_for(problems)], verdicts)


def resolver(description: Description, alerts: Iterable[str] = ()) -> Resolver:
    """Resolves as `all_names` does, but loads the advice rules only for a name that needs them."""
    alerts = list(alerts)
    usual, every = Vocabulary(description, alerts), cache(lambda: all_names(description, alerts))

    def resolve(typed: str) -> Name:
        try:
            return usual(typed)
        except InputError:
            return every()(typed)

    return resolve


def run_context(description: Description) -> Context:
    """Returns the context in which the measures of one run can give its verdict."""
    adviser = cache(lambda: Adviser(description))

    def verdict(span: Span) -> Mapping[str, Any]:
        return diagnose(span, adviser=adviser()).verdict()

    return Context(verdict)
