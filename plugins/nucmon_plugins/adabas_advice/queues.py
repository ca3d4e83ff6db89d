"""Queues and pools that are nearly full, and the response codes that point to a parameter."""

from collections.abc import Iterator

from nucmon.diagnosis.rule import Advice
from nucmon.formats.text import format_amount, format_number
from nucmon.metrics.schema import Row
from nucmon_plugins.adabas_advice.load import Load
from nucmon_plugins.adabas_advice.sizing import Values, lacking, raised, times

_NEARLY_FULL_PCT = 85
_WHEN_FULL = {
    "NC": ("command queue", "commands get response 151"),
    "NU": ("user queue", "new users get response 72"),
    "NH": ("hold queue", "holds get response 145"),
    "CLULOCKSIZE": ("lock structure", "holds get response 145"),
    "NAB": ("attached buffer pool", "commands get response 255"),
    "LWP": ("work pool", "commands are thrown back, or get response 88"),
    "WORK POOL": ("work pool", "commands wait or are thrown back"),
    "LI": ("table of ISN lists", "searches get response 71"),
    "LQ": ("table of sequential reads", "reads get response 70"),
    "LCP": ("security pool", "commands get response 204"),
    "LDEUQP": ("unique-descriptor pool", "updates get response 197"),
    "LWKP2": ("second part of WORK", "searches get response 74"),
    "ASSO": ("Associator", "updates get response 77"),
    "DATA": ("Data Storage", "updates get response 77"),
}
_IDLE_LIMITS = "TNAA TNAE TNAX"
_OVERWRITTEN_SHARE = 0.1  # of the formats translated


def judge(load: Load) -> Iterator[Advice]:
    refusals = {advice.name: advice for advice in _responses(load)}
    yield from refusals.values()
    for name in _WHEN_FULL:
        if name not in refusals and load.fill_pct(name, "high") >= _NEARLY_FULL_PCT:
            yield _nearly_full(load, name)
    yield from _efficiency_counts(load)


def _responses(load: Load) -> Iterator[Advice]:
    """The most frequent last, so that it stands for its parameter."""
    rows = [r for r in load.interval.rows("responses") if r.get("parameter") and r.get("commands")]
    for row in sorted(rows, key=lambda row: row["commands"]):
        idle = row["parameter"] == _IDLE_LIMITS  # routine, and an operator's stop gives it too
        name = "TNAE" if idle else row["parameter"]
        if name == "NH" and load.fill_pct("CLULOCKSIZE", "high") > load.fill_pct("NH", "high"):
            name = "CLULOCKSIZE"
        yield Advice(
            "refusals",
            "info" if idle else "error",
            name,
            f"The {_WHEN_FULL[name][0]} is full" if name in _WHEN_FULL else _limit_title(row, name),
            f"{row['commands']:,} commands, {format_number(load.interval.rate(row['commands']))} a "
            f"second, got response {row['code']}, subcode {row['subcode']}.",
            f"That means: {row.get('meaning')}. The work must be done again, or is not done.",
            {} if idle else _relief(load, name),
        )


def _limit_title(row: Row, name: str) -> str:
    return f"Commands get response {row['code']}, which points to {name}"


def _relief(load: Load, name: str) -> Values:
    """A refusal hides how much was wanted, so the number of users is the guide."""
    users, present = max(load.setting("workload.users"), load.count("users")), load.setting(name)
    holds = load.setting("NH")
    match name:
        case "READONLY":
            return {name: "NO"}
        case "NC" | "NU":  # one member should be able to carry everyone
            return raised(load, {name: max(2 * present, 1.25 * users)})
        case "NH":
            return raised(load, {name: max(4 * present, 20 * users)})
        case "NISNHQ":
            wanted = max(4 * present, 100)
            return raised(load, {name: wanted, "NH": max(holds, 4 * wanted)})
        case "TT":
            return raised(load, {name: 4 * present, "TNAE": 4 * present + 1})
    return times(load, name, 4)


def _nearly_full(load: Load, name: str) -> Advice:
    what, consequence = _WHEN_FULL[name]
    row = max(load.pools(name), key=lambda row: (row.get("high") or 0) / row["size"])
    peak, size = (format_amount(row[key], row.get("unit") or "") for key in ("high", "size"))
    amounts = "" if row.get("unit") == "percent" else f": {peak} of {size}"
    return Advice(
        "nearly-full",
        "warning",
        name,
        f"The {what} is nearly full",
        f"It peaked at {load.fill_pct(name, 'high'):.0f}% of its size{amounts}.",
        f"Once it is full, {consequence}.",
        times(load, name, 2),
    )


def _efficiency_counts(load: Load) -> Iterator[Advice]:
    overwritten, translated = load.count("formats_overwritten"), load.count("formats_translated")
    if overwritten > _OVERWRITTEN_SHARE * translated > 0:
        yield Advice(
            "formats-overwritten",
            "warning",
            "LFP",
            "The format pool is too small",
            f"{overwritten:,} formats were overwritten, and {translated:,} translated.",
            "Each must be translated again. Raise LFP until overwrites stop, unless global format "
            f"IDs are heavily used.{lacking(load, 'LFP')}",
            times(load, "LFP", 2),
        )
    if throwbacks := load.count("space_throwbacks"):
        yield Advice(
            "space-throwbacks",
            "warning",
            "LWP",
            "Commands are thrown back for want of space",
            f"{throwbacks:,} commands had to begin again.",
            f"That probably means a work pool that is too small.{lacking(load, 'LWP')}",
            times(load, "LWP", 2),
        )
