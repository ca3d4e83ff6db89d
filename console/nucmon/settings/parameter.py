"""The declaration of a setting. Its validation, form, completion and help all come from this."""

from dataclasses import dataclass
from enum import StrEnum

Value = int | float | str | None
"""Sizes are in bytes, durations in seconds, and choices spelt as declared. None means unset."""


class Unit(StrEnum):
    """How a setting's value is typed and shown."""

    BYTES = "bytes"
    COUNT = "count"
    BLOCKS = "blocks"
    TICKS = "ticks"  # of 1.048576 s, as Adabas counts its time limits
    SECONDS = "seconds"
    PERCENT = "percent"
    FRACTION = "fraction"
    DECIMAL = "decimal"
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
    maximum: float | None = None  # for the text of an `adarun` parameter, the length of a word
    choices: tuple[str, ...] = ()  # for Unit.TEXT, built-in names; a path is accepted as well
    live: bool = True  # can be changed while the source runs
    per_nucleus: bool = False  # can differ from one nucleus to the next
    restart: bool | None = None  # whether Adabas must restart to change it; None if not Adabas's
    restart_unverified: bool = False  # `restart` is likely, but was not found in a manual
    ignored: bool = False  # it is accepted and kept, but the source does not act on it
    abbreviation: str = ""  # a short form that wins even if other names begin the same way
    adabas_maximum: int | None = None  # Adabas 7.4.4's limit: more is a warning, not a refusal
    deferred: bool = False  # a change is stored, and takes effect when the system is restarted
    takes: str = ""  # its range in words, where the source checks the text itself
    factory: Value = None  # the system's value until it is configured, which reports omit
    step: int = 1  # a value is rounded up to a multiple of this before it is held against `minimum`

    @property
    def adarun(self) -> bool:
        """Whether it is a parameter of real Adabas, which belongs in a deck."""
        return self.restart is not None
