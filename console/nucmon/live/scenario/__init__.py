"""Scenarios, which say how a run starts, which commands it gets and what is expected of it."""
