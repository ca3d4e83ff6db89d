"""Parses a setting's value as people type it, and formats it again."""

import re
from decimal import Decimal

from nucmon.errors import InputError
from nucmon.formats.quantities import (
    DECIMAL,
    WHOLE,
    exact_duration,
    exact_size,
    plain_number,
    read_duration,
    read_size,
)
from nucmon.formats.quantities import parse_duration as parse_duration  # released here
from nucmon.formats.quantities import parse_size as parse_size
from nucmon.formats.text import format_size, listed, quoted
from nucmon.settings.parameter import Parameter, Unit, Value

TICK_S = 1.048576
"""The length of one `Unit.TICKS`."""

NAME_AND_SIGN = r"(?<![^\s,])([A-Za-z_][\w.-]*)\s*="
"""Where an assignment starts in a command line."""
IN_QUOTES = r"'(?:[^']|'')*'"
"""A value in single quotes, in which a quote is written twice."""

_SYNONYMS = (("YES", "ON", "TRUE"), ("NO", "OFF", "FALSE"))


def parse_value(parameter: Parameter, text: str) -> Value:
    """Parse a parameter's value. Empty text unsets a parameter that has no default.

    Free text keeps its quotes, because only its source knows what they mean.
    """
    text = text.strip()
    if not parameter.adarun and parameter.unit is not Unit.TEXT:
        text = unquoted(text)
    automatic = parameter.unit is Unit.FRACTION and text.lower() == "auto"
    if automatic or (not text and parameter.default is None):
        return None
    value = _read(parameter, text) if text else None
    if value is None:
        problem = (
            f"{quoted(text)} is no {_UNIT_NAMES[parameter.unit]}" if text else "it needs a value"
        )
    elif isinstance(value, str) or _within_range(parameter, value):
        return value
    else:
        problem = f"{text} is out of range"
    raise InputError(f"{parameter.name}: {problem}; it takes {describe_range(parameter)}")


def unquoted(text: str) -> str:
    return text[1:-1].replace("''", "'") if re.fullmatch(IN_QUOTES, text) else text


def parse_range(parameter: Parameter, text: str) -> tuple[float, float]:
    """The lowest and the highest value of `8M..256M`, for a parameter that is a number."""
    ends = [parse_value(parameter, end) for end in text.split("..")]
    match ends:
        case [int() | float() as lowest, int() | float() as highest] if lowest <= highest:
            return lowest, highest
    raise InputError(f"{quoted(text)} is no range; write it from low to high, like 8..64")


def format_value(parameter: Parameter, value: Value) -> str:
    """The shortest usual spelling that parses back to the same value."""
    if value is None:
        return ""
    if isinstance(value, str):
        return value if parameter.adarun else _quoted_if_needed(value)
    match parameter.unit:
        case Unit.BYTES:
            return exact_size(int(value))
        case Unit.SECONDS:
            return exact_duration(value)
        case Unit.FRACTION if 0 < value < 1 and 1 / round(1 / value) == value:
            return f"1/{round(1 / value)}"
        case _:
            return plain_number(Decimal(str(value)))


def describe_range(parameter: Parameter) -> str:
    """What a parameter accepts, such as `3 to 250` or `YES or NO`."""
    if parameter.takes:
        return parameter.takes
    if parameter.unit is Unit.CHOICE:
        return listed(parameter.choices, "or")
    if parameter.choices:
        return listed((*parameter.choices, "a profile's path"), "or")
    if parameter.unit is Unit.TEXT:
        limited = parameter.adarun and parameter.maximum
        return f"up to {parameter.maximum} characters" if limited else "any text"
    low = format_value(parameter, parameter.minimum or 0)
    unit = _RANGE_UNITS.get(parameter.unit, "")
    high = format_value(parameter, parameter.maximum)
    if usual := format_value(parameter, parameter.adabas_maximum):
        return f"{low} to {usual}{unit} ({f'up to {high}' if high else 'more'} with a warning)"
    return f"{low} to {high}{unit}" if high else f"{low}{unit} or more"


