"""Reviews a whole deck: how it is written, and whether its values fit together."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from nucmon.adabas.decks.cards import ELSEWHERE
from nucmon.adabas.decks.reader import Deck
from nucmon.adabas.nucleus.catalog import PARAMETERS
from nucmon.adabas.nucleus.in_force import Settings, notes_on
from nucmon.adabas.refusals import adabas_findings
from nucmon.formats.text import listed
from nucmon.settings.finding import SettingFinding
from nucmon.settings.parameter import Value


@dataclass(frozen=True, slots=True)
class Review:
    """The deck's values, with LFIOP=1 turned into a size, and its findings in line order.

    An error means that a value cannot be used. What only real Adabas refuses is a warning with
    `stops_adabas`, so the values of such a deck still serve for a run or for advice.
    """

    settings: dict[str, Value]
    findings: list[SettingFinding]
    linux: bool = False  # the names are those of Adabas for Linux, and not ADARUN's


def review_deck(deck: Deck) -> Review:
    """Everything that can be said about a deck without running it."""
    settings = Settings.starting_with(deck.values)
    # Which device type the engine would run with is no fault of the deck's.
    notes = [note for note in notes_on(deck.values, settings) if note.name != "DEVICE"]
    combined = _located(deck, [*settings.findings(about=deck.values), *notes])
    findings = sorted([*deck.findings, *combined, *objections(deck)], key=lambda f: f.line or 0)
    findings += not_acted_on(deck.values)
    lfiop = {"LFIOP": settings.values["LFIOP"]} if "LFIOP" in deck.values else {}
    return Review({**deck.values, **lfiop}, findings)


def objections(deck: Deck) -> list[SettingFinding]:
    """The warnings about what only real Adabas would refuse or ignore."""
    found = [f for f in adabas_findings(deck.values) if set(f.names) & deck.values.keys()]
    if "PROGRAM" not in deck.values and _is_whole(deck):
        message = "there is no PROG=ADANUC, so real Adabas would not start a nucleus from this deck"
        found.append(SettingFinding("warning", "PROGRAM", message))
    return [*deck.objections, *_located(deck, found)]


def _located(deck: Deck, findings: Iterable[SettingFinding]) -> Iterator[SettingFinding]:
    # Skip findings about a value that could not be read, because they would judge its default.
    # Skip those about the workload too, because a deck cannot set it.
    unknown = {f.name for f in deck.findings if f.level == "error"} | {"workload", "workload.users"}
    # The cards that are elsewhere may give what is missing here, and a utility has its own rules.
    certain = _is_whole(deck) and deck.values.get("PROGRAM", "ADANUC") == "ADANUC"
    for finding in findings:
        if unknown.isdisjoint(finding.names):
            yield replace(deck.locate(finding), stops_adabas=finding.stops_adabas and certain)


def _is_whole(deck: Deck) -> bool:
    return not any(ELSEWHERE in finding.related for finding in deck.findings)


def not_acted_on(names: Iterable[str]) -> Iterator[SettingFinding]:
    """Yield one finding that lists those of the names which the engine ignores, if any."""
    if ignored := [name for name in names if PARAMETERS[name].ignored]:
        message = f"accepted, but nucmon does not act on {listed(ignored, 'or')}"
        yield SettingFinding("info", ignored[0], message, related=tuple(ignored[1:]))
