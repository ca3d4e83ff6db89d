"""The Textual application, which passes keys, clicks and timer ticks to the controller."""

import asyncio
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

from textual import events
from textual.app import App, ComposeResult

from nucmon.errors import NucmonError
from nucmon.live.link import Answer, Link
from nucmon.ui.controller import Controller
from nucmon.ui.draw.canvas import Canvas
from nucmon.ui.draw.themes import Painter
from nucmon.ui.keys import Keymap
from nucmon.ui.model.cursor import Cursor

_LIVE_TICK_S, _REPLAY_TICK_S = 0.2, 0.1
_WHEEL_LINES = 3


class ConsoleApp(App[None], inherit_bindings=False):
    TITLE = "nucmon"
    CSS_PATH = "console.tcss"
    ENABLE_COMMAND_PALETTE = False

    def __init__(self, cursor: Cursor, link: Link | None, keymap: Keymap, painter: Painter) -> None:
        super().__init__(ansi_color=True)
        self.controller = controller = Controller(
            cursor, link, keymap, painter, self._in_background
        )
        self.failure: NucmonError | None = None  # why the timeline could not be read
        self.should_leave: Callable[[], bool] = lambda: False
        self.canvases = [
            Canvas(draw, painter)
            for draw in (controller.header, controller.body, controller.footer)
        ]
        self._one_at_a_time = asyncio.Lock()
        self._ticked_s = time.monotonic()
        self._ended: str | None = None

    def compose(self) -> ComposeResult:
        yield from self.canvases

    def on_mount(self) -> None:
        self._ticked_s = time.monotonic()
        self.set_interval(_LIVE_TICK_S if self.controller.link else _REPLAY_TICK_S, self.tick)

    def on_unmount(self) -> None:
        self.controller.cursor.close()

    def tick(self) -> None:
        before_s, self._ticked_s = self._ticked_s, time.monotonic()
        link = self.controller.link
        ended, self._ended = self._ended, link.ended if link else None
        if self.should_leave():
            self.exit()
            return
        with self._reading():
            if self.controller.cursor.advance(self._ticked_s - before_s) or ended != self._ended:
                self._redraw()

    async def on_event(self, event: events.Event) -> None:
        # Keys are handled here, because Textual's forwarding could change their order.
        if isinstance(event, events.Key):
            printed = event.character if event.is_printable and event.key != "space" else None
            self._do(self.controller.press, printed or event.key)
        elif isinstance(event, events.Paste):
            self._do(self.controller.paste, event.text)
        else:
            await super().on_event(event)

    def on_click(self, event: events.Click) -> None:
        for canvas in self.canvases:
            if click := canvas.click_at(event.screen_x, event.screen_y - canvas.region.y):
                self._do(click)
                return

    def on_mouse_scroll_up(self) -> None:
        self._do(self.controller.scroll, -_WHEEL_LINES)

    def on_mouse_scroll_down(self) -> None:
        self._do(self.controller.scroll, _WHEEL_LINES)

    def _do(self, action: Callable[..., object], *arguments: object) -> None:
        with self._reading():
            action(*arguments)
            self._redraw()
        if self.controller.leaving:
            self.exit()

    def _redraw(self) -> None:
        for canvas in self.canvases:
            canvas.redraw()

    def _in_background(
        self, work: Callable[[], Answer], done: Callable[[Answer], None], in_turn: bool
    ) -> None:
        async def carry_out() -> None:
            async with self._one_at_a_time if in_turn else nullcontext():
                self._do(done, await asyncio.to_thread(work))

        self.run_worker(carry_out())

    @contextmanager
    def _reading(self) -> Iterator[None]:
        """Closes the console with an error message if the recording turns out to be damaged."""
        try:
            yield
        except NucmonError as error:
            self.failure = error
            self.exit()
