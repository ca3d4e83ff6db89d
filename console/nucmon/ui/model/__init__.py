"""The data behind the screens: a cursor on the timeline, and the run's state at that point."""
