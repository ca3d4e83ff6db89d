"""Settings that are lists of names, each of which ALTER SYSTEM must be given on its own."""

import re
import string

from nucmon.errors import InputError
from nucmon.formats.text import quoted

SQL_NAME_LISTS = ("search_path", "temp_tablespaces")
FILE_LISTS = (
    *("shared_preload_libraries", "session_preload_libraries", "local_preload_libraries"),
    *("oauth_validator_libraries", "unix_socket_directories"),
)
LISTS = (*SQL_NAME_LISTS, *FILE_LISTS)

# An item is in the double quotes of postgresql.conf, in the single quotes of SET, or bare.
_ITEM = re.compile(r"""\s*("(?:[^"]|"")*"|'(?:[^']|'')*'|[^,"'\s](?:[^,]*[^,\s])?)\s*(?:,|$)""")
_FOLDED = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)


def items(name: str, text: str) -> list[str]:
    """Splits a list as the server does. A bare SQL name stands for its lower-case form.

    An empty list has one empty item, as that is the nearest that ALTER SYSTEM can write.
    """
    found, at = [], 0
    while at < len(text):
        match = _ITEM.match(text, at)
        item, at = (match[1], match.end()) if match else ("", at)
        if item.startswith(('"', "'")):
            found.append(item[1:-1].replace(item[0] * 2, item[0]))
        elif item and name in FILE_LISTS:
            found.append(item)
        elif len(item.split()) == 1:
            found.append(item.translate(_FOLDED))
        else:
            raise InputError(
                f'{name}: {quoted(text)} is no list; write it as one, two, "Third one"'
            )
    return found or [""]
