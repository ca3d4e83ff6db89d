"""Trials, which are runs that return their figures and have no screen or recording."""
