"""The plugins that ship with nucmon, found by entry point like anyone else's."""
