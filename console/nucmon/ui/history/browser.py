"""Holds which page of a history is shown, draws it, and acts on keys."""

import sys
from functools import partial
from pathlib import Path
from typing import cast

from nucmon.errors import NucmonError
from nucmon.history import wording
from nucmon.history.reading import DatabaseSummary, Overview, read_detail
from nucmon.history.replay import day_timeline, nuclei_on
from nucmon.recording.timeline import Timeline
from nucmon.ui.chrome.footer import key_bar, key_hints
from nucmon.ui.draw.boxes import lay_over
from nucmon.ui.draw.lines import Chunk, Line, inked, spread, wrap
from nucmon.ui.draw.themes import THEMES, Painter
from nucmon.ui.history.lists import NO_FRAME
from nucmon.ui.history.pages import Changes, Databases, Days, Limits, Nuclei, Page, Week
from nucmon.ui.keys import SHOW_SCREEN, Action, Handlers, Keymap
from nucmon.ui.shell import Shell
from nucmon.ui.windows.window import Window, sections

_HINTS = (
    Action.HELP,
    Action.QUIT,
    Action.OPEN,
    Action.CANCEL,
    Action.VIEW,
    Action.FILTER,
    Action.SORT,
)
_OWN_HELP = {
    Action.HELP: "Explain this page",
    Action.CANCEL: "Drop the filter, or go back to the list of databases",
    Action.PANEL: "Show the next page. A digit shows the page of that number",
    Action.VIEW: "Show other charts",
    Action.BACK: "Go back a day",
    Action.FORWARD: "Go forward a day",
    Action.UP: "Move up a row",
    Action.BOTTOM: "Go to the last row",
}


