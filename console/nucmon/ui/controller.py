"""The controller decides what the console shows and where each key goes.

Letters always go to the command line, and so does every other key once the line holds text. While
the line is empty, the other keys trigger actions. Keys are handled strictly in order, so text that
arrives in a burst is never mistaken for actions.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from nucmon.live.link import Answer, Link
from nucmon.source import Operation
from nucmon.ui.chrome.footer import key_bar, key_hints, timeline_bar
from nucmon.ui.chrome.header import Tab, draw_header, draw_tabs
from nucmon.ui.commands.own import choose_range, go_to, save_deck, set_speed
from nucmon.ui.commands.prompt import Prompt
from nucmon.ui.commands.runner import Background, CommandRunner
from nucmon.ui.commands.vocabulary import OWN, Vocabulary
from nucmon.ui.draw.boxes import lay_over
from nucmon.ui.draw.lines import Chunk, Line, pad, width_of
from nucmon.ui.draw.themes import THEMES, Painter, theme_named
from nucmon.ui.keys import SHOW_SCREEN, Action, Handlers, Keymap
from nucmon.ui.model.cursor import Cursor
from nucmon.ui.playback import Playback
from nucmon.ui.screens import offered
from nucmon.ui.screens.log import LogScreen
from nucmon.ui.screens.screen import Screen
from nucmon.ui.screens.top import TopScreen
from nucmon.ui.shell import Answered
from nucmon.ui.windows.answer import answer_window
from nucmon.ui.windows.help import command_help, screen_help, word_help
from nucmon.ui.windows.window import Window

_PLAYBACK_HINTS = (
    (Action.PAUSE,),
    (Action.BACK, Action.FORWARD),
    (Action.PREVIOUS_MARK, Action.NEXT_MARK),
    (Action.SLOWER, Action.FASTER),
    (Action.GOTO,),
    (Action.START,),
)


class Controller:
    """Holds the screens, the open window and the command line. It implements `Shell`."""

    def __init__(
        self,
        cursor: Cursor,
        link: Link | None,
        keymap: Keymap,
        painter: Painter,
        background: Background,
    ) -> None:
        self.cursor = cursor
        self.link = link
        self.deck: Path | None = None
        self.keymap = keymap
        self.window: Window | None = None
        self.leaving = False
        self._painter = painter
        self._kinds = offered(cursor.frame.description)
        self._has_deck = any(each.adarun for each in cursor.frame.description.parameters)
        self._screens: dict[int, Screen] = {}
        self._shown = 0
        self._notice: Line = []
        self._width = 0
        self._handlers = {**Playback(self).handlers(), **self._own_handlers()}
        own = self._own_commands()
        self._groups = [
            ("Operator commands", link.operations if link else ()),
            ("Console commands", [each for each in OWN if each.name in own]),
            ("Screens", [Operation(n, kind.help) for kind in self._kinds for n in kind.names()]),
        ]
        operations = [operation for _, group in self._groups for operation in group]
        self._vocabulary = Vocabulary(operations, settable=link is not None)
        self._prompt = Prompt(self._vocabulary)
        self._runner = CommandRunner(self, own, background)

    @property
    def screen(self) -> Screen:
        if self._shown not in self._screens:
            self._screens[self._shown] = self._kinds[self._shown](self)
        return self._screens[self._shown]

    def show(self, number: int) -> None:
        if number < len(self._kinds):
            self._shown, self.window = number, None

    def say(self, text: str, ink: str = "") -> None:
        self._notice = [Chunk(f" {text}", ink)]

    def suggest(self, text: str) -> None:
        self._prompt.set(text)

    def run(self, line: str, answered: Answered | None = None) -> None:
        self.window = None
        self._runner.run(line, partial(self._answered, line, answered))

    def press(self, key: str) -> None:
        self._notice = []
        action = self.keymap.action(key)
        typed = len(key) == 1 or key == "space"
        if self.window and self.window.takes_keys:
            if not typed and action and (action is Action.QUIT or action in self.window.handlers()):
                self.act(action)
            else:
                self.window.press(key)
        elif self._prompt.text or (typed and not action):
            self._type(key, action)
        elif action:
            self.act(action)

    def only_types(self, key: str) -> bool:
        """Says whether the key just adds to a command, which changes nothing above the footer."""
        line, in_window = self._prompt.text, self.window and self.window.takes_keys
        return (len(key) == 1 or key == "space") and not in_window and line[:1] not in ("", "/")

    def paste(self, text: str) -> None:
        """Inserts pasted text. It is never run as a command, even if it contains a newline."""
        if self.window and self.window.takes_keys:
            self.window.paste(text.strip())
        else:
            self._prompt.editor.insert(text.strip())

    def scroll(self, lines: int) -> None:
        (self.window or self.screen).scroll(lines)

    def act(self, action: Action) -> None:
        """Gives the action to the open window, or else the screen, or else the console itself."""
        in_window = self.window.handlers() if self.window else {}
        if handler := {**self._handlers, **self.screen.handlers(), **in_window}.get(action):
            handler()

    def header(self, width: int, height: int) -> list[Line]:
        named = zip(self._screen_keys(), self._kinds, strict=True)
        labels = [Tab(key, kind.name, kind.short_name or kind.name) for key, kind in named]
        tabs = draw_tabs(labels, self._shown, self.show, width)
        pace = self.link.pace if self.link and not self.link.ended else None
        return draw_header(self.cursor.frame, tabs, width, height, pace=pace)

    def body(self, width: int, height: int) -> list[Line]:
        lines = self.screen.draw(self.cursor.frame, width, height)
        if self.window:
            return lay_over(lines, self.window.draw(self.cursor.frame, width, height), width)
        return lines

    def footer(self, width: int, height: int) -> list[Line]:
        frame, self._width = self.cursor.frame, width
        place = self.screen.place(frame)
        keys = [
            Action.HELP,
            Action.QUIT,
            *[Action.VIEW] * (place[1] > 1),
            *[Action.SWAP] * bool(self.cursor.other),
            *[Action.NEXT_SCREEN] * ("" in self._screen_keys()),
            *self.screen.offered_keys(),
            Action.COMMANDS,
            Action.RESTART,
            Action.RETRIEVE,
            # When the console is not following a live run, the line above shows this key.
            *[Action.PAUSE] * bool(self.link and self.cursor.following),
            Action.AVERAGE,
            Action.THEME,
        ]
        return [
            timeline_bar(self.cursor, width, ended=bool(self.link and self.link.ended)),
            self._prompt.draw(frame, width),
            pad(self._prompt.hint(frame) if self._prompt.text else self._message(width), width),
            key_bar(
                partial(key_hints, self.keymap, [(key,) for key in keys], self.act), place, width
            ),
        ]

    def _screen_keys(self) -> list[str]:
        """Returns the key of each tab. Screens past the tenth have none, except Top."""
        digits = iter(SHOW_SCREEN)
        actions = (Action.RANKINGS if k is TopScreen else next(digits, None) for k in self._kinds)
        return [self.keymap.name(action) if action else "" for action in actions]

    def _message(self, width: int) -> Line:
        if self._notice or (self.window and self.window.takes_keys):
            return self._notice
        if not (self.link and self.cursor.following):
            hints = [*[(Action.LIVE,)] * bool(self.link), *_PLAYBACK_HINTS]
            return key_hints(self.keymap, hints, self.act, width)
        if self.link.ended:
            return [Chunk(f" {self.link.ended}. {self.keymap.name(Action.QUIT)} exits.", "warning")]
        what = "Read-only. Type a command" if self.link.read_only else "Type a command"
        if self.cursor.frame.description.parameters and not self.link.read_only:
            what = "Type NAME=VALUE or a command"
        return [Chunk(f" {what}. Tab completes it, and digits choose a screen.", "dim")]

    def _type(self, key: str, action: Action | None) -> None:
        prompt, filtering = self._prompt, self._prompt.text.startswith("/")
        if key == "enter":
            if (line := prompt.take()).startswith("/"):
                self.screen.set_filter(line[1:])
            elif line:
                self.run(line)
            return
        if key == "tab":
            prompt.complete(self.cursor.frame)
        elif action in (Action.UP, Action.DOWN) and len(key) > 1:
            prompt.recall(1 if action is Action.UP else -1)
        elif not prompt.editor.press(key):
            if action is Action.CANCEL:
                prompt.set("")
            elif action:
                self.act(action)
        if filtering:
            self.screen.set_filter(prompt.text[1:] if prompt.text.startswith("/") else "")

    def _answered(self, line: str, then: Answered | None, answer: Answer) -> None:
        changes = len(self.cursor.track.journal.changes())
        self.cursor.advance(0)
        if len(self.cursor.track.journal.changes()) > changes:
            self.screen.settings_changed()
        text = "; ".join(answer.lines) or f"{line}: done"
        self.say(text, "good" if answer.ok else "error")
        fits = width_of(self._notice) <= self._width and len(answer.lines) <= 2
        if not fits and answer.ok and len(answer.lines) > 1:
            self.say(f"{line}: {len(answer.lines)} lines")
        if not fits and not (self.link and answer.ok and self.screen.show_answer()):
            self.window = self.window or answer_window(self, line, answer)
        if then:
            then(answer)

    def _own_handlers(self) -> Handlers:
        save = partial(self.suggest, "SAVE nucmon.adarun")
        numbered = len(self._kinds) - (TopScreen in self._kinds)  # Top is the last
        return {
            Action.HELP: partial(self._help, ""),
            Action.COMMANDS: self._list_commands,
            Action.THEME: self._next_theme,
            Action.QUIT: self._quit,
            **dict.fromkeys((Action.RETRIEVE, Action.UP), lambda: self._prompt.recall(1)),
            Action.UNDO: partial(self.run, "UNDO"),
            **({Action.SAVE: save} if self._has_deck else {}),
            Action.FILTER: partial(self.suggest, "/"),
            Action.FIND: partial(self.suggest, "FIND "),
            **{action: partial(self.show, n) for n, action in enumerate(SHOW_SCREEN[:numbered])},
            **({Action.RANKINGS: partial(self.show, numbered)} if TopScreen in self._kinds else {}),
            Action.NEXT_SCREEN: lambda: self.show((self._shown + 1) % len(self._kinds)),
        }

    def _own_commands(self) -> dict[str, Callable[[str], object]]:
        own: dict[str, Callable[[str], object]] = {
            "HELP": self._help,
            "GOTO": partial(go_to, self),
            "RANGE": partial(choose_range, self),
            "SPEED": partial(set_speed, self),
            "FIND": self._find,
            **({"SAVE": partial(save_deck, self)} if self._has_deck else {}),
            "THEME": self._set_theme,
            **dict.fromkeys(("QUIT", "Q", "EXIT"), lambda _: self._quit()),
        }
        # A source may have its own page called Log. The first screen with a name keeps it.
        for number, kind in reversed([*enumerate(self._kinds)]):
            own |= dict.fromkeys(kind.names(), partial(self._show_filtered, number))
        return own

    def _show_filtered(self, number: int, text: str) -> None:
        self.show(number)
        if text:
            self.screen.set_filter(text)

    def _help(self, word: str) -> None:
        if word:
            self.window = word_help(self, self._vocabulary.operations, word)
        else:
            self.window = screen_help(self, self.screen)

    def _list_commands(self) -> None:
        self.window = command_help(self, self._groups)

    def _quit(self) -> None:
        self.leaving = True

    def _find(self, text: str) -> None:
        self.show(self._kinds.index(LogScreen))
        assert isinstance(self.screen, LogScreen)
        self.screen.find(text)

    def _next_theme(self) -> None:
        names = list(THEMES)
        self._set_theme(names[(names.index(self._painter.theme) + 1) % len(names)])

    def _set_theme(self, name: str) -> None:
        self._painter.theme = theme_named(name)
        plain = self._painter.colours == "none"
        without = " NO_COLOR is set, so all themes look the same." if plain else ""
        self.say(f"The theme is {self._painter.theme}.{without}")
