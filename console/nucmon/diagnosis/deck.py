"""A deck beside a run: the settings that it adds, and where the two disagree."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from nucmon.adabas.adarun import ADARUN
from nucmon.adabas.decks.review import Review
from nucmon.adabas.nucleus.in_force import Settings
from nucmon.adabas.parameter_files import review_file
from nucmon.diagnosis.findings import Finding
from nucmon.diagnosis.remedy import assignments, typed
from nucmon.diagnosis.rule import Advice, Case
from nucmon.errors import InputError
from nucmon.formats.text import listed
from nucmon.settings.parameter import Value
from nucmon.source import Description


@dataclass(frozen=True, slots=True)
class GivenDeck:
    path: Path
    review: Review

    @classmethod
    def read(cls, path: Path) -> Self:
        """A deck with errors is refused, as advice would rest on values that it does not give."""
        review = review_file(path)
        if errors := [f"{path}: {each}" for each in review.findings if each.level == "error"]:
            raise InputError("\n".join(errors))
        return cls(path, review)

    @property
    def settings(self) -> Mapping[str, Value]:
        """What a nucleus started from it would run with."""
        if self.review.linux:
            return self.review.settings
        defaults = {name: parameter.default for name, parameter in ADARUN.items()}
        given = self.review.settings
        values = {**defaults, **Settings.starting_with(given).values, **given}
        return {name: values[name] for name in ADARUN if values[name] is not None}

    def check_fits(self, description: Description) -> None:
        """Refuses the parameters of one platform for a run of another."""
        mainframe = any(parameter.adarun for parameter in description.parameters)
        if not self.review.linux and not mainframe:
            raise InputError(f"--deck: the source {description.name} has no ADARUN parameters")
        declared = {parameter.name for parameter in description.parameters}
        if self.review.linux and (mainframe or declared.isdisjoint(self.review.settings)):
            raise InputError(
                f"--deck: {self.path} is for Adabas on Linux, Unix and Windows, and this run is not"
            )

    def reconciled(self, finding: Finding) -> Finding:
        """A setting that the deck has raised far enough since the run needs no new value."""
        advice, given = finding.advice, self.review.settings
        ahead = {
            name: given[name]
            for name, value in advice.set.items()
            if _ascending(finding.case.settings.get(name), value, given.get(name))
        }
        if not ahead:
            return finding
        values = {name: value for name, value in advice.set.items() if name not in ahead}
        cause = (
            f"{advice.cause} The deck already has {assignments(ahead, finding.case)}, which is "
            "enough once the nucleus has been started from it."
        )
        return replace(finding, advice=replace(advice, set=values, cause=cause))

    def notes(self, case: Case) -> Iterator[Advice]:
        """`case` has the run's settings, as it began, over this deck's."""
        differing = {
            name: f"{name}={typed(case, name, value)} where the run had {typed(case, name, ran)}"
            for name, value in self.review.settings.items()
            if (ran := case.settings.get(name, value)) != value
        }
        if differing:
            yield Advice(
                "other-deck",
                "info",
                next(iter(differing)),
                "The run did not start from this deck",
                f"The deck has {listed(list(differing.values()))}.",
                "The advice goes by the run, and takes from the deck only what the run lacks.",
            )
        if slips := [each for each in self.review.findings if each.level == "warning"]:
            yield Advice(
                "deck-slips",
                "info",
                slips[0].name,
                f"The deck has {len(slips)} likely slip{'s' * (len(slips) > 1)}",
                f"The first is {'on ' * bool(slips[0].line)}{slips[0]}.",
                f"`nucmon check {self.path}` lists them.",
            )


def _ascending(was: Value, advised: Value, given: Value) -> bool:
    if isinstance(was, int) and isinstance(advised, int) and isinstance(given, int):
        return was < advised <= given
    return False
