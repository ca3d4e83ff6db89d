"""A setting and the values to try for it, as `--vary` gives them."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import count, islice, takewhile

from nucmon.errors import InputError
from nucmon.formats.mistakes import located
from nucmon.formats.text import quoted
from nucmon.settings.assignments import find_parameter
from nucmon.settings.parameter import Parameter, Unit, Value
from nucmon.settings.values import format_value, parse_range, parse_value

MOST_VALUES = 200

_MOST_SINGLE_STEPS = 32
_RANGE = re.compile(r"([^:/]+\.\.[^:/]+)(?::(.+))?")
_FACTOR = re.compile(r"[x*]([0-9]{1,4}(?:\.[0-9]{1,4})?)", re.IGNORECASE)
_WHOLE_UNITS = (Unit.BYTES, Unit.COUNT, Unit.BLOCKS, Unit.TICKS)


@dataclass(frozen=True, slots=True)
class Axis:
    parameter: Parameter
    values: tuple[Value, ...]

    @property
    def name(self) -> str:
        return self.parameter.name

    @property
    def numeric(self) -> bool:
        return _is_numeric(self.parameter)

    def text(self, value: Value) -> str:
        return format_value(self.parameter, value)


def parse_axes(
    parameters: Sequence[Parameter], texts: Iterable[str], *, fine: bool = False
) -> list[Axis]:
    """Parse texts such as `NT=8,16`, `nuclei=1..4`, `NT=8..64:8` or `LBP=16M..1G:x4`.

    In a wide range without a step, each value is twice the last. With `fine`, such a range takes
    the smaller steps of `ladder`.
    """
    axes: dict[str, Axis] = {}
    for text in texts:
        with located(f"--vary {quoted(text)}"):
            name, sign, values = text.partition("=")
            if not (name.strip() and sign and values.strip()):
                raise InputError("write NAME=VALUES, such as NT=8,16,32 or LBP=16M..256M")
            parameter = find_parameter(parameters, name)
            if parameter.ignored:
                raise InputError(f"nucmon does not act on {parameter.name}, so no run would differ")
            if parameter.name in axes:
                raise InputError(f"{parameter.name} is varied twice; give all its values at once")
            found = (
                v for part in values.split(",") for v in _values(parameter, part.strip(), fine)
            )
            if len(taken := list(islice(found, MOST_VALUES + 1))) > MOST_VALUES:
                raise InputError(f"that is more than {MOST_VALUES} values; take longer steps")
            axes[parameter.name] = Axis(parameter, tuple(dict.fromkeys(taken)))
    return list(axes.values())


def ladder(lowest: int, highest: int) -> list[int]:
    """Both ends, and the round numbers between them: 4, 6, 8, 12, 16, 24 and so on."""
    rungs = (base << shift for shift in range(highest.bit_length()) for base in (1, 3))
    return sorted({lowest, highest, *(rung for rung in rungs if lowest < rung < highest)})


def _is_numeric(parameter: Parameter) -> bool:
    return parameter.unit not in (Unit.CHOICE, Unit.TEXT)


def _values(parameter: Parameter, text: str, fine: bool) -> Iterable[Value]:
    if not text:
        raise InputError("a value is missing beside a comma")
    if _is_numeric(parameter) and re.fullmatch(r"0[0-9]{2}", text):
        raise InputError("commas separate the values, so write 1000 without one")
    if not (_is_numeric(parameter) and (match := _RANGE.fullmatch(text))):
        return [parse_value(parameter, text)]
    lowest, highest = parse_range(parameter, match[1])
    whole = parameter.unit in _WHOLE_UNITS
    if match[2]:
        steps = _steps(parameter, lowest, match[2].strip())
    elif parameter.unit is Unit.COUNT and highest - lowest < _MOST_SINGLE_STEPS:
        steps = count(lowest)
    elif fine and whole:
        return ladder(int(lowest), int(highest))
    else:
        steps = _steps(parameter, lowest, "x2")
    within = islice(takewhile(lambda value: value < highest, steps), MOST_VALUES)
    return [round(value) if whole else value for value in (*within, highest)]


def _steps(parameter: Parameter, lowest: float, step: str) -> Iterator[float]:
    if factor := _FACTOR.fullmatch(step):
        if float(factor[1]) <= 1:
            raise InputError("a factor must be above 1")
        if not lowest:
            raise InputError("a range from 0 cannot grow by a factor; give a step, as in 0..50:10")
        return (lowest * math.pow(float(factor[1]), n) for n in count())
    stride = parse_value(Parameter("the step", parameter.unit, "", default=0), step)
    if not stride:
        raise InputError("a step must be above 0")
    return (float(Decimal(str(lowest)) + n * Decimal(str(stride))) for n in count())
