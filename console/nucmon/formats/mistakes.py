"""Builds error messages that say where a mistake is, and what was probably meant."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from nucmon.errors import InputError
from nucmon.formats.text import quoted


@contextmanager
def located(place: str) -> Iterator[None]:
    """Put a place, such as a file and line, in front of any InputError raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def unknown(what: str, name: str, known: Iterable[str], otherwise: str = "") -> InputError:
    """The error for an unknown name.

    It suggests the nearest known name. If none is near, it gives `otherwise`, or lists them all.
    """
    names = list(known)
    problem = f"unknown {what} {quoted(name)}"
    if nearest := nearest_name(name, names):
        return InputError(f"{problem}; perhaps {nearest}")
    return InputError(f"{problem}. {otherwise or 'Use one of: ' + ', '.join(names)}")


def nearest_name(typed: str, names: Iterable[str]) -> str | None:
    """The name that was probably meant, if any is close."""
    typed = typed[:80].upper()
    by_upper = {name.upper(): name for name in names}
    for upper, name in by_upper.items():
        # People often swap letters or omit a prefix like `workload.`; difflib ranks both badly.
        if sorted(upper) == sorted(typed) or upper.endswith(f".{typed}"):
            return name
    close = difflib.get_close_matches(typed, by_upper, n=1)
    return by_upper[close[0]] if close else None
