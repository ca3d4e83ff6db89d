"""Explains how to install an optional dependency, when a feature needs one that is missing."""

import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from nucmon.errors import InputError


class MissingExtraError(InputError):
    """A feature needs packages that are not installed. The message says how to install them."""


@contextmanager
def needs_extra(extra: str, feature: str) -> Iterator[None]:
    """Wrap the imports of an extra in this: `with needs_extra("tune", "nucmon tune"): ...`"""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"{feature} needs the extra '{extra}', as {error.name} is missing. "
            f"Install it with: {_install_command(extra)}"
        ) from error


def _install_command(extra: str) -> str:
    """The command lists the extra's packages, so it works from any folder and rebuilds nothing."""
    from importlib.metadata import requires

    declared = (line.partition(";") for line in requires("nucmon") or ())
    packages = [package.strip() for package, _, marker in declared if f'"{extra}"' in marker]
    return shlex.join([sys.executable, "-m", "pip", "install", *(packages or [f".[{extra}]"])])
