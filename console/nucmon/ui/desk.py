"""The console without its terminal: what is on show, and where each key goes.

Letters always go to the command line, and so does everything else once it holds text. While it is
empty, other keys are bindings. All of it is decided here, one key after another, so text that
arrives in a burst can never be taken for bindings.
"""

from collections.abc import Callable
from functools import partial

from nucmon.live.link import Answer, Link
from nucmon.source import Operation
from nucmon.ui.chrome.footer import key_bar, key_hints, timeline_bar
from nucmon.ui.chrome.header import draw_header, draw_tabs
from nucmon.ui.commands.own import go_to, save_deck, set_speed
from nucmon.ui.commands.prompt import Prompt
from nucmon.ui.commands.runner import Background, Runner
from nucmon.ui.commands.vocabulary import OWN, Vocabulary
from nucmon.ui.draw.boxes import lay_over
from nucmon.ui.draw.lines import Line, Span, pad, width_of
from nucmon.ui.draw.themes import THEMES, Painter, theme_named
from nucmon.ui.keys import Keymap
from nucmon.ui.model.cursor import Cursor
from nucmon.ui.screens import offered
from nucmon.ui.screens.console import Console
from nucmon.ui.screens.screen import Screen
from nucmon.ui.shell import Answered
from nucmon.ui.transport import Transport
from nucmon.ui.windows.answer import answer_window
from nucmon.ui.windows.help import command_help, screen_help, word_help
from nucmon.ui.windows.window import Window

_TIME_KEYS = ("pause", "back forward", "previous_mark next_mark", "slower faster", "goto", "start")


