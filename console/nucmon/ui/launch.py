"""Opens the console on a live run or on a recording."""

import locale
import os
from collections.abc import Callable
from pathlib import Path

from rich.console import Console

from nucmon.errors import InputError, RunError
from nucmon.live.configuration import Config, load_config
from nucmon.live.link import Link
from nucmon.recording.timeline import Timeline
from nucmon.ui.app import ConsoleApp
from nucmon.ui.draw.themes import Colours, Painter, theme_named
from nucmon.ui.keys import Keymap
from nucmon.ui.model.cursor import Cursor


def show_live(
    link: Link, *, should_leave: Callable[[], bool] = lambda: False, deck: Path | None = None
) -> None:
    """Shows a live run until the operator leaves, `should_leave` is true or the run fails."""
    show_app(live_console(link, deck), lambda: link.failed or should_leave())


def show_replay(
    timeline: Timeline,
    overlay: Timeline | None = None,
    *,
    should_leave: Callable[[], bool] = lambda: False,
) -> None:
    """Shows a recording. `overlay` is a second run to compare it with."""
    show_app(replay_console(timeline, overlay), should_leave)


def live_console(link: Link, deck: Path | None = None) -> ConsoleApp:
    cursor = Cursor(link.timeline, live=True, query=getattr(link, "query", None))
    app = ConsoleApp(cursor, link, *preferences(load_config()))
    app.controller.deck = deck
    return app


def replay_console(timeline: Timeline, overlay: Timeline | None = None) -> ConsoleApp:
    cursor = Cursor(timeline, live=False, overlay=overlay)
    return ConsoleApp(cursor, None, *preferences(load_config()))


def check_config(config: Config) -> None:
    """Refuses a wrong theme or key, so that the caller can fail before it starts a run."""
    preferences(config)


def preferences(config: Config) -> tuple[Keymap, Painter]:
    try:
        keymap, theme = Keymap(config.keys), theme_named(config.theme or "dark")
    except InputError as error:
        raise InputError(f"{config.path}: {error}") from None
    return keymap, Painter(theme, colours=_colours(), ascii_only=_ascii_only())


def _colours() -> Colours:
    if os.environ.get("NO_COLOR"):
        return "none"
    return "many" if Console(force_terminal=True).color_system in ("256", "truecolor") else "few"


def _ascii_only() -> bool:
    """Says whether the terminal needs ASCII.

    Python treats an unset locale as UTF-8, but not an explicit LC_ALL=C.
    """
    if asked := os.environ.get("NUCMON_ASCII"):
        return asked != "0"
    return locale.getencoding().upper().replace("-", "") != "UTF8"


def show_app(app: ConsoleApp, should_leave: Callable[[], bool]) -> None:
    app.should_leave = should_leave
    app.run()
    if app.failure:
        raise app.failure
    if app.return_code:
        raise RunError("the console failed with the internal error above")
