"""Windows that float over a screen."""
