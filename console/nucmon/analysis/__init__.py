"""Analyses a recorded or live run: its summary, the effects of changes, reports and comparisons."""
