"""The Textual application, which passes keys, clicks and timer ticks to the controller."""

import asyncio
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import wraps

from nucmon.errors import NucmonError
from nucmon.live.link import Answer, Link
from nucmon.ui.controller import Controller
from nucmon.ui.draw.canvas import Canvas, Draw
from nucmon.ui.draw.lines import Line
from nucmon.ui.draw.themes import Painter
from nucmon.ui.keys import Keymap
from nucmon.ui.model.cursor import Cursor
from nucmon.ui.terminal.app import TerminalApp

_REPLAY_TICK_S = 0.1
_EARLY_TICK_S = 0.08


class ConsoleApp(TerminalApp[None]):
    CSS_PATH = "console.tcss"

    def __init__(self, cursor: Cursor, link: Link | None, keymap: Keymap, painter: Painter) -> None:
        controller = Controller(cursor, link, keymap, painter, self._in_background)
        parts = (controller.header, controller.body, controller.footer)
        super().__init__(*(Canvas(self._guarded(draw), painter) for draw in parts))
        self.controller = controller
        self.failure: NucmonError | None = None  # why the timeline could not be read
        if link is None:
            self.tick_s = _REPLAY_TICK_S
        self._one_at_a_time = asyncio.Lock()
        self._ticked_s = time.monotonic()
        self._ended: str | None = None

    def on_mount(self) -> None:
        self._ticked_s = time.monotonic()
        if self.controller.link:  # a new run gets its first figures about now
            self.tick()
            self.set_timer(_EARLY_TICK_S, self.tick)

    def on_unmount(self) -> None:
        self.controller.cursor.close()

    def press(self, key: str) -> None:
        self.controller.press(key)

    def paste(self, text: str) -> None:
        self.controller.paste(text)

    def scroll(self, lines: int) -> None:
        self.controller.scroll(lines)

    def tick(self) -> None:
        before_s, self._ticked_s = self._ticked_s, time.monotonic()
        link = self.controller.link
        ended, self._ended = self._ended, link.ended if link else None
        with self._reading():
            if self.controller.cursor.advance(self._ticked_s - before_s) or ended != self._ended:
                self.redraw()

    def changed_by(self, key: str) -> Sequence[Canvas]:
        return self.canvases[-1:] if self.controller.only_types(key) else self.canvases

    def do(
        self, action: Callable[..., object], *arguments: object, only: Sequence[Canvas] = ()
    ) -> None:
        with self._reading():
            super().do(action, *arguments, only=only)
        if self.controller.leaving:
            self.exit()

    def _in_background(
        self, work: Callable[[], Answer], done: Callable[[Answer], None], in_turn: bool
    ) -> None:
        async def carry_out() -> None:
            async with self._one_at_a_time if in_turn else nullcontext():
                self.do(done, await asyncio.to_thread(work))

        self.run_worker(carry_out())

    def _guarded(self, draw: Draw) -> Draw:
        """Textual also draws by itself, at the start and after a resize."""

        @wraps(draw)
        def guarded(width: int, height: int) -> list[Line]:
            with self._reading():
                return draw(width, height)
            return []

        return guarded

    @contextmanager
    def _reading(self) -> Iterator[None]:
        """Closes the console with an error message if the run or its recording cannot be read."""
        try:
            yield
        except NucmonError as error:
            self.failure = error
            self.exit()
