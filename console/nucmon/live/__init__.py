"""A run in progress: sampling a source, changing it, and sharing it with consoles."""
