"""The tables and sentences that a history's text, page and screen share."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from operator import attrgetter

from nucmon.analysis.section import Field, Section
from nucmon.formats.text import UNKNOWN, format_amount, format_number
from nucmon.history.limits import HORIZON_DAYS, Outlook
from nucmon.history.reading import RECENT_DAYS, DatabaseSummary, Overview
from nucmon.history.schema import Day, Limit, UnusualDay

_YEARS = round(HORIZON_DAYS / 365)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def extent(databases: Sequence[DatabaseSummary]) -> str:
    if not databases:
        return "No reports yet"
    first, last = min(each.first for each in databases), max(each.last for each in databases)
    reports = counted(sum(each.reports for each in databases), "report")
    of = f" of {len(databases):,} databases" * (len(databases) > 1)
    return f"{reports}{of}, {first:%Y-%m-%d} to {last:%Y-%m-%d}"


def verdict_text(day: Day) -> str:
    return f"{day.title} ({day.culprit})" if day.culprit else day.title


def verdict_sentence(database: DatabaseSummary) -> str:
    latest, days = database.latest, len(database.recent_days)
    troubled = f" {database.troubled_days} of the last {days} days had a problem."
    return f"{latest.day}: {verdict_text(latest)}." + troubled * (
        database.troubled_days > 0 and days > 1
    )


def limit_name(limit: Limit) -> str:
    return f"{limit.name} on {limit.nucleus}" if limit.nucleus else limit.name


def outlook_text(limit: Limit) -> str:
    if limit.used_pct >= 100 and limit.outlook != Outlook.FILLS:
        return "full now"
    if limit.outlook != Outlook.RISING:
        return limit.outlook
    return f"full on {limit.full_on}" if limit.full_on else f"not full in {_YEARS} years"


def range_text(limit: Limit) -> str:
    if limit.full_on is None or limit.used_pct >= 100:
        return ""
    return f"{limit.earliest} to {limit.latest}" if limit.latest else f"{limit.earliest} or later"


def rise_text(limit: Limit) -> str:
    """In points of the percentage, each week."""
    return "" if limit.rise_pct_per_day is None else f"+{format_number(7 * limit.rise_pct_per_day)}"


def limit_sentence(limit: Limit) -> str:
    peak = f"{limit_name(limit)} peaked at {limit.used_pct:.0f}% on {limit.day}"
    if round(limit.week_pct) > round(limit.used_pct):
        peak += f", and at {limit.week_pct:.0f}% that week"
    if limit.outlook != Outlook.RISING or limit.used_pct >= 100:
        return f"{peak}: {outlook_text(limit)}."
    within = f" ({range_text(limit)})" * bool(limit.full_on)
    rise = f"{rise_text(limit)} points a week since {limit.since}"
    return f"{peak}. At {rise}, it is {outlook_text(limit)}{within}."


def nearest_text(database: DatabaseSummary) -> str:
    if (limit := database.nearest_limit) is None:
        return UNKNOWN
    dated = limit.full_on or limit.used_pct >= 100
    return f"{limit.name} {limit.week_pct:.0f}%" + f", {outlook_text(limit)}" * bool(dated)


def unusual_text(day: UnusualDay) -> str:
    return day.text + f" It stood out for {day.days} days." * (day.days > 1)


def databases_section(overview: Overview) -> Section:
    rows = [
        {
            "dbid": each.dbid,
            "last": f"{each.last:%Y-%m-%d}",
            "etr": each.latest.etr,
            "peak_etr": each.peak_etr,
            "limit": nearest_text(each),
            "verdict": verdict_text(each.latest) + " (modelled)" * each.modelled,
        }
        for each in overview.databases
    ]
    fields = (
        Field("dbid", "DBID", "id"),
        Field("last", "Last day", "text"),
        Field("etr", "ETR"),
        Field("peak_etr", "Peak hour"),
        Field("limit", "Nearest limit", "text"),
        Field("verdict", "Verdict", "text"),
    )
    note = "The peak hour is that of the last four weeks. A limit shows its last week's peak."
    return Section("databases", "Databases, worst first", fields, rows, note)


def limits_section(databases: Sequence[DatabaseSummary], *, dated_only: bool) -> Section:
    limits = [limit for database in databases for limit in database.limits]
    if dated_only:
        limits = sorted((each for each in limits if each.full_on), key=attrgetter("full_on"))
    rows = [
        {
            "dbid": limit.dbid,
            "name": limit_name(limit),
            "size": format_amount(limit.size, limit.unit),
            "used_pct": limit.used_pct,
            "week_pct": limit.week_pct,
            "rise": rise_text(limit),
            "outlook": outlook_text(limit),
            "range": range_text(limit),
        }
        for limit in limits
    ]
    fields = [
        Field("dbid", "DBID", "id"),
        Field("name", "Limit", "text"),
        Field("size", "Size"),
        Field("used_pct", "Last day", "percent"),
        Field("week_pct", "Last week", "percent"),
        Field("rise", "Weekly rise"),
        Field("outlook", "Outlook", "text"),
        Field("range", "Range", "text"),
    ]
    if dated_only:
        fields.pop(2)
        note = "" if rows else "None shows a clear rise."
        return Section("limits", "Limits that will be reached", fields, rows, note)
    note = "" if rows else "The reports show no high-water marks."
    return Section("limits", "Limits", fields[1:], rows, note)


def changes_section(database: DatabaseSummary) -> Section:
    rows = [{"seen": f"{c.seen:%Y-%m-%d %H:%M}", "text": c.text} for c in database.changes]
    fields = Field("seen", "First seen", "text"), Field("text", "Change", "text")
    return Section("changes", "Parameter changes", fields, rows, "" if rows else "None was seen.")


def recent_unusual_days(overview: Overview) -> Iterator[UnusualDay]:
    for database in overview.databases:
        since = database.last.date() - timedelta(days=RECENT_DAYS)
        yield from (each for each in database.unusual_days if each.day > since)
