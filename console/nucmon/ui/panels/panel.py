"""The base class of panels, and the two layouts that combine them."""

from collections.abc import Iterator, Sequence

from nucmon.ui.draw.boxes import MARGIN, box
from nucmon.ui.draw.lines import Chunk, Line, beside, block, divide
from nucmon.ui.model.frame import Frame
from nucmon.ui.model.offer import Offer

NOT_MEASURED = "not measured"
_FEWEST_LINES = 5

Glossary = list[tuple[str, str]]
"""Terms on the screen, each with what it means."""


class Panel:
    """A titled part of a screen. Without a title it has no frame."""

    stretches = False  # it can use more lines than it needs
    step = 1  # it grows by this many lines at a time
    rigid = False  # it cannot scroll, so whatever does not fit is lost

    def __init__(self, title: str) -> None:
        self.title = title
        self.focused = False

    def need(self, frame: Frame, width: int) -> int:
        """Returns the number of lines that its content needs."""
        raise NotImplementedError

    def content(self, frame: Frame, width: int, height: int) -> list[Line]:
        raise NotImplementedError

    def note(self, frame: Frame) -> Line:
        return []

    def foot(self, frame: Frame) -> Line:
        return []

    def glossary(self, frame: Frame) -> Glossary:
        return []

    def is_offered(self, offer: Offer) -> bool:
        """Says whether the source has any data for this panel."""
        return True

    def pruned(self, offer: Offer) -> "Layout | None":
        return self if self.is_offered(offer) else None

    def panels(self) -> Iterator["Panel"]:
        yield self

    def height(self, frame: Frame, width: int) -> int:
        return self.need(frame, width - MARGIN) + 2 if self.title else self.need(frame, width - 2)

    def draw(self, frame: Frame, width: int, height: int) -> list[Line]:
        if not self.title:
            lines = self.content(frame, width - 2, height)
            return block([[Chunk(" "), *line] for line in lines], width, height)
        return box(
            self.content(frame, max(width - MARGIN, 0), max(height - 2, 0)),
            width,
            height,
            title=[Chunk(self.title, "title")],
            note=self.note(frame),
            foot=self.foot(frame),
            ink="accent" if self.focused else "border",
        )


class _Group:
    step = 1

    def __init__(self, *parts: "Layout") -> None:
        self.parts = parts
        self.stretches: bool = any(part.stretches for part in parts)
        self.rigid: bool = all(part.rigid for part in parts)

    def panels(self) -> Iterator[Panel]:
        for part in self.parts:
            yield from part.panels()


class Across(_Group):
    """Places its parts side by side, with widths in proportion to their weights."""

    def __init__(self, *parts: "Layout", weights: Sequence[float] = ()) -> None:
        super().__init__(*parts)
        self._weights = weights or [1] * len(parts)

    def pruned(self, offer: Offer) -> "Layout | None":
        pairs = zip(self.parts, self._weights, strict=True)
        kept = [(left, weight) for part, weight in pairs if (left := part.pruned(offer))]
        return Across(*(part for part, _ in kept), weights=[w for _, w in kept]) if kept else None

    def height(self, frame: Frame, width: int) -> int:
        return max(part.height(frame, share) for part, share in self._shares(width))

    def draw(self, frame: Frame, width: int, height: int) -> list[Line]:
        return beside(part.draw(frame, share, height) for part, share in self._shares(width))

    def _shares(self, width: int) -> Iterator[tuple["Layout", int]]:
        return zip(self.parts, divide(width, self._weights), strict=True)


class Down(_Group):
    """Stacks its parts. If room is short, rigid and small parts get their lines first."""

    def pruned(self, offer: Offer) -> "Layout | None":
        kept = [left for part in self.parts if (left := part.pruned(offer))]
        return Down(*kept) if kept else None

    def height(self, frame: Frame, width: int) -> int:
        return sum(part.height(frame, width) for part in self.parts)

    def draw(self, frame: Frame, width: int, height: int) -> list[Line]:
        heights = [part.height(frame, width) for part in self.parts]
        order = sorted(range(len(heights)), key=lambda n: (not self.parts[n].rigid, heights[n]))
        for done, n in enumerate(order):
            left = len(heights) - done
            most = height - _FEWEST_LINES * (left - 1) if self.parts[n].rigid else 0
            heights[n] = min(heights[n], max(most, height // left))
            height -= heights[n]
        takers = [n for n, part in enumerate(self.parts) if part.stretches] or [len(heights) - 1]
        takers.sort(key=lambda n: -self.parts[n].step)
        for done, n in enumerate(takers, 1):
            step = self.parts[n].step if done < len(takers) else 1
            fair = height * heights[n] / max(sum(heights[m] for m in takers[done - 1 :]), 1)
            extra = min(round(fair / step), height // step) * step
            heights[n], height = heights[n] + extra, height - extra
        shares = zip(self.parts, heights, strict=True)
        return [line for part, share in shares for line in part.draw(frame, width, share)]


Layout = Panel | Across | Down
