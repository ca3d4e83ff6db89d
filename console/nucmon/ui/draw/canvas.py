"""The console's only widget class. It finds the lines that changed, and never triggers a layout."""

from collections.abc import Callable
from operator import itemgetter

from rich.cells import cell_len
from textual import events
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from nucmon.ui.draw.lines import Click, Line
from nucmon.ui.draw.themes import Painter

_TEXT_AND_INK = itemgetter(0, 1)

Draw = Callable[[int, int], list[Line]]


class Canvas(Widget):
    """Shows what `draw(width, height)` returns. The function's name is the widget's CSS id."""

    ALLOW_SELECT = False

    def __init__(self, draw: Draw, painter: Painter) -> None:
        super().__init__(id=draw.__name__)
        self._draw = draw
        self._painter = painter
        self._lines: list[Line] = []
        self._looks: list[object] = []
        self._strips: list[Strip] = []

    @property
    def text(self) -> str:
        """The text on screen, without its styles."""
        return "\n".join(strip.text.rstrip() for strip in self._strips)

    def redraw(self) -> dict[int, Strip]:
        """Draws again, and returns the lines that changed by their row on the screen."""
        _, top, width, height = self.region
        if not width or not height:
            return {}
        if len(self._strips) != height:
            self._looks, self._strips = [None] * height, [Strip.blank(width)] * height
        self._lines = (self._draw(width, height) + [[]] * height)[:height]
        changed = {}
        for y, line in enumerate(self._lines):
            look = (width, self._painter.theme, [*map(_TEXT_AND_INK, line)])
            if look != self._looks[y]:
                self._looks[y], self._strips[y] = look, self._painter.strip(line, width)
                changed[top + y] = self._strips[y]
        return changed

    def click_at(self, x: int, y: int) -> Click | None:
        """Returns the function to call for a click on this cell, if there is one."""
        for chunk in self._lines[y] if 0 <= y < len(self._lines) else ():
            x -= cell_len(chunk.text)
            if x < 0:
                return chunk.click
        return None

    def on_resize(self, _: events.Resize) -> None:
        if self.redraw():
            self.refresh()

    def render_lines(self, crop: Region) -> list[Strip]:
        # The strips are final, so Textual's own pass over borders, padding and filters is skipped.
        blank = self._painter.strip([], self.size.width)
        strips = (self._strips[y] if y < len(self._strips) else blank for y in crop.line_range)
        return [strip.crop_extend(crop.x, crop.right, None) for strip in strips]
