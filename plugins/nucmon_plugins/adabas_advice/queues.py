"""Queues and pools that are nearly full, and the response codes that point to a parameter."""

from collections.abc import Iterator

from nucmon.diagnosis.remedy import assignments
from nucmon.diagnosis.rule import Advice
from nucmon.formats.text import format_amount, format_number
from nucmon.metrics.schema import Row
from nucmon_plugins.adabas_advice.blockers import Blocker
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
        if name not in refusals and load.peak_pct(name) >= _NEARLY_FULL_PCT:
            yield _nearly_full(load, name)
        elif not load.timed and load.fill_pct(name, "high") >= _NEARLY_FULL_PCT:
            yield _old_peak(load, name)
    yield from _efficiency_counts(load)


def _responses(load: Load) -> Iterator[Advice]:
    """The most frequent last, so that it stands for its parameter."""
    rows = [r for r in load.interval.rows("responses") if r.get("parameter") and r.get("commands")]
    for row in sorted(rows, key=lambda row: row["commands"]):
        idle = row["parameter"] == _IDLE_LIMITS  # ending idle sessions is routine
        name = "TNAE" if idle else row["parameter"]
        if name == "NH" and load.peak_pct("CLULOCKSIZE") > load.peak_pct("NH"):
            name = "CLULOCKSIZE"
        if name == "TT" and _ended_a_blocker(load):
            yield _timed_out(row)
            continue
        yield Advice(
            "refusals",
            "info" if idle else "error",
            name,
            _refusal_title(load, row, name),
            f"Response {row['code']}, subcode {row['subcode']}, went to {row['commands']:,} of the "
            "commands.",
            f"That means: {row.get('meaning')}. The work must be done again, or is not done.",
            {} if idle else _relief(load, name),
        )


def _ended_a_blocker(load: Load) -> bool:
    """Then the limit has done its job, and a higher one would only have kept the others waiting."""
    earlier = load.interval.before.tables.get("blockers", ())
    return any(Blocker(row).lingers(modelled=load.case.description.modelled) for row in earlier)


def _timed_out(row: Row) -> Advice:
    return Advice(
        "refusals",
        "info",
        "TT",
        "TT backed out a transaction that blocked others",
        f"Response 9 went to {row['commands']:,} of the commands.",
        "Users who had waited for it so long may have been backed out too. Do not raise TT.",
    )


def _refusal_title(load: Load, row: Row, name: str) -> str:
    if name not in _WHEN_FULL:
        return f"Commands get response {row['code']}, which points to {name}"
    size = f" ({assignments({name: load.setting(name)}, load.case)})" if load.setting(name) else ""
    rate = format_number(load.interval.rate(row["commands"]))
    return f"The {_WHEN_FULL[name][0]} is full{size}, and refuses {rate} commands a second"


def _relief(load: Load, name: str) -> Values:
    """A refusal hides how much was wanted, so the number of users is the guide."""
    users, present = max(load.setting("workload.users"), load.count("users")), load.setting(name)
    match name:
        case "READONLY":
            return {name: "NO"}
        case "NC" | "NU":  # one member should be able to carry everyone
            return raised(load, {name: max(2 * present, 1.25 * users)})
        case "NH":
            return raised(load, {name: max(4 * present, 20 * users)})
        case "NISNHQ":
            return raised(load, {name: max(4 * present, 100)})
    return times(load, name, 4)


def _nearly_full(load: Load, name: str) -> Advice:
    what, consequence = _WHEN_FULL[name]
    row = max(load.pools(name), key=lambda row: (row.get("high") or 0) / row["size"])
    peak_pct, unit = load.peak_pct(name), row.get("unit") or ""
    peak = format_amount(round(row["size"] * peak_pct / 100), unit)
    size = format_amount(row["size"], unit)
    amounts = "" if row.get("unit") == "percent" else f": {peak} of {size}"
    return Advice(
        "nearly-full",
        "warning",
        name,
        f"The {what} is nearly full",
        f"It peaked at {peak_pct:.0f}% of its size{amounts}.",
        f"Once it is full, {consequence}.",
        times(load, name, 2),
    )


def _old_peak(load: Load, name: str) -> Advice:
    return Advice(
        "old-peak",
        "info",
        name,
        f"The {_WHEN_FULL[name][0]} was nearly full at some earlier time",
        f"Its high-water mark is {load.fill_pct(name, 'high'):.0f}%, and did not rise meanwhile.",
        "The mark lasts as long as the nucleus runs, so it says nothing about this time.",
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
            "Commands are thrown back for lack of space",
            f"{throwbacks:,} commands had to begin again.",
            f"That probably means a work pool that is too small.{lacking(load, 'LWP')}",
            times(load, "LWP", 2),
        )
