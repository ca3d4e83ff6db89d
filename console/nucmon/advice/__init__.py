"""Advice: what a rule is, and how the rules' findings on a run are gathered and ranked."""
