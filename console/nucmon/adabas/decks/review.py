"""Reviews a whole deck: how it is written, and whether its values fit together."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from nucmon.adabas.decks.reader import Deck
from nucmon.adabas.nucleus.catalog import PARAMETERS
from nucmon.adabas.nucleus.in_force import Settings, notes_on
from nucmon.adabas.refusals import adabas_findings
from nucmon.formats.text import listed
from nucmon.settings.finding import SettingFinding
from nucmon.settings.parameter import Value


@dataclass(frozen=True, slots=True)
class Review:
    """The deck's values, with LFIOP=1 turned into a size, and its findings in line order."""

    settings: dict[str, Value]
    findings: list[SettingFinding]


def review_deck(deck: Deck) -> Review:
    """Everything that can be said about a deck without running it."""
    settings = Settings.starting_with(deck.values)
    combined = [
        *settings.findings(about=deck.values),
        *(f for f in adabas_findings(settings.values) if set(f.names) & deck.values.keys()),
        *notes_on(deck.values, settings),
    ]
    # Skip findings about a value that could not be read, because they would judge its default.
    # Skip those about the workload too, because a deck cannot set it.
    unknown = {f.name for f in deck.findings if f.level == "error"} | {"workload", "workload.users"}
    findings = deck.findings + [deck.locate(f) for f in combined if unknown.isdisjoint(f.names)]
    findings.sort(key=lambda finding: finding.line or 0)
    findings += not_acted_on(deck.values)
    return Review({name: settings.values[name] for name in deck.values}, findings)


def not_acted_on(names: Iterable[str]) -> Iterator[SettingFinding]:
    """Yield one finding that lists those of the names which the engine ignores, if any."""
    if ignored := [name for name in names if PARAMETERS[name].ignored]:
        message = f"accepted, but nucmon does not act on {listed(ignored, 'or')}"
        yield SettingFinding("info", ignored[0], message, related=tuple(ignored[1:]))
