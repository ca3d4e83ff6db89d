"""Reports the result of a search, with the new deck and its diff, as text or as JSON."""

import difflib
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from nucmon.adabas.decks.writer import write_deck
from nucmon.adabas.nucleus.catalog import PARAMETERS
from nucmon.adabas.parameter_files import Edit, changes_to_reach, edit_file
from nucmon.analysis.report import MODELLED
from nucmon.analysis.section import align
from nucmon.errors import NucmonError
from nucmon.experiments.tune.search import Confirmation, Tried
from nucmon.experiments.tune.space import Space, pools_bytes
from nucmon.formats.text import clean, format_change, format_percent, format_size, listed
from nucmon.metrics.catalog import FIGURES, Figure


@dataclass(frozen=True)
class Tuned:
    goal: Figure
    space: Space
    tried: Sequence[Tried]
    verdict: Confirmation | None  # None if the deck itself won
    repeat: int
    output: Path
    original: Path | None = None  # the user's deck, if the search started from one

    @property
    def modelled(self) -> bool:
        first = self.tried[0].outcome
        return not isinstance(first, NucmonError) and bool(first["modelled"])

    @property
    def recommended(self) -> Confirmation | None:
        """The winner, if it proved better or if the user's deck breaks the given bounds."""
        better = self.verdict and self.verdict.differences[0].verdict == "better"
        forced = not self.space.within_bounds(self.space.start)
        return self.verdict if better or forced else None

    @cached_property
    def edit(self) -> Edit | None:
        """The user's own deck with the winner's values, if there are both."""
        if not (self.original and (winner := self.recommended)):
            return None
        changes = changes_to_reach(self.original, winner.after["settings"])
        return edit_file(self.original, changes, str(self.output))

    def content(self) -> bytes | None:
        """What to write: the user's own deck as edited, or else a new one."""
        if self.edit:
            return self.edit.content
        return text.encode("ascii", "replace") if (text := self.deck()) else None

    def deck(self) -> str | None:
        if not (winner := self.recommended):
            return None
        where = "a modelled machine" if self.modelled else "nucmon's own engine"
        goal = textwrap.shorten(self.goal.label, 20, placeholder="an expression")  # to fit a card
        note = f"* Tuned for {goal} on {where}, not on Adabas\n"
        return note + write_deck(winner.after["settings"])

    def diff(self) -> list[str]:
        """The cards that differ. Without a deck of the user's, both sides are written alike."""
        if self.edit:
            return [line for line in self.edit.diff.splitlines() if line.startswith(("-", "+"))]
        if not (winner := self.recommended):
            return []
        old, new = (write_deck(r["settings"]).splitlines() for r in (winner.before, winner.after))
        lines = difflib.unified_diff(old, new, "your deck", str(self.output), n=0, lineterm="")
        return [clean(line) for line in lines if not line.startswith("@@")]

    def changes(self) -> dict[str, Any]:
        if not (winner := self.recommended):
            return {}
        old, new = winner.before["settings"], winner.after["settings"]
        return {name: value for name, value in new.items() if old.get(name) != value}

    def to_json(self) -> dict[str, Any]:
        return {
            "goal": self.goal.name,
            "modelled": self.modelled,
            "memory_bytes": self.space.budget_bytes,
            "set": self.changes(),
            "deck": self.recommended and str(self.output),
            "diff": self.diff(),
            "confirmation": [asdict(d) for d in self.verdict.differences] if self.verdict else [],
            "runs": [self._run_json(tried) for tried in self.tried],
        }

    def lines(self) -> Iterator[str]:
        if self.modelled:
            yield MODELLED
        searched = f"{len(self.tried)} runs within {format_size(self.space.budget_bytes)}"
        if self.verdict:
            yield f"The best of {searched}, checked by {self.repeat} more runs of each:"
            yield from _table(self.verdict, self.goal)
            yield ""
        if not (winner := self.recommended):
            yield f"None of {searched} clearly beats your deck's {self.goal.label}, so keep it."
            return
        yield from self.diff()
        old, new = (format_size(pools_bytes(r["settings"])) for r in (winner.before, winner.after))
        yield from ("", f"The pools take {new}, where they took {old}.")
        if restarts := [name for name in self.changes() if PARAMETERS[name].restart]:
            yield f"Real Adabas needs a restart for {listed(restarts)}."
        for finding in self.edit.findings if self.edit else ():
            yield clean(f"{finding.adabas_level.capitalize()}: {finding}")
        yield f"The new deck is {clean(str(self.output))}."

    def _run_json(self, tried: Tried) -> dict[str, Any]:
        if isinstance(tried.outcome, NucmonError):
            return {"settings": tried.choice, "error": str(tried.outcome)}
        figures = {name: tried.outcome[name] for name in ("etr", self.goal.name)}
        return {"settings": tried.choice, "error": None, **figures}


def _table(confirmation: Confirmation, goal: Figure) -> Iterator[str]:
    rows = [["", "Deck", "Tuned", "Change", "Noise", ""]]
    for each in confirmation.differences:
        figure = goal if each.name == goal.name else FIGURES[each.name]
        values = [figure.format(each.before), figure.format(each.after)]
        shares = [format_change(each.change_pct), format_percent(each.noise_pct)]
        rows.append([figure.label, *values, *shares, each.verdict])
    return (f"  {line}" for line in align(rows, (False, True, True, True, True, False)))
