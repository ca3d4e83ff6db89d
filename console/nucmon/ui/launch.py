"""Opens the console on a live run or on a recording."""

from collections.abc import Callable
from pathlib import Path

from nucmon.errors import InputError
from nucmon.live.configuration import Config, load_config
from nucmon.live.link import Link
from nucmon.recording.timeline import Timeline
from nucmon.ui.app import ConsoleApp
from nucmon.ui.draw.themes import Painter, theme_named
from nucmon.ui.keys import Keymap
from nucmon.ui.model.cursor import Cursor
from nucmon.ui.terminal.abilities import ascii_only, colours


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
    return keymap, Painter(theme, colours=colours(), ascii_only=ascii_only())


def show_app(app: ConsoleApp, should_leave: Callable[[], bool]) -> None:
    app.show(should_leave)
    if app.failure:
        raise app.failure
