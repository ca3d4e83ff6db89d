"""Finds out from the environment which colours and characters the terminal can show."""

import locale
import os
from collections.abc import Mapping

from rich.console import Console

from nucmon.ui.draw.themes import Colours


def colours() -> Colours:
    if os.environ.get("NO_COLOR"):
        return "none"
    return "many" if Console(force_terminal=True).color_system in ("256", "truecolor") else "few"


def ascii_only() -> bool:
    if asked := os.environ.get("NUCMON_ASCII"):
        return asked != "0"
    return _character_set(_variables_at_start()).upper().replace("-", "") != "UTF8"


def _character_set(variables: Mapping[str, str]) -> str:
    """Goes by the locale's name, because a server often lacks the locale of an SSH client.

    Like Python, it takes an unset locale for UTF-8.
    """
    name = variables.get("LC_ALL") or variables.get("LC_CTYPE") or variables.get("LANG") or ""
    if name in ("C", "POSIX"):
        return "ASCII"
    return name.partition(".")[2].partition("@")[0] or locale.getencoding()


def _variables_at_start() -> Mapping[str, str]:
    """Python replaces the C locale as it starts, by setting LC_CTYPE in its own environment."""
    if "LC_CTYPE" not in os.environ:
        return os.environ
    import psutil

    return psutil.Process().environ()
