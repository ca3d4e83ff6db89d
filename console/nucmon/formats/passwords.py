"""Keeps passwords out of whatever is shown, logged or recorded."""

import re

HIDDEN = "[hidden]"

_IN_URI = re.compile(r"(//[^\s/:@]*:)\S*@")
# SQL, libpq and shells quote in different ways, and the text may be cut short. The end of a
# password therefore cannot be found, and everything after its keyword is hidden.
_TO_THE_END = re.compile(
    r"""(pass(?:word|wd)(?:\s*=|\s*(?:[en]|u&)?['$]|\s*/\*|\s*--)).*""", re.IGNORECASE | re.DOTALL
)


def hide_passwords(text: str) -> str:
    """The text without the password of a URI, and without whatever follows `password=`."""
    return _TO_THE_END.sub(rf"\1{HIDDEN}", _IN_URI.sub(rf"\1{HIDDEN}@", text))


class Secrets:
    """Hides known secrets in text from elsewhere, such as a server's message that repeats them."""

    def __init__(self) -> None:
        self._patterns: set[str] = set()

    def add(self, *secrets: str) -> None:
        self._patterns.update(re.escape(secret) for secret in secrets if secret)

    def add_word(self, word: str) -> None:
        """Hide it only as a whole word. The user `ada` should not spoil the word `adabas`."""
        if word:
            self._patterns.add(rf"(?<!\w){re.escape(word)}(?!\w)")

    def hide(self, text: str) -> str:
        longest_first = sorted(self._patterns, key=len, reverse=True)
        return re.sub("|".join(longest_first), HIDDEN, text) if longest_first else text
