"""How real Adabas spells a value on a card, which is stricter than what nucmon reads."""

import re

from nucmon.adabas.adarun import G, K, M
from nucmon.settings.finding import SettingFinding
from nucmon.settings.parameter import Parameter, Unit, Value

_NUMBER = re.compile(r"[0-9]+([KMG]?)")
_SUFFIXES = (("G", G), ("M", M), ("K", K))
_WITHOUT_G = ("CASSOMAXS", "CDATAMAXS")
_UNVERIFIED_CHOICES = ("CLUCACHEUNCHANGED", "LARGEPAGE")  # no manual was found to list them


def card_text(parameter: Parameter, value: Value, *, suffix: bool = True) -> str:
    """The value as real Adabas takes it. A size gets K, M or G if `suffix` is true."""
    if suffix and parameter.unit is Unit.BYTES and isinstance(value, int) and value:
        for letter, factor in _SUFFIXES[parameter.name in _WITHOUT_G :]:
            if value % factor == 0:
                return f"{value // factor}{letter}"
    return str(value)


def objection_to(parameter: Parameter, text: str, value: Value) -> SettingFinding | None:
    """A warning if real Adabas would not read `text`, which nucmon has read as `value`."""
    name = parameter.name
    if parameter.unit is Unit.TEXT or text == value:
        return None
    if parameter.unit is Unit.CHOICE:
        refused = not str(value).startswith(text) and name not in _UNVERIFIED_CHOICES
    elif not (number := _NUMBER.fullmatch(text)):
        refused = True
    elif number[1] and parameter.unit is not Unit.BYTES:
        refused = False  # the manuals show suffixes only on sizes, but do not rule them out
    else:
        return None
    verdict = "does not" if refused else "may not"
    message = (
        f"real Adabas {verdict} understand {name}={text}; "
        f"write {name}={card_text(parameter, value)}"
    )
    return SettingFinding("warning", name, message, stops_adabas=refused)
