"""The `===>` line: typing, history and completion."""

from collections import deque
from os.path import commonprefix

from nucmon.ui.commands.editor import Editor
from nucmon.ui.commands.vocabulary import Vocabulary
from nucmon.ui.draw.lines import Chunk, Line
from nucmon.ui.model.frame import Frame

_ARROW = " ===> "
_REMEMBERED = 200


class Prompt:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self.editor = Editor()
        self._vocabulary = vocabulary
        self._history: deque[str] = deque(maxlen=_REMEMBERED)
        self._back = 0  # how many commands back in the history the line is
        self._draft = ""
        self._offers: list[str] = []  # the completions that Tab cycles through

    @property
    def text(self) -> str:
        return self.editor.text

    def set(self, text: str) -> None:
        self.editor.set(text)
        self._back = 0

    def take(self) -> str:
        """Empties the line, adds it to the history and returns it.

        A leading colon, as typed in vi, is dropped.
        """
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
        """Completes the common prefix first. Further calls cycle through the completions."""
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
        return [Chunk(_ARROW, "title"), *self.editor.draw(width - len(_ARROW), ghost)]

    def hint(self, frame: Frame) -> Line:
        """Returns help for what is being typed, or its possible completions."""
        line = self.text.removeprefix(":")
        if line.startswith("/"):
            return [Chunk(" Only rows with these words are shown. Enter keeps the filter.", "dim")]
        _, words = self._vocabulary.completions(frame, line)
        if len(self._offers) > 1 and self.text in self._offers:
            offers = [(offer.split()[-1], offer == self.text) for offer in self._offers]
            at = max(self._offers.index(self.text) - 2, 0)
            return [Chunk(f" {text} ", "reverse" if on else "accent") for text, on in offers[at:]]
        if text := self._vocabulary.help(frame, line):
            return [Chunk(f" {text}", "dim")]
        if len(words) == 1:
            return [Chunk(f" {words[0].text}", "accent"), Chunk(f"  {words[0].help}", "dim")]
        return [Chunk(f" {word.text} ", "accent") for word in words]
