"""The `nucmon` command."""

from nucmon.cli.app import main

__all__ = ["main"]
