"""The one widget of the console. It repaints only changed lines, and never asks for layout."""

from collections.abc import Callable

from rich.cells import cell_len
from textual import events
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from nucmon.ui.draw.lines import Click, Line
from nucmon.ui.draw.themes import Painter


class Canvas(Widget):
    """Shows whatever `draw(width, height)` returns. The stylesheet knows it by that name."""

    ALLOW_SELECT = False

    def __init__(self, draw: Callable[[int, int], list[Line]], painter: Painter) -> None:
        super().__init__(id=draw.__name__)
        self._draw = draw
        self._painter = painter
        self._lines: list[Line] = []
        self._looks: list[object] = []
        self._strips: list[Strip] = []

    @property
    def text(self) -> str:
        """What is on show, without its styles."""
        return "\n".join(strip.text.rstrip() for strip in self._strips)

    def redraw(self) -> None:
        width, height = self.size
        if not width or not height:
            return
        if len(self._strips) != height:
            self._looks, self._strips = [None] * height, [Strip.blank(width)] * height
        self._lines = (self._draw(width, height) + [[]] * height)[:height]
        changed = []
        for y, line in enumerate(self._lines):
            look = (width, self._painter.theme, [span[:2] for span in line])
            if look != self._looks[y]:
                self._looks[y], self._strips[y] = look, self._painter.strip(line, width)
                changed.append(y)
        if changed:
            self.refresh(*(Region(0, y, width, 1) for y in changed))

    def click_at(self, x: int, y: int) -> Click | None:
        """What a click on this cell does."""
        for span in self._lines[y] if 0 <= y < len(self._lines) else ():
            x -= cell_len(span.text)
            if x < 0:
                return span.click
        return None

    def on_resize(self, _: events.Resize) -> None:
        self.redraw()

    def render_lines(self, crop: Region) -> list[Strip]:
        # The strips are final, so Textual's own pass over borders, padding and filters is skipped.
        blank = self._painter.strip([], self.size.width)
        strips = (self._strips[y] if y < len(self._strips) else blank for y in crop.line_range)
        return [strip.crop_extend(crop.x, crop.right, None) for strip in strips]
