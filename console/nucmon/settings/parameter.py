"""The declaration of a setting, from which come its validation, form, completion and help."""

from dataclasses import dataclass
from enum import StrEnum

Value = int | float | str | None
"""Sizes are bytes, durations seconds, choices their declared spelling. None is not set."""


class Unit(StrEnum):
    """How a setting's value is typed and shown."""

    BYTES = "bytes"
    COUNT = "count"
    BLOCKS = "blocks"
    TICKS = "ticks"  # of 1.048576 s, as Adabas counts its time limits
    SECONDS = "seconds"
    PERCENT = "percent"
    FRACTION = "fraction"
    CHOICE = "choice"
    TEXT = "text"


@dataclass(frozen=True, slots=True)
class Parameter:
    """One setting of a source."""

    name: str
    unit: Unit
    help: str
    group: str = ""
    default: Value = None
    minimum: float | None = None
    maximum: float | None = None
    choices: tuple[str, ...] = ()  # of a text: built-in names, beside which a path may be given
    live: bool = True  # can be changed while the source runs
    per_nucleus: bool = False  # can differ from one nucleus to the next
    restart: bool | None = None  # real Adabas needs one to change it; None if it is not Adabas's
    restart_unverified: bool = False  # `restart` is likely, but no manual at hand says so
    ignored: bool = False  # real, so accepted and kept, but the source does not act on it
    abbreviation: str = ""  # a short form that holds even where other names begin the same way
    adabas_maximum: int | None = None  # Adabas 7.4.4's limit: more is a warning, not a refusal
    deferred: bool = False  # a change is stored, and takes effect when the system is restarted
    takes: str = ""  # its range in words, where the source checks the text itself
    factory: Value = None  # what the system has unless it is configured; reports leave that out

    @property
    def adarun(self) -> bool:
        """Whether it is a parameter of real Adabas, which belongs in a deck."""
        return self.restart is not None
