"""Keeps the passwords and keys in a user's deck out of a document, which many people will read."""

import re

_SECRET = re.compile(r"PASSW|PASSPHR|\bP[AS]?S?WD?\b|CIPHER|SECRET|\bTOKEN\s*[=:]", re.IGNORECASE)


def without_secrets(text: str) -> str:
    """Cuts a line off at the first word that may introduce a secret.

    `edit_file` already hides the lines that Adabas and JCL give a password on. This also covers
    what people write in remarks.
    """
    if "(a line about a password)" in text or not (found := _SECRET.search(text)):
        return text
    return f"{text[: found.start()]}(the rest may be secret, and is left out)"
