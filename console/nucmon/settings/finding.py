"""An error, warning or note about a setting."""

from dataclasses import dataclass
from typing import Literal

Level = Literal["info", "warning", "error"]


@dataclass(frozen=True, slots=True)
class SettingFinding:
    """An error stops a start or a change; a warning or an info does not."""

    level: Level
    name: str
    message: str
    line: int | None = None  # in the deck, from 1
    related: tuple[str, ...] = ()  # the other settings that it follows from
    stops_adabas: bool = False  # real Adabas would not start, although nucmon's engine does

    @property
    def names(self) -> tuple[str, ...]:
        """The setting itself and the related ones, any of which could be the cause."""
        return (self.name, *self.related)

    @property
    def adabas_level(self) -> Level:
        """The level for a user who will give the settings to real Adabas."""
        return "error" if self.stops_adabas else self.level

    def __str__(self) -> str:
        return f"line {self.line}: {self.message}" if self.line else self.message


Finding = SettingFinding  # the released name
