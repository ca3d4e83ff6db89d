"""Spells out a change: its values, the lines to edit, the need for a restart, and the way back."""

import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from nucmon.adabas.decks.spelling import card_text
from nucmon.adabas.linux import description as linux
from nucmon.adabas.linux.catalog import is_secret
from nucmon.adabas.parameter_files import Edit, edit_file
from nucmon.analysis.section import Field, Section
from nucmon.errors import InputError
from nucmon.experiments.documents.diff import DiffLine, numbered
from nucmon.experiments.documents.instruction import Instruction
from nucmon.experiments.documents.secrets import without_secrets
from nucmon.formats.editing import TextFile
from nucmon.formats.text import listed
from nucmon.settings.parameter import Parameter, Unit, Value
from nucmon.settings.values import format_value
from nucmon.source import Description

_NOT_KNOWN = "not known"
_FIELDS = (
    Field("name", "Setting", "text"),
    Field("old", "Was", "text"),
    Field("new", "New", "text"),
    Field("restart", "Restart", "text"),
    Field("help", "What it is", "text"),
)


@dataclass(frozen=True, slots=True)
class Setting:
    parameter: Parameter
    old: Value  # None if it is not known
    new: Value
    linux: bool = False
    watched: bool = False  # by a source with screens of its own, which knows its system

    @property
    def name(self) -> str:
        return self.parameter.name

    @property
    def in_file(self) -> bool:
        """Whether it belongs in a deck or a DBnnn.INI."""
        return self.linux or self.parameter.adarun

    @property
    def restart(self) -> bool | None:
        """None for what is no parameter of a real system, such as the number of nuclei."""
        parameter = self.parameter
        if parameter.adarun or parameter.deferred:
            return parameter.restart or parameter.deferred
        return False if self.linux or (self.watched and parameter.live) else None

    def typed(self, value: Value) -> str:
        return _NOT_KNOWN if value is None else format_value(self.parameter, value)

    def line(self, value: Value) -> str:
        """The card, the item of a DBnnn.INI, or the console's command that gives it a value."""
        if self.parameter.adarun:
            return f"ADARUN {self.name}={card_text(self.parameter, value)}"
        return f"{self.name}{' = ' if self.linux else '='}{self.typed(value)}"


