"""The `nucmon` command."""

from nucmon.cli.entry import main

__all__ = ["main"]
