"""Runs a table of measured cases on the modelled machines, and compares the results."""
