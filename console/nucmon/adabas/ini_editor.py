"""Changes values in a user's own DBnnn.INI, and leaves all else in the file where it is."""

import re
from collections.abc import Mapping, Sequence

from nucmon.adabas.decks.spelling import card_text
from nucmon.adabas.linux.catalog import PARAMETERS
from nucmon.adabas.linux.files.ini import read_ini
from nucmon.errors import InputError
from nucmon.settings.parameter import Unit, Value

_ITEM = re.compile(
    r"""(?P<margin>[01+-]?\s*)(?P<name>[\w.-]+)
    (?:(?P<sign>\s*=[ ]*)\s*(?P<value>(?:'[^']*'|"[^"]*")+|[^#]*?))?
    (?P<gap>\s*)(?P<remark>\#.*)?""",
    re.VERBOSE,
)
_NUCLEUS_TOPIC = re.compile(r"[01+-]?(\s*)\[\s*NUCPARMS\s*\]", re.IGNORECASE)
_NEEDS_QUOTES = re.compile(r"""[\s#'"]""")


def edit_items(
    lines: Sequence[str], changes: Mapping[str, Value], origin: str
) -> dict[int, list[str]]:
    """The new lines for each line that changes, by its number. None removes a parameter."""
    places = read_ini(lines, "").lines
    edited = {
        places[name]: [] if value is None else [_with_value(lines[places[name] - 1], name, value)]
        for name, value in changes.items()
        if name in places
    }
    for name, value in changes.items():
        if name not in places and value is not None:
            number, example = _place_for_new_items(lines, places, origin)
            edited.setdefault(number, [lines[number - 1]]).append(_with_value(example, name, value))
    return edited


def _place_for_new_items(
    lines: Sequence[str], places: Mapping[str, int], origin: str
) -> tuple[int, str]:
    """The line after which they go, and an empty item that is laid out like its neighbours."""
    for number in sorted(places.values(), reverse=True):
        item = _ITEM.fullmatch(lines[number - 1])
        if item and item["sign"]:
            margin = re.sub(r"\S", " ", item["margin"])
            return number, f"{margin}_{re.sub(r' +', ' ', item['sign'])}"
    for number, line in enumerate(lines, start=1):
        if topic := _NUCLEUS_TOPIC.match(line):
            return number, f"{topic[1]}  _ = "
    raise InputError(f"cannot change {origin}: it has no [NUCPARMS] and no parameter with a value")


def _with_value(line: str, name: str, value: Value) -> str:
    item = _ITEM.fullmatch(line)
    assert item  # the reader took this line as an item
    parameter, is_new = PARAMETERS[name], item["name"] == "_"
    if parameter.unit is Unit.CHOICE and (is_new or not item["value"]):
        assignment = name if value == "YES" else f"NO{name}"
    else:
        text = card_text(parameter, value, suffix=not (item["value"] or "").isdigit())
        if _NEEDS_QUOTES.search(text):
            text = '"' + text.replace('"', '""') + '"'
        assignment = f"{name if is_new else item['name']}{item['sign'] or ' = '}{text}"
    start = item["margin"] + assignment
    if not item["remark"]:
        return start + item["gap"]
    gap = item["gap"] if "\t" in item["gap"] else " " * (item.start("remark") - len(start))
    return start + (gap or " ") + item["remark"]
