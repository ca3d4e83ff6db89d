"""What a source can ask the user before it opens.

Its opener raises one of these errors. At a terminal nucmon asks, and opens the source again with
the answer. Anywhere else the user gets the error's message, which should say how to answer it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from nucmon.errors import InputError


@dataclass(frozen=True, slots=True)
class Login:
    user: str = field(repr=False)
    password: str = field(repr=False)


class LoginNeededError(InputError):
    """The answer comes in `Request.login`. If `user` is known, only the password is asked for."""

    def __init__(self, message: str, server: str, user: str = "") -> None:
        super().__init__(message)
        self.server = server
        self.user = user


@dataclass(frozen=True, slots=True)
class Choice:
    argument: str  # the `Request.argument` that opens it
    cells: Sequence[str]


@dataclass(frozen=True, slots=True)
class Menu:
    """A list of things to watch, such as a server's databases."""

    title: str
    headings: Sequence[str]
    choices: Sequence[Choice]

    def lines(self) -> list[str]:
        """The headings and then each choice, in aligned columns."""
        rows = [self.headings, *(choice.cells for choice in self.choices)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


class ChoiceNeededError(InputError):
    """The answer comes in `Request.argument`."""

    def __init__(self, message: str, menu: Menu) -> None:
        super().__init__("\n".join([message, *menu.lines()]))
        self.menu = menu
