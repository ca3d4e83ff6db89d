"""The `===>` line: typing, history and completion."""

from collections import deque
from os.path import commonprefix

from nucmon.ui.commands.editor import Editor
from nucmon.ui.commands.vocabulary import Vocabulary
from nucmon.ui.draw.lines import Line, Span
from nucmon.ui.model.frame import Frame

_ARROW = " ===> "
_REMEMBERED = 200


class Prompt:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self.editor = Editor()
        self._vocabulary = vocabulary
        self._history: deque[str] = deque(maxlen=_REMEMBERED)
        self._back = 0  # how far into the history the line is
        self._draft = ""
        self._offers: list[str] = []  # that Tab goes round

    @property
    def text(self) -> str:
        return self.editor.text

    def set(self, text: str) -> None:
        self.editor.set(text)
        self._back = 0

    def take(self) -> str:
        """Empty the line and remember it. A colon in front, a habit from elsewhere, is dropped."""
        line = self.text.strip().removeprefix(":").strip()
        self.set("")
        if line and not line.startswith("/") and line not in list(self._history)[-1:]:
            self._history.append(line)
        return line

    def recall(self, steps: int) -> None:
        if not self._back:
            self._draft = self.text
        self._back = min(max(self._back + steps, 0), len(self._history))
        self.editor.set(self._history[-self._back] if self._back else self._draft)

    def complete(self, frame: Frame) -> None:
        """Write as much as all completions share, and after that each of them in turn."""
        if len(self._offers) > 1 and self.text in self._offers:
            self.editor.set(self._offers[(self._offers.index(self.text) + 1) % len(self._offers)])
            return
        head, words = self._vocabulary.completions(frame, self.text.removeprefix(":"))
        offers = [head + word.text for word in words]
        shared = commonprefix(offers)  # noqa: RUF071, as these are no paths
        self._offers = [] if len(shared) > len(self.text) else offers
        if offers:
            self.editor.set(offers[0] if self._offers else shared)

    def draw(self, frame: Frame, width: int) -> Line:
        line, ghost = self.text.removeprefix(":"), ""
        if line and not line.endswith(" "):
            head, words = self._vocabulary.completions(frame, line)
            ghost = (head + words[0].text)[len(line) :] if len(words) == 1 else ""
        return [Span(_ARROW, "title"), *self.editor.draw(width - len(_ARROW), ghost)]

    def hint(self, frame: Frame) -> Line:
        """Help for what is being typed, or what it may become."""
        line = self.text.removeprefix(":")
        if line.startswith("/"):
            return [
                Span(" Only rows that hold these words are shown. Enter keeps the filter.", "dim")
            ]
        _, words = self._vocabulary.completions(frame, line)
        if len(self._offers) > 1 and self.text in self._offers:
            offers = [(offer.split()[-1], offer == self.text) for offer in self._offers]
            at = max(self._offers.index(self.text) - 2, 0)
            return [Span(f" {text} ", "reverse" if on else "accent") for text, on in offers[at:]]
        if text := self._vocabulary.help(frame, line):
            return [Span(f" {text}", "dim")]
        if len(words) == 1:
            return [Span(f" {words[0].text}", "accent"), Span(f"  {words[0].help}", "dim")]
        return [Span(f" {word.text} ", "accent") for word in words]