@dataclass(frozen=True, slots=True)
class Proposal:
    settings: Sequence[Setting]
    commands: Sequence[str] = ()  # operator commands, which cure what no setting does
    file: Path | None = None  # the user's deck or DBnnn.INI, if it could be edited
    diff: Sequence[DiffLine] = ()
    notes: Sequence[str] = ()

    @classmethod
    def of(
        cls,
        description: Description,
        old: Mapping[str, Value],
        new: Mapping[str, Value],
        deck: Path | None,
        commands: Sequence[str] = (),
        notes: Iterable[str] = (),
        more: Iterable[Parameter] = (),
        earlier: Mapping[str, Value] | None = None,
    ) -> Self:
        """`more` declares the settings that the run's source does not.

        The diff starts from the deck as the `earlier` changes will have left it.
        """
        is_linux = description.name == linux.NAME
        own = {each.name: each for each in description.parameters}
        declared = {each.name: each for each in more} | own

        def settings(values: Mapping[str, Value]) -> list[Setting]:
            return [
                Setting(
                    declared.get(name, Parameter(name, Unit.TEXT, "")),
                    old.get(name),
                    value,
                    is_linux and name in own,
                    description.look is not None and name in own,
                )
                for name, value in values.items()
            ]

        wanted = {each.name: each.new for each in settings(new) if each.in_file}
        made = {each.name: each.new for each in settings(earlier or {}) if each.in_file}
        edit = _edited(deck, made, wanted) if deck and wanted else None
        if not isinstance(edit, Edit):
            return cls(settings(new), commands, notes=[*notes, *filter(None, [edit])])
        notes = [*notes, *(_sentence(without_secrets(str(each))) for each in edit.findings)]
        if present := [name for name in wanted if name not in edit.changes]:
            notes.append(f"{deck} has the new {listed(present)} already.")
        return cls(settings({**new, **edit.changes}), commands, deck, [*numbered(edit.diff)], notes)

    @property
    def summary(self) -> str:
        changes = [
            f"{each.name}={each.typed(each.new)}"
            + f" (was {each.typed(each.old)})" * (each.old is not None)
            for each in self.settings
        ]
        return listed([*changes, *(f"{line} (an operator command)" for line in self.commands)])

    @property
    def table(self) -> Section:
        rows = [
            {
                "name": each.name,
                "old": each.typed(each.old),
                "new": each.typed(each.new),
                "restart": _restart_word(each),
                "help": each.parameter.help.partition(". ")[0].rstrip("."),
            }
            for each in self.settings
        ]
        return Section("settings", "", _FIELDS, rows)

    @property
    def needs_restart(self) -> bool:
        return any(each.restart for each in self.settings)

    @property
    def restart(self) -> str:
        """The answer to "is a restart needed?", in a sentence or a few."""
        sentences = []
        for word, pattern in _RESTART_SENTENCES.items():
            if names := [each.name for each in self.settings if _restart_word(each) == word]:
                sentences.append(pattern.format(listed(names)))
        if self.commands:
            sentences.append("An operator command acts at once, without a restart.")
        return " ".join(sentences)

    def making(self) -> Iterator[Instruction]:
        """What is to be done besides the diff, or in its place."""
        yield from self._giving({each.name: each.new for each in self.settings})
        if self.commands:
            yield Instruction("If the problem is still there, give on the console:", self.commands)

    def backing_out(self) -> Iterator[Instruction]:
        if self.diff:
            text = (
                f"Keep a copy of {self.file} before you edit it. To back out, put the copy back, "
                "or restore the lines marked - and remove those marked +."
            )
            yield Instruction(text)
        elif self.file:
            yield from self._giving({s.name: s.old for s in self.settings if s.in_file}, True)
        yield from self._giving({each.name: each.old for each in self.settings})
        unknown = [s.name for s in self.settings if s.old is None and not (self.diff and s.in_file)]
        if unknown:
            text = f"nucmon does not know the present {listed(unknown)}. Note that down beforehand."
            yield Instruction(text)
        if self.needs_restart:
            yield Instruction("Restart again. Allow time for this second restart when you plan.")
        if self.commands:
            yield Instruction(
                "An operator command leaves no value to put back. If it stops a user, that user's "
                "open transaction is backed out, and the work must be repeated."
            )

    def _giving(
        self, values: Mapping[str, Value], despite_file: bool = False
    ) -> Iterator[Instruction]:
        known = [each for each in self.settings if values.get(each.name) is not None]
        filed = [each for each in known if each.in_file and (despite_file or not self.file)]
        if filed:
            text = (
                "Give these values in the topic NUCPARMS of the database's DBnnn.INI:"
                if filed[0].linux
                else "Give these values in the ADARUN cards of each nucleus:"
            )
            yield Instruction(text, [each.line(values[each.name]) for each in filed])
        if others := [each for each in known if not each.in_file]:
            text = (
                "Set these values:" if others[0].watched else "Arrange for these, outside the deck:"
            )
            yield Instruction(text, [each.line(values[each.name]) for each in others])


_RESTART_SENTENCES = {
    "Yes": "A restart is needed to change {}.",
    "Probably": "A restart is probably needed to change {}, though no manual confirms it.",
    "No": "No restart is needed to change {}.",
    "Probably not": "A restart is probably not needed to change {}, though no manual confirms it.",
    "Depends": "What it takes to change {} depends on your site, and not on the database.",
}


def _restart_word(setting: Setting) -> str:
    if setting.restart is None:
        return "Depends"
    if setting.parameter.restart_unverified:
        return "Probably" if setting.restart else "Probably not"
    return "Yes" if setting.restart else "No"


def _edited(deck: Path, earlier: Mapping[str, Value], changes: Mapping[str, Value]) -> Edit | str:
    """The edit, or else why there is none."""
    if not deck.is_file():
        return f"There is no diff, as {deck} is no file that can be read a second time."
    try:
        with tempfile.TemporaryDirectory() as folder:
            if earlier:
                content, deck = edit_file(deck, earlier).content, Path(folder, deck.name)
                deck.write_bytes(content)
            edit, old = edit_file(deck, changes), TextFile.of(deck.read_bytes())
    except InputError as error:
        return f"There is no diff: {without_secrets(str(error))}."
    if any(map(is_secret, set(TextFile.of(edit.content).lines) - set(old.lines))):
        return "There is no diff, as a line that changes mentions a password."
    return edit


def _sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:].rstrip('.')}."
