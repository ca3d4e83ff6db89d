"""Works the console as an operator does, through Textual's pilot."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path

from textual import events
from textual.pilot import Pilot

from nucmon.ui.app import ConsoleApp

INCIDENT = Path(__file__).with_name("incident.duckdb")
"""A real run of incident.toml: the cache is shrunk at 6 s, runs full, and is enlarged at 14 s."""

SMALL, MEDIUM, LARGE = (80, 24), (132, 43), (200, 60)
_PATIENCE_S = 30


class Operator:
    def __init__(self, app: ConsoleApp, pilot: Pilot[None]) -> None:
        self.app = app
        self.pilot = pilot
        self.cursor = app.controller.cursor

    @property
    def screen(self) -> str:
        return "\n".join(canvas.text for canvas in self.app.canvases)

    @property
    def body(self) -> str:
        return self.app.canvases[1].text

    @property
    def verdict(self) -> str:
        """The header's line above the tabs."""
        return self.app.canvases[0].text.splitlines()[-2].strip()

    @property
    def command_line(self) -> str:
        return self.screen.splitlines()[-3].removeprefix(" ===>").strip()

    @property
    def message(self) -> str:
        return self.screen.splitlines()[-2].strip()

    def line_with(self, text: str) -> str:
        lines = [line for line in self.screen.splitlines() if text in line]
        assert lines, f"{text!r} is not on the screen:\n{self.screen}"
        return lines[0]

    async def press(self, *keys: str) -> None:
        """All in one burst, as a fast typist or a script sends them."""
        for key in keys:
            name = "space" if key == " " else key
            self.app.post_message(events.Key(name, key if len(key) == 1 else None))
        await self.pilot.pause(0)

    async def enter(self, line: str) -> None:
        await self.press(*line, "enter")
        await self.app.workers.wait_for_complete()

    async def click(self, text: str) -> None:
        line = self.line_with(text)
        await self.pilot.click(offset=(line.index(text), self.screen.splitlines().index(line)))

    async def until(self, condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + _PATIENCE_S
        while not condition():
            assert time.monotonic() < deadline, f"it never came to that:\n{self.screen}"
            await asyncio.sleep(0.02)

    async def sees(self, text: str) -> None:
        await self.until(lambda: text in self.screen)


@asynccontextmanager
async def operating(app: ConsoleApp, size: tuple[int, int] = MEDIUM) -> AsyncIterator[Operator]:
    async with app.run_test(size=size) as pilot:
        operator = Operator(app, pilot)
        await operator.sees("===>")
        yield operator


def paused_at(app: ConsoleApp, t: float) -> ConsoleApp:
    app.controller.cursor.jump(t)
    return app
