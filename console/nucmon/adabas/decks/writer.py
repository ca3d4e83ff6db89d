"""Writes settings as an ADARUN deck, which nucmon reads back and real Adabas should accept."""

from collections.abc import Iterator, Mapping
from itertools import groupby

from nucmon.adabas.adarun import ADARUN, CARD_COLUMNS
from nucmon.adabas.nucleus.catalog import PARAMETERS
from nucmon.adabas.refusals import LWP_BYTES_A_THREAD
from nucmon.settings.parameter import Value
from nucmon.settings.values import format_value

_REMARK_COLUMN = 32
_EXAMPLE_NUCID = 1001


def write_deck(settings: Mapping[str, Value]) -> str:
    """A card for each ADARUN parameter. nucmon's own settings go in comments."""
    additions = dict(_additions(settings))
    values = {**settings, **{name: value for name, (value, _) in additions.items()}}
    program = values.pop("PROGRAM", None) or "ADANUC"
    lines = ["* Written by nucmon", f"ADARUN PROG={program}"]
    given = [parameter for name, parameter in ADARUN.items() if values.get(name) is not None]
    for group, parameters in groupby(given, key=lambda parameter: parameter.group):
        lines.append(f"* {'Others' if group == 'Not acted on' else group}")
        for parameter in parameters:
            _, remark = additions.get(parameter.name, (None, ""))
            for text in format_value(parameter, values[parameter.name]).split():
                card = f"ADARUN {parameter.name}={text}"
                lines.append(f"{card:<{_REMARK_COLUMN - 1}} {remark}".rstrip())
    own = [p for name, p in PARAMETERS.items() if not p.adarun and values.get(name) is not None]
    if own:
        lines.append("* These are not ADARUN parameters. Give them to nucmon as options:")
        lines += [f"*   --set {p.name}={format_value(p, values[p.name])}" for p in own]
    return "".join(f"{line[:CARD_COLUMNS]}\n" for line in lines)


def _additions(settings: Mapping[str, Value]) -> Iterator[tuple[str, tuple[Value, str]]]:
    """Yield the values that real Adabas needs and the engine does not, each with a remark."""
    threads, work_pool_bytes = settings.get("NT"), settings.get("LWP") or ADARUN["LWP"].default
    if isinstance(threads, int) and isinstance(work_pool_bytes, int):
        needed_bytes = threads * LWP_BYTES_A_THREAD
        if work_pool_bytes < needed_bytes:
            yield "LWP", (needed_bytes, f"raised from {work_pool_bytes} to suit NT")
    if settings.get("CLUSTER", "NO") != "NO" and not settings.get("NUCID"):
        yield "NUCID", (_EXAMPLE_NUCID, "give each member its own")
