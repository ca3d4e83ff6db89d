"""Reviews and changes the file of a nucleus's parameters: a deck, an adanuc.log or a DBnnn.INI."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from nucmon.adabas.adarun import ADARUN
from nucmon.adabas.decks.editor import edit_cards
from nucmon.adabas.decks.reader import MOST_BYTES, parse_deck, read_deck
from nucmon.adabas.decks.review import Review, review_deck
from nucmon.adabas.ini_editor import edit_items
from nucmon.adabas.linux import catalog as linux_catalog
from nucmon.adabas.linux import files as linux_files
from nucmon.adabas.linux.printing import without_secret
from nucmon.adabas.nucleus.in_force import Settings
from nucmon.adabas.refusals import prerequisites
from nucmon.errors import InputError
from nucmon.formats.decoding import read_lines
from nucmon.formats.editing import TextFile, unified_diff
from nucmon.formats.text import listed
from nucmon.settings.finding import SettingFinding
from nucmon.settings.parameter import Value
from nucmon.settings.values import format_value, parse_value


@dataclass(frozen=True, slots=True)
class Edit:
    """A user's file with other values. Nothing has been written yet."""

    content: bytes
    diff: str  # unified, and safe to print; empty if nothing changes
    changes: dict[str, Value]  # those that were made, including any that the wanted ones need
    findings: list[SettingFinding]  # what the user should know that did not apply to the old file


def review_file(path: Path) -> Review:
    """The settings and findings of any kind of file. InputError says if it is of no kind."""
    if not path.is_file():  # a pipe can be read only once
        return _Reading.of(list(read_lines(path, "deck", MOST_BYTES)), path).review
    if settings := linux_files.read_settings(path):
        return _review_linux(settings)
    return review_deck(read_deck(path))


def edit_file(path: Path, changes: Mapping[str, Value], new_name: str | None = None) -> Edit:
    """Give a deck or a DBnnn.INI these values, under their full names. None removes a parameter.

    Everything else in the file stays as it is. `new_name` heads the new side of the diff.
    """
    file = TextFile.read(path, "deck", MOST_BYTES)
    old = _Reading.of(file.lines, path)
    if not old.editable:
        raise InputError(f"{path} is a log, and a nucleus does not read it; give its DBnnn.INI")
    made, notes = _needed_changes(old, changes)
    edit_lines = edit_items if old.review.linux else edit_cards
    content = file.replaced(edit_lines(old.lines, made, str(path)))

    new = _Reading.of(TextFile.of(content).lines, path)
    wanted = {**old.values, **made}
    if wrong := [name for name in wanted | new.values if wanted.get(name) != new.values.get(name)]:
        raise InputError(f"cannot change {listed(wrong)} in {path}; `nucmon check` may show why")
    known = {finding.message for finding in old.review.findings}
    notes += [f for f in new.review.findings if f.line and f.message not in known]
    before, after = (map(without_secret, each.lines) for each in (old, new))
    return Edit(content, unified_diff(before, after, str(path), new_name or str(path)), made, notes)


def changes_to_reach(path: Path, settings: Mapping[str, Value]) -> dict[str, Value]:
    """The fewest changes with which a deck gives the ADARUN values among these engine settings."""
    own = {name: value for name, value in settings.items() if name not in ADARUN}
    given, changes = {**read_deck(path).values, **own}, dict[str, Value]()
    while True:  # a change can move a derived value, such as the size that LFIOP=1 stands for
        reached = Settings.starting_with({**given, **changes}).values
        missed = {
            name: value
            for name, value in settings.items()
            if name in ADARUN and name not in changes and reached.get(name) != value
        }
        if not missed:
            return changes
        changes |= missed


@dataclass(frozen=True, slots=True)
class _Reading:
    lines: Sequence[str]
    values: dict[str, Value]  # as they are written, so LFIOP=1 is 1
    review: Review
    editable: bool = True

    @classmethod
    def of(cls, lines: Sequence[str], path: Path) -> Self:
        if settings := linux_files.parse_settings(lines, path.name):
            is_ini = settings.kind == "DBnnn.INI"
            return cls(lines, settings.values, _review_linux(settings), editable=is_ini)
        deck = parse_deck(lines, str(path))
        return cls(lines, deck.values, review_deck(deck))


def _review_linux(settings: linux_files.NucleusSettings) -> Review:
    return Review(settings.values, linux_files.review_settings(settings), linux=True)


def _needed_changes(
    old: _Reading, wanted: Mapping[str, Value]
) -> tuple[dict[str, Value], list[SettingFinding]]:
    """The wanted values that the file lacks, and what Adabas needs beside them, with notes."""
    catalog = linux_catalog.PARAMETERS if old.review.linux else ADARUN
    changes: dict[str, Value] = {}
    notes = []
    for name, value in wanted.items():
        if not (parameter := catalog.get(name)):
            message = f"{name} is not a parameter of this Adabas, so the file does not have it"
            notes.append(SettingFinding("info", name, message))
        elif value is None:
            changes[name] = None
        elif value != old.values.get(name):  # parsing refuses a value that is out of range
            changes[name] = parse_value(parameter, format_value(parameter, value))
    changes = {name: value for name, value in changes.items() if value != old.values.get(name)}
    if not old.review.linux:
        for name, value, cause in prerequisites({**old.values, **changes}):
            if cause in changes and name not in wanted:
                changes[name] = value
                own = "; it is an example, so put in your own" * (cause == "CLUSTER")
                message = f"{name}={value} is set too, because the new {cause} needs it{own}"
                notes.append(SettingFinding("warning" if own else "info", name, message))
    return changes, notes
