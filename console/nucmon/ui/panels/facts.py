"""Panels of labelled figures, and of plain sentences."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from nucmon.formats.text import UNKNOWN, format_number
from nucmon.metrics.catalog import FIGURES, Figure
from nucmon.ui.draw.graphs import bar
from nucmon.ui.draw.lines import Chunk, Line, fit, labelled
from nucmon.ui.model.frame import Frame
from nucmon.ui.model.offer import Offer
from nucmon.ui.panels.columns import Ink, Show
from nucmon.ui.panels.panel import Glossary, Panel

_VALUE_WIDTH = 9
_SHORTEST_BAR = 5


@dataclass(frozen=True, slots=True)
class Fact:
    label: str
    read: Callable[[Frame], Any]
    help: str
    show: Show = format_number
    ink: Ink | None = None
    gauge: bool = False  # a percentage, drawn as a bar too
    needs: str = ""  # a column of `system`: the fact is hidden while that is still 0
    made_of: str = ""  # a figure or a column of `system`: the fact is left out if there is none

    def is_offered(self, offer: Offer) -> bool:
        return not self.made_of or offer.has(self.made_of)

    def chunk(self, frame: Frame) -> Chunk:
        value = self.read(frame)
        ink = "dim" if value is None else self.ink(value) if self.ink else ""
        text = UNKNOWN if value is None else self.show(value)
        return Chunk(text, ink or "strong")


def figure(name: str, among: Mapping[str, Figure] = FIGURES, **changes: Any) -> Fact:
    """A declared figure, with its own label, help and format."""
    declared = among[name]
    fact = Fact(declared.label, lambda at: at.figures.get(name), declared.help, declared.format)
    return replace(fact, made_of=name, **changes)


def rate(label: str, counter: str, help: str, needs: str = "") -> Fact:
    def read(frame: Frame) -> float | None:
        return frame.interval.rate(frame.interval.system.get(counter))

    return Fact(label, read, help, needs=needs, made_of=counter)


def total(label: str, counter: str, help: str, ink: Ink | None = None) -> Fact:
    help += ", since the statistics were restarted"
    return Fact(
        label, lambda frame: frame.total.system.get(counter), help, ink=ink, made_of=counter
    )


class Facts(Panel):
    """Shows one figure on each line. When two runs are compared, it shows both values."""

    rigid = True

    def __init__(self, title: str, *facts: Fact) -> None:
        super().__init__(title)
        self._facts = facts

    def is_offered(self, offer: Offer) -> bool:
        return any(fact.is_offered(offer) for fact in self._facts)

    def need(self, frame: Frame, width: int) -> int:
        return len(self._shown(frame))

    def content(self, frame: Frame, width: int, height: int) -> list[Line]:
        room = max(width - _VALUE_WIDTH * (2 if frame.other else 1), 0)
        shown = self._shown(frame)
        label_width = min(max((len(f.label) for f in shown if f.gauge), default=0) + 1, room)
        lines = []
        for fact in shown:
            value = fact.chunk(frame)
            line = labelled(Chunk(fact.label), value, room + _VALUE_WIDTH)
            if fact.gauge and room - label_width >= _SHORTEST_BAR:
                ink = "accent" if value.ink == "strong" else value.ink
                gauge = bar(fact.read(frame), room - label_width, ink)
                number = Chunk(value.text.rjust(_VALUE_WIDTH), value.ink)
                line = [Chunk(fit(fact.label, label_width)), *gauge, number]
            if frame.other:
                line.append(Chunk(f" {fact.chunk(frame.other).text}".rjust(_VALUE_WIDTH), "other"))
            lines.append(line)
        return lines

    def note(self, frame: Frame) -> Line:
        return [Chunk("this run", "dim"), Chunk("   other", "other")] if frame.other else []

    def glossary(self, frame: Frame) -> Glossary:
        return [(fact.label, fact.help) for fact in self._shown(frame)]

    def _shown(self, frame: Frame) -> list[Fact]:
        so_far = next(iter(frame.latest.after.tables.get("system", ())), {})
        offered = (fact for fact in self._facts if fact.is_offered(frame.track.offer))
        return [fact for fact in offered if not fact.needs or so_far.get(fact.needs)]


class Prose(Panel):
    """Shows the text that `write(frame, width)` returns, in a fixed number of lines."""

    rigid = True

    def __init__(
        self,
        title: str,
        write: Callable[[Frame, int], list[Line]],
        lines: int,
        glossary: Sequence[tuple[str, str]] = (),
    ) -> None:
        super().__init__(title)
        self._write = write
        self._lines = lines
        self._glossary = glossary

    def need(self, frame: Frame, width: int) -> int:
        return self._lines

    def content(self, frame: Frame, width: int, height: int) -> list[Line]:
        return self._write(frame, width)

    def glossary(self, frame: Frame) -> Glossary:
        return list(self._glossary)
