"""The released name of nucmon.source.watching."""

from nucmon.source.watching import Totals, Watcher

__all__ = ["Totals", "Watcher"]
