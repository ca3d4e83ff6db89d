"""The question that comes before anything is destroyed."""

from collections.abc import Callable

from nucmon.ui.draw.lines import Line, Span, wrap
from nucmon.ui.model.frame import Frame
from nucmon.ui.shell import Shell
from nucmon.ui.windows.window import Window


class Question(Window):
    """Only Y agrees. Enter refuses, so that pressing it twice does no harm."""

    ink = "warning"
    takes_keys = True

    def __init__(
        self, shell: Shell, title: str, text: str, agreed: Callable[[], None], about: str = ""
    ) -> None:
        super().__init__(shell, title, self._lines, 64)
        self._text = text
        self._about = about
        self._agreed = agreed

    def press(self, key: str) -> None:
        if key in ("y", "Y"):
            self._agree()
        elif key in ("n", "N"):
            self.do_cancel()

    def do_cancel(self) -> None:
        super().do_cancel()
        self._shell.say(f"{self._title} was not carried out.")

    def _agree(self) -> None:
        super().do_cancel()
        self._agreed()

    def _lines(self, frame: Frame, width: int) -> list[Line]:
        yes, no = Span(" Y=Yes ", "warning reverse", self._agree), Span(" N=No ", "reverse")
        buttons = [yes, Span("   "), no._replace(click=self.do_cancel)]
        about = [*wrap(self._about, width), []] if self._about else []
        return [[], *about, *wrap(self._text, width, "strong"), [], buttons]
