"""Opens the console on a live run or on a recording."""

import locale
import os

from nucmon.errors import InputError, RunError
from nucmon.live.link import Link
from nucmon.timeline import Timeline
from nucmon.ui.app import ConsoleApp
from nucmon.ui.draw.themes import Painter, theme_named
from nucmon.ui.keys import Keymap
from nucmon.ui.model.cursor import Cursor
from nucmon.userconfig import load_config


def show_live(link: Link) -> None:
    """Returns when the operator leaves, or at once if the run fails."""
    _show(live_console(link))


def show_replay(timeline: Timeline, overlay: Timeline | None = None) -> None:
    """`overlay` is a second run, shown beside the first."""
    _show(replay_console(timeline, overlay))


def live_console(link: Link) -> ConsoleApp:
    return _console(Cursor(link.timeline, live=True), link)


def replay_console(timeline: Timeline, overlay: Timeline | None = None) -> ConsoleApp:
    return _console(Cursor(timeline, live=False, overlay=overlay), None)


def _console(cursor: Cursor, link: Link | None) -> ConsoleApp:
    config = load_config()
    try:
        keymap, theme = Keymap(config.keys), theme_named(config.theme or "dark")
    except InputError as error:
        raise InputError(f"{config.path}: {error}") from None
    painter = Painter(theme, colour=not os.environ.get("NO_COLOR"), ascii_only=_ascii_only())
    return ConsoleApp(cursor, link, keymap, painter)


def _ascii_only() -> bool:
    """Python turns an unset locale into UTF-8, but leaves an explicit LC_ALL=C as it is."""
    if asked := os.environ.get("NUCMON_ASCII"):
        return asked != "0"
    return locale.getencoding().upper().replace("-", "") != "UTF8"


def _show(app: ConsoleApp) -> None:
    app.run()
    if app.failure:
        raise app.failure
    if app.return_code:
        raise RunError("the console failed with the internal error above")