class Browser:
    def __init__(self, path: Path, overview: Overview, keymap: Keymap, painter: Painter) -> None:
        self.keymap = keymap
        self.painter = painter
        self.window: Window | None = None
        self.leaving = False
        self.replay: Timeline | None = None  # a day that the user has asked to see
        self._path = path
        self._overview = overview
        self._databases = Databases(overview.databases)
        self._opened: DatabaseSummary | None = None
        self._tabs: list[Page] = []
        self._pages: list[Page] = [self._databases]  # the way that led here
        self._filtering = False
        self._message = ""

    @property
    def page(self) -> Page:
        return self._pages[-1]

    def screen(self, width: int, height: int) -> list[Line]:
        header, footer = self._header(width), self._footer(width)
        room = max(height - len(header) - len(footer), 0)
        body = self.page.draw(width, room)
        if self.window:
            body = lay_over(body, self.window.draw(NO_FRAME, width, room), width)
        return [*header, *body, *footer]

    def press(self, key: str) -> None:
        rows, action = self.page.rows, self.keymap.action(key)
        if self._filtering and (len(key) == 1 or key in ("space", "backspace")):
            typed = " " if key == "space" else key
            rows.filter = rows.filter[:-1] if key == "backspace" else rows.filter + typed
        elif self._filtering and action is Action.OPEN:
            self._filtering = False
        elif action:
            self.act(action)

    def act(self, action: Action) -> None:
        self._message, self._filtering = "", False
        handlers = (
            {**self.window.handlers(), Action.QUIT: self._quit} if self.window else self._handlers()
        )
        try:
            handlers.get(action, lambda: None)()
        except NucmonError as error:  # such as a day that has expired, or a file that is locked
            self._message = str(error)

    def scroll(self, lines: int) -> None:
        (self.window.scroll if self.window else self.page.rows.move)(lines)

    def _handlers(self) -> Handlers:
        page, rows = self.page, self.page.rows
        handlers = {
            Action.HELP: self._help,
            Action.THEME: self._next_theme,
            Action.QUIT: self._quit,
        }
        if rows.count:
            handlers |= {
                Action.OPEN: self._open,
                Action.UP: partial(rows.move, -1),
                Action.DOWN: partial(rows.move, 1),
                Action.PAGE_UP: partial(rows.move, -rows.page_rows),
                Action.PAGE_DOWN: partial(rows.move, rows.page_rows),
                Action.TOP: partial(rows.choose, 0),
                Action.BOTTOM: partial(rows.choose, sys.maxsize),
                Action.SORT: partial(rows.sort_by_next, 1),
                Action.SORT_BACK: partial(rows.sort_by_next, -1),
                Action.REVERSE: rows.reverse,
                Action.FILTER: self._filter,
            }
        if rows.filter or page is not self._databases:
            handlers[Action.CANCEL] = self._back
        if page in self._tabs:
            following = self._tabs[(self._tabs.index(page) + 1) % len(self._tabs)]
            handlers[Action.PANEL] = partial(self._show, following)
            handlers |= {
                a: partial(self._show, t) for a, t in zip(SHOW_SCREEN, self._tabs, strict=False)
            }
        if isinstance(page, Days):
            handlers[Action.VIEW] = page.next_charts
            handlers |= {Action.BACK: partial(page.step, -1), Action.FORWARD: partial(page.step, 1)}
        return handlers

    def _open(self) -> None:
        page, row = self.page, self.page.rows.row
        if page is self._databases and (database := self._databases.database):
            detail = read_detail(self._path, database.dbid)
            self._tabs = [
                Days(database, detail),
                Limits(database, detail),
                Week(detail),
                Changes(database),
            ]
            self._opened = database
            self._show(self._tabs[0])
        elif self._opened and row and page.day:
            dbid = self._opened.dbid
            if "nucleus" not in row and len(loads := nuclei_on(self._path, dbid, page.day)) > 1:
                self._pages.append(Nuclei(page.day, loads))
            else:
                self.replay = day_timeline(self._path, dbid, page.day, row.get("nucleus"))

    def _show(self, tab: Page) -> None:
        self._pages = [self._databases, tab]

    def _back(self) -> None:
        if self.page.rows.filter:
            self.page.rows.filter = ""
        else:
            self._pages.pop()

    def _filter(self) -> None:
        self._filtering = True

    def _quit(self) -> None:
        self.leaving = True

    def _next_theme(self) -> None:
        names = list(THEMES)
        self.painter.theme = names[(names.index(self.painter.theme) + 1) % len(names)]

    def _help(self) -> None:
        keys = [
            ("  ".join(self.keymap.names(action)), _OWN_HELP.get(action, action.help))
            for action in self._handlers()
            if action.section
        ]
        page = self.page

        def write(_: object, width: int) -> list[Line]:
            parts = [(page.name, page.glossary()), ("Keys", keys)]
            return [*wrap(page.about, width, "strong"), *sections(parts, width)]

        # A window asks its shell only for the keymap, and to be closed.
        self.window = Window(cast(Shell, self), f"Help: {page.name}", write)

    def _header(self, width: int) -> list[Line]:
        opened = self._opened if self.page is not self._databases else None
        left = [Chunk(" nucmon history ", "title"), Chunk(f" {self._path.name} ", "strong")]
        extent = Chunk(
            f" {wording.extent([opened] if opened else self._overview.databases)} ", "dim"
        )
        lines = [inked(spread(left, [extent] if width >= 100 else [], width), "band")]
        if self._overview.caution:
            lines.append([Chunk(f" {self._overview.caution}", "warning")])
        if opened:
            tabs = [
                Chunk(
                    f" {self.keymap.name(action)} {tab.name} ",
                    "title reverse" if tab in self._pages else "dim",
                    partial(self._show, tab),
                )
                for action, tab in zip(SHOW_SCREEN, self._tabs, strict=False)
            ]
            lines.append([Chunk(f" Database {opened.dbid}  ", "strong"), *tabs])
        return lines

    def _footer(self, width: int) -> list[Line]:
        offered = self._handlers()
        hints = partial(key_hints, self.keymap, [[a] for a in _HINTS if a in offered], self.act)
        lines = wrap(self._message, width, "error")
        if self._filtering:
            lines = [[Chunk(f" Filter: {self.page.rows.filter}", "strong"), Chunk(" ", "reverse")]]
        return [*lines, key_bar(hints, (1, 1), width)]
