"""Imports the SMF records of Adabas for z/OS, which give intervals and response times.

The file is read twice. The first pass indexes the records, so that each nucleus can then be
streamed by itself, in order of time, however the file mixes them.
"""

from collections.abc import Iterator, Mapping

from nucmon.errors import InputError
from nucmon.importing.importer import Imported, Line, Listing
from nucmon.importing.mainframe import mainframe_run
from nucmon.settings.parameter import Value
from nucmon.source import Change, Event
from nucmon_plugins.smf_importer.index import Index, Session, index_of
from nucmon_plugins.smf_importer.layout import ENTRIES, TICKS_PER_S, Section, Subtype, time_of
from nucmon_plugins.smf_importer.samples import samples_of
from nucmon_plugins.smf_importer.stretches import Stretch, stretches_of
from nucmon_plugins.smf_importer.tables import TABLES

_ENDED = "SMF001"
_USER_ABEND = 0x8000
_MOST_FAULTS_NAMED = 3


def read(listing: Listing) -> Iterator[Imported]:
    with listing.open() as file:
        index = index_of(file)
    reports = [report for session in index.sessions for report in _reports(listing, session)]
    yield from sorted(reports, key=lambda report: report.first_line)
    if fault := _fault(index, any(reports)):
        raise InputError(fault)


def _fault(index: Index, has_reports: bool) -> str | None:
    if index.faults:
        more = len(index.faults) - _MOST_FAULTS_NAMED
        rest = [f"{more:,} more records are left out"] * (more > 0)
        return "; ".join([*index.faults[:_MOST_FAULTS_NAMED], *rest])
    if index.sessions and not has_reports:
        return "its SMF records of Adabas have no statistics and no parameters. See SMFDETAIL"
    if index.other_records and not has_reports:
        return f"Adabas wrote none of its {index.other_records:,} SMF records. It needs SMF=YES"
    return None


def _reports(listing: Listing, session: Session) -> Iterator[Imported]:
    stretches = list(stretches_of(session))
    for stretch in stretches:
        yield _report(listing, stretch, is_last=stretch is stretches[-1])
    if not stretches and (given := [each for each in session.records if each.settings]):
        number = given[-1].places[0].number
        yield Imported(
            mainframe_run(_title(session), TABLES),
            (),
            number,
            number,
            time_of(given[-1].end).astimezone(session.zone),
            given[-1].settings or {},
            [Section.PARAMETERS.title],
            dbid=session.dbid,
            nucleus=session.nucid or None,
            unit="record",
        )


def _report(listing: Listing, stretch: Stretch, is_last: bool) -> Imported:
    session, records = stretch.session, [step.record for step in stretch.steps]
    numbers = [place.number for record in records for place in record.places]
    settings, changes = _settings(stretch)
    present = frozenset[Section]().union(*{record.sections for record in records})
    known = present & ENTRIES.keys() | ({Section.PARAMETERS} if settings else set())
    unknown = ", ".join(each.title for each in sorted(present - known - {Section.ID}))
    if not settings and Section.PARAMETERS in present:
        major, minor = divmod(records[0].version, 256)
        stretch.warnings.append(
            f"{records[0].places[0]}: the layout of the parameters in this record, of version "
            f"{major}.{minor}, is not known"
        )
    return Imported(
        mainframe_run(_title(session), TABLES),
        samples_of(listing, stretch),
        min(numbers),
        max(numbers),
        time_of(stretch.start).astimezone(session.zone),
        settings,
        [each.title for each in sorted(known)],
        [Line(min(numbers), f"here and later, the sections of {unknown}")] * bool(unknown),
        stretch.warnings,
        dbid=session.dbid,
        nucleus=session.nucid or None,
        events=list(_ending(stretch)) if is_last else [],
        changes=changes,
        unit="record",
    )


def _title(session: Session) -> str:
    nucleus = f", nucleus {session.nucid}" if session.nucid else ""
    return f"SMF records of database {session.dbid}{nucleus}"


def _settings(stretch: Stretch) -> tuple[Mapping[str, Value], list[Change]]:
    """The parameters as the stretch began, and their changes within it."""
    first: Mapping[str, Value] = {}
    latest = first
    changes = []
    for record in stretch.session.records:
        if record.end > stretch.end:
            break
        if not record.settings or record.settings is latest:
            continue
        if record.end <= stretch.start or not first:
            first = record.settings
        else:
            t = (record.end - stretch.start) / TICKS_PER_S
            changes += [
                Change(t, "SMF", name, latest.get(name), value)
                for name, value in record.settings.items()
                if value != latest.get(name)
            ]
        latest = record.settings
    return first, changes


def _ending(stretch: Stretch) -> Iterator[Event]:
    t = (stretch.end - stretch.start) / TICKS_PER_S
    for record in (each for each in stretch.session.records if each.subtype == Subtype.END):
        if code := record.completion:
            abend = f"U{code - _USER_ABEND:04}" if code & _USER_ABEND else f"S{code:03X}"
            yield Event(t, _ENDED, "error", f"The nucleus ended abnormally, with abend {abend}")
        else:
            yield Event(t, _ENDED, "info", "The nucleus ended")
