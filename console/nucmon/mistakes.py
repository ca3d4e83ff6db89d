"""How a refusal says where a mistake is, and what was probably meant."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from nucmon.errors import InputError
from nucmon.settings.assignments import nearest_name
from nucmon.settings.values import quoted


@contextmanager
def located(place: str) -> Iterator[None]:
    """Put a place in front of any refusal raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def unknown(what: str, name: str, known: Iterable[str], otherwise: str = "") -> InputError:
    """The refusal of a name, with the nearest known one, or else advice or the whole list."""
    names = list(known)
    problem = f"unknown {what} {quoted(name)}"
    if nearest := nearest_name(name, names):
        return InputError(f"{problem}; perhaps {nearest}")
    return InputError(f"{problem}. {otherwise or 'Use one of: ' + ', '.join(names)}")
