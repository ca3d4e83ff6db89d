"""Writes settings as an ADARUN deck, which nucmon reads back and real Adabas should accept."""

from collections.abc import Mapping
from itertools import groupby

from nucmon.adabas.adarun import ADARUN, CARD_COLUMNS
from nucmon.adabas.decks.spelling import card_text
from nucmon.adabas.nucleus.catalog import PARAMETERS
from nucmon.adabas.refusals import prerequisites
from nucmon.settings.parameter import Value
from nucmon.settings.values import format_value

_REMARK_COLUMN = 32


def write_deck(settings: Mapping[str, Value]) -> str:
    """A card for each ADARUN parameter. nucmon's own settings go in comments."""
    values, remarks = dict(settings), {}
    for name, value, cause in prerequisites(settings):
        values[name] = value
        remarks[name] = "an example: use your own" if cause == "CLUSTER" else f"to suit {cause}"
    program = values.pop("PROGRAM", None) or "ADANUC"
    lines = ["* Written by nucmon", f"ADARUN PROG={program}"]
    given = [parameter for name, parameter in ADARUN.items() if values.get(name) is not None]
    for group, parameters in groupby(given, key=lambda parameter: parameter.group):
        lines.append(f"* {'Others' if group == 'Not acted on' else group}")
        for parameter in parameters:
            for text in card_text(parameter, values[parameter.name]).split():
                card, remark = f"ADARUN {parameter.name}={text}", remarks.get(parameter.name, "")
                lines.append(f"{card:<{_REMARK_COLUMN - 1}} {remark}".rstrip())
    own = [p for name, p in PARAMETERS.items() if not p.adarun and values.get(name) is not None]
    if own:
        lines.append("* These are not ADARUN parameters. Give them to nucmon as options:")
        lines += [f"*   --set {p.name}={format_value(p, values[p.name])}" for p in own]
    return "".join(f"{line[:CARD_COLUMNS]}\n" for line in lines)
