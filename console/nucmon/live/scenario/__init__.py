"""Scripted runs: what to start, what to do on the way, and what must come of it."""
