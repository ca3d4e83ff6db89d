"""Reaching a live run from another process, through its Unix socket."""
