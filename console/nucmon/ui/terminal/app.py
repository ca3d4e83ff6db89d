"""The base class of nucmon's Textual applications."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from rich.console import Console
from textual import events
from textual._compositor import CompositorUpdate
from textual.app import App, ComposeResult
from textual.driver import Driver
from textual.strip import Strip

from nucmon.errors import RunError
from nucmon.ui.draw.canvas import Canvas
from nucmon.ui.terminal.driver import TerminalDriver

_TICK_S = 0.2
_WHEEL_LINES = 3

_Result = TypeVar("_Result")


class _ChangedRows(CompositorUpdate):
    def __init__(self, rows: Mapping[int, Strip]) -> None:
        self._rows = rows

    def render_segments(self, console: Console) -> str:
        return "".join([f"\x1b[{y + 1};1H{line.render(console)}" for y, line in self._rows.items()])


class TerminalApp(App[_Result], inherit_bindings=False):
    """Shows canvases one above the other, and redraws them after each key or click."""

    TITLE = "nucmon"
    CSS = "Screen { overflow: hidden; } Canvas { height: 1fr; }"
    ENABLE_COMMAND_PALETTE = False

    def __init__(self, *canvases: Canvas) -> None:
        super().__init__(ansi_color=True)
        self.canvases = canvases
        self.tick_s = _TICK_S
        self.should_leave: Callable[[], bool] = lambda: False

    def show(self, should_leave: Callable[[], bool]) -> _Result | None:
        """Runs until the user leaves, `should_leave` is true or the terminal is lost."""
        self.should_leave = should_leave
        result = self.run()
        if self.return_code:
            raise RunError("the console failed with the internal error above")
        return result

    def press(self, key: str) -> None:
        """Called with the character that was typed, or else with the name of the key."""
        raise NotImplementedError

    def paste(self, text: str) -> None:
        """Called with text that was pasted."""

    def scroll(self, lines: int) -> None:
        """Called when the mouse wheel turns."""

    def tick(self) -> None:
        """Called every `tick_s` seconds."""

    def changed_by(self, key: str) -> Sequence[Canvas]:
        """Returns the canvases that may look different once this key has been pressed."""
        return self.canvases

    def do(
        self, action: Callable[..., object], *arguments: object, only: Sequence[Canvas] = ()
    ) -> None:
        """Carries out what the user asked for, and shows the result."""
        action(*arguments)
        self.redraw(only)

    def redraw(self, only: Sequence[Canvas] = ()) -> None:
        """Writes the changed lines at once. Textual's compositor is needed only after a resize."""
        rows = {y: line for canvas in only or self.canvases for y, line in canvas.redraw().items()}
        if rows:
            self._display(self.screen, _ChangedRows(rows))  # type: ignore[arg-type]

    def get_driver_class(self) -> type[Driver]:
        return TerminalDriver

    def compose(self) -> ComposeResult:
        yield from self.canvases

    def on_mount(self) -> None:
        self.set_interval(self.tick_s, self._leave_or_tick)

    async def on_event(self, event: events.Event) -> None:
        # Keys are handled here, because Textual's forwarding could change their order.
        if isinstance(event, events.Key):
            printed = event.character if event.is_printable and event.key != "space" else None
            key = printed or event.key
            self.do(self.press, key, only=self.changed_by(key))
        elif isinstance(event, events.Paste):
            self.do(self.paste, event.text)
        else:
            await super().on_event(event)

    def on_click(self, event: events.Click) -> None:
        for canvas in self.canvases:
            if click := canvas.click_at(event.screen_x, event.screen_y - canvas.region.y):
                self.do(click)
                return

    def on_mouse_scroll_up(self) -> None:
        self.do(self.scroll, -_WHEEL_LINES)

    def on_mouse_scroll_down(self) -> None:
        self.do(self.scroll, _WHEEL_LINES)

    def _leave_or_tick(self) -> None:
        if self.should_leave():
            self.exit()
        else:
            self.tick()
