"""What a run amounts to: its summary, the effect of a change, reports and comparisons."""
