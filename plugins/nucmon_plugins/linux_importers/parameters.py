"""Imports the parameters in adanuc.log and DBnnn.INI, as reports that have no samples."""

from collections.abc import Iterator
from pathlib import Path

from nucmon.adabas.linux.files import NucleusSettings, review_settings, settings_in
from nucmon.adabas.linux.printing import Message, ends_with_line_end
from nucmon.errors import InputError
from nucmon.importing.importer import Imported, Line, Listing
from nucmon.source import Event, Level
from nucmon_plugins.linux_importers.output import described, mentions

_LEVELS: dict[str, Level] = {"I": "info", "W": "warning", "E": "error", "F": "error"}


def read(listing: Listing) -> Iterator[Imported]:
    if not mentions(listing, "adanuc-", "-end]", "[nucparms]"):
        return
    with listing.open() as file:
        name, whole = Path(str(file.name)).name, ends_with_line_end(file)
    empty = None
    for settings in settings_in((line.text for line in listing.lines()), name, whole):
        if settings.values:
            yield _imported(settings)
        else:
            empty = empty or settings
    if empty:
        first = review_settings(empty)[0]
        raise InputError(f"line {first.line or empty.first_line}: {first.message}")


def _imported(settings: NucleusSettings) -> Imported:
    return Imported(
        described(f"Parameters in the {settings.kind}", settings.dbid, {}),
        [],
        settings.first_line,
        settings.last_line,
        settings.started,
        settings.values,
        ["parameters", *["messages"] * bool(settings.messages)],
        [Line(*each) for each in settings.skipped],
        [str(finding) for finding in review_settings(settings) if finding.line],
        dbid=settings.dbid,
        events=[_event(message) for _, message in settings.messages],
    )


def _event(message: Message) -> Event:
    return Event(0.0, message.id, _LEVELS[message.severity], message.text)
