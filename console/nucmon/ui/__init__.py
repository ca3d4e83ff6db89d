"""The terminal console. Its screens read a run's timeline through one cursor."""
