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

    @property
    def names(self) -> tuple[str, ...]:
        """The setting itself and the related ones, any of which could be the cause."""
        return (self.name, *self.related)

    def __str__(self) -> str:
        return f"line {self.line}: {self.message}" if self.line else self.message


Finding = SettingFinding  # the released name