def describe_usual_range(parameter: Parameter) -> str:
    """A shorter `describe_range`, with rounded sizes and without the values that give a warning."""
    high = parameter.adabas_maximum or parameter.maximum
    if not high or parameter.unit in (Unit.CHOICE, Unit.TEXT):
        return describe_range(parameter)
    limits = [format_value(parameter, limit) for limit in (parameter.minimum or 0, high)]
    if parameter.unit is Unit.BYTES and limits[1].isdigit():
        return f"{limits[0]} to {format_size(high)}"
    return " to ".join(limits)


_UNIT_NAMES = {
    Unit.BYTES: "size",
    Unit.COUNT: "whole number",
    Unit.BLOCKS: "whole number",
    Unit.TICKS: "whole number",
    Unit.SECONDS: "duration",
    Unit.PERCENT: "percentage",
    Unit.DECIMAL: "number",
    Unit.FRACTION: "fraction, like 0.02 or 1/50",
    Unit.CHOICE: "choice",
    Unit.TEXT: "text that fits on a card",
}
_RANGE_UNITS = {
    Unit.BYTES: " bytes",
    Unit.BLOCKS: " blocks",
    Unit.TICKS: f" ticks of {TICK_S} s",
    Unit.PERCENT: " percent",
}


def _quoted_if_needed(text: str) -> str:
    """Quote text that a command line would trim, or would split into several assignments."""
    needed = re.search(rf"^\s|[\s,]$|{NAME_AND_SIGN}", text) and unquoted(text) == text
    return "'" + text.replace("'", "''") + "'" if needed else text


def _read(parameter: Parameter, text: str) -> Value:
    """Parse the text in the parameter's unit, or return None if it cannot be parsed."""
    if parameter.unit is Unit.CHOICE:
        return _choice(parameter.choices, text)
    if parameter.unit is Unit.TEXT:
        if parameter.adarun:
            return _upper_case_words(text, parameter.maximum)
        return _choice(parameter.choices, text) or text
    number = _number(parameter, text.removeprefix("-"))
    return -number if number and text.startswith("-") else number


def _number(parameter: Parameter, text: str) -> int | float | None:
    match parameter.unit:
        case Unit.SECONDS:
            return read_duration(text)
        case Unit.PERCENT:
            share = text.removesuffix("%").rstrip()
            return float(share) if re.fullmatch(DECIMAL, share) else None
        case Unit.DECIMAL if re.fullmatch(WHOLE, text):
            return float(text.replace(",", ""))
        case Unit.FRACTION | Unit.DECIMAL:
            return _fraction(text)
        case Unit.BYTES:
            return read_size(text)
        case Unit.COUNT | Unit.BLOCKS if parameter.adarun:
            return read_size(text)
        case _:
            # Suffixes would mislead here: TT=5M looks like minutes, and 10k users like 10,000.
            return int(text.replace(",", "")) if re.fullmatch(WHOLE, text) else None


def _within_range(parameter: Parameter, number: float) -> bool:
    above = parameter.maximum is not None and number > parameter.maximum
    rounded = number + -number % parameter.step if parameter.step > 1 else number
    return rounded >= (parameter.minimum or 0) and not above


def _fraction(text: str) -> float | None:
    match = re.fullmatch(rf"({DECIMAL})\s*(?:/\s*([1-9][0-9]{{0,8}})|(%))?", text)
    return float(match[1]) / (100 if match[3] else int(match[2] or 1)) if match else None


def _choice(choices: tuple[str, ...], text: str) -> str | None:
    spellings = {choice.upper().replace("_", "-"): choice for choice in choices}
    typed = text.upper().replace("_", "-")
    meanings = next((group for group in _SYNONYMS if typed in group), ())
    for word in (typed, *meanings):
        if word in spellings:
            return spellings[word]
    matching = [choice for word, choice in spellings.items() if word.startswith(typed)]
    return matching[0] if len(matching) == 1 and typed[0].isalpha() else None


def _upper_case_words(text: str, longest: float | None) -> str | None:
    """Blanks separate the values of a parameter that can be given several times."""
    words = text.upper().split()
    fits = longest is None or all(len(word) <= longest for word in words)
    return " ".join(words) if fits and text.isascii() and text.isprintable() else None