class Desk:
    """The `Shell` of screens and windows."""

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
        self._transport = Transport(self)
        own = self._own_commands()
        self._groups = [
            ("Operator commands", link.operations if link else ()),
            ("The console's own", [each for each in OWN if each.name in own]),
            ("Screens", [Operation(n, kind.help) for kind in self._kinds for n in kind.names()]),
        ]
        operations = [operation for _, group in self._groups for operation in group]
        self._vocabulary = Vocabulary(operations, settable=link is not None)
        self._prompt = Prompt(self._vocabulary)
        self._runner = Runner(self, own, background)

    @property
    def screen(self) -> Screen:
        if self._shown not in self._screens:
            self._screens[self._shown] = self._kinds[self._shown](self)
        return self._screens[self._shown]

    def show(self, number: int) -> None:
        if number < len(self._kinds):
            self._shown, self.window = number, None

    def say(self, text: str, ink: str = "") -> None:
        self._notice = [Span(f" {text}", ink)]

    def suggest(self, text: str) -> None:
        self._prompt.set(text)

    def run(self, line: str, answered: Answered | None = None) -> None:
        self.window = None
        self._runner.run(line, partial(self._answered, line, answered))

    def press(self, key: str) -> None:
        self._notice = []
        binding = self.keymap.binding(key)
        typed = len(key) == 1 or key == "space"
        if self.window and self.window.takes_keys:
            handler = getattr(self.window, f"do_{binding}", None)
            if typed or not (handler or binding == "quit"):
                self.window.press(key)
            else:
                (handler or self.do_quit)()
        elif self._prompt.text or (typed and not binding):
            self._type(key, binding)
        elif binding:
            self.act(binding)

    def paste(self, text: str) -> None:
        """It is never carried out, even if it holds a line's end."""
        if self.window and self.window.takes_keys:
            self.window.paste(text.strip())
        else:
            self._prompt.editor.insert(text.strip())

    def scroll(self, lines: int) -> None:
        (self.window or self.screen).scroll(lines)

    def act(self, binding: str) -> None:
        if binding.startswith("screen_"):
            self.show(int(binding.removeprefix("screen_")) - 1)
            return
        for target in (self.window, self.screen, self._transport, self):
            if handler := getattr(target, f"do_{binding}", None):
                handler()
                return

    def do_help(self) -> None:
        self.window = screen_help(self, self.screen)

    def do_commands(self) -> None:
        self.window = command_help(self, self._groups)

    def do_theme(self) -> None:
        names = list(THEMES)
        self._set_theme(names[(names.index(self._painter.theme) + 1) % len(names)])

    def do_quit(self) -> None:
        self.leaving = True

    def do_retrieve(self) -> None:
        self._prompt.recall(1)

    do_up = do_retrieve

    def do_undo(self) -> None:
        self.run("UNDO")

    def do_save(self) -> None:
        if self._has_deck:
            self.suggest("SAVE nucmon.adarun")

    def do_filter(self) -> None:
        self.suggest("/")

    def do_find(self) -> None:
        self.suggest("FIND ")

    def header(self, width: int, height: int) -> list[Line]:
        tabs = draw_tabs([kind.name for kind in self._kinds], self._shown, self.show, width)
        bottleneck = not self.screen.names_bottleneck
        pace = self.link.pace if self.link and not self.link.ended else None
        return draw_header(self.cursor.frame, tabs, width, height, bottleneck=bottleneck, pace=pace)

    def body(self, width: int, height: int) -> list[Line]:
        lines = self.screen.draw(self.cursor.frame, width, height)
        if self.window:
            return lay_over(lines, self.window.draw(self.cursor.frame, width, height), width)
        return lines

    def footer(self, width: int, height: int) -> list[Line]:
        frame, self._width = self.cursor.frame, width
        place = self.screen.place(frame)
        keys = ["help", "quit", *["view"] * (place[1] > 1), *["swap"] * bool(self.cursor.other)]
        keys += [
            *self.screen.offered_keys(),
            "commands",
            "restart",
            "retrieve",
            *["pause"] * bool(self.link and self.cursor.following),  # else it is a line above
            "average",
            "theme",
        ]
        return [
            timeline_bar(self.cursor, width, ended=bool(self.link and self.link.ended)),
            self._prompt.draw(frame, width),
            pad(self._prompt.hint(frame) if self._prompt.text else self._message(width), width),
            key_bar(partial(key_hints, self.keymap, keys, self.act), place, width),
        ]

    def _message(self, width: int) -> Line:
        if self._notice or (self.window and self.window.takes_keys):
            return self._notice
        if not (self.link and self.cursor.following):
            return key_hints(
                self.keymap, ["live"] * bool(self.link) + [*_TIME_KEYS], self.act, width
            )
        if self.link.ended:
            return [Span(f" {self.link.ended}. {self.keymap.name('quit')} exits.", "warning")]
        what = "Read-only. Type a command" if self.link.read_only else "Type a command"
        if self.cursor.frame.description.parameters and not self.link.read_only:
            what = "Type NAME=VALUE or a command"
        return [Span(f" {what}. Tab completes it, and digits choose a screen.", "dim")]

    def _type(self, key: str, binding: str | None) -> None:
        prompt, filtering = self._prompt, self._prompt.text.startswith("/")
        if key == "enter":
            if (line := prompt.take()).startswith("/"):
                self.screen.set_filter(line[1:])
            elif line:
                self.run(line)
            return
        if key == "tab":
            prompt.complete(self.cursor.frame)
        elif binding in ("up", "down") and len(key) > 1:
            prompt.recall(1 if binding == "up" else -1)
        elif not prompt.editor.press(key):
            if binding == "cancel":
                prompt.set("")
            elif binding:
                self.act(binding)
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

    def _own_commands(self) -> dict[str, Callable[[str], object]]:
        own: dict[str, Callable[[str], object]] = {
            "HELP": self._help,
            "GOTO": partial(go_to, self),
            "SPEED": partial(set_speed, self),
            "FIND": self._find,
            **({"SAVE": partial(save_deck, self)} if self._has_deck else {}),
            "THEME": self._set_theme,
            **dict.fromkeys(("QUIT", "Q", "EXIT"), lambda _: self.do_quit()),
        }
        for number, kind in enumerate(self._kinds):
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
            self.do_help()

    def _find(self, text: str) -> None:
        self.show(self._kinds.index(Console))
        assert isinstance(self.screen, Console)
        self.screen.find(text)

    def _set_theme(self, name: str) -> None:
        self._painter.theme = theme_named(name)
        plain = self._painter.colours == "none"
        without = " NO_COLOR is set, so it looks the same." if plain else ""
        self.say(f"The theme is {self._painter.theme}.{without}")
