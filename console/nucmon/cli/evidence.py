"""Holds the options with which `whatif` and `plan` are told more about the run to fit."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Self

import typer

from nucmon.cli import options
from nucmon.cli.reading import chosen_range
from nucmon.errors import InputError
from nucmon.formats.mistakes import located
from nucmon.formats.quantities import parse_size
from nucmon.settings.parameter import Value

if TYPE_CHECKING:
    from nucmon.experiments.whatif.evidence import Observed

Deck = Annotated[
    Path | None, typer.Option("--deck", metavar="FILE", help="The deck that an imported run had.")
]
Was = Annotated[
    list[str] | None,
    typer.Option(
        "--was", metavar="NAME=VALUE", help="A setting that the run had, which overrides the deck."
    ),
]
Second = Annotated[
    str | None,
    typer.Option(
        "--second",
        metavar="RUN",
        help="A run of the same work with another LBP or NT, to improve the fit.",
    ),
]
SecondWas = Annotated[
    list[str] | None,
    typer.Option(
        "--second-was",
        metavar="NAME=VALUE",
        help="A setting in which an imported second run differed.",
    ),
]
DatabaseSize = Annotated[
    str | None,
    typer.Option(
        "--database-size", metavar="SIZE", help="The used part of ASSO and DATA, such as 40G."
    ),
]


@dataclass(frozen=True, slots=True)
class Evidence:
    """What those options say."""

    deck: Mapping[str, Value]
    was: Mapping[str, Value]
    second: "Observed | None"
    database_bytes: int | None

    @classmethod
    def read(
        cls,
        deck: Path | None,
        was: list[str] | None,
        second: str | None,
        second_was: list[str] | None,
        database_size: str | None,
    ) -> Self:
        from nucmon.diagnosis.deck import GivenDeck

        if second_was and not second:
            raise InputError("--second-was goes with --second RUN")
        with located("--database-size"):
            database_bytes = None if database_size is None else parse_size(database_size)
            if database_bytes == 0:
                raise InputError("give a size above 0")
        cards, told = GivenDeck.read(deck).review.settings if deck else {}, values("--was", was)
        differences = values("--second-was", second_was)
        other = None if second is None else observed(second, {**cards, **told}, differences)
        return cls(cards, told, other, database_bytes)


def values(option: str, texts: list[str] | None) -> dict[str, Value]:
    from nucmon.engine.startup import parse_settings

    settings = [options.setting(text, option) for text in texts or ()]
    return parse_settings([(s.name, s.value) for s in settings], [option] * len(settings))


def observed(
    ref: str,
    deck: Mapping[str, Value],
    was: Mapping[str, Value],
    start: str | None = None,
    end: str | None = None,
) -> "Observed":
    from nucmon.experiments.whatif.evidence import observe
    from nucmon.live.runs import open_run

    with open_run(ref) as timeline:
        start_s, end_s = chosen_range(ref, timeline, start, end)
        return observe(ref, timeline, deck, was, start_s, end_s)
