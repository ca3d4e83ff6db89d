"""Ranks users, programs, files and commands over any span, for the Top screen and for reports.

`metrics.top_lists` declares the rankings, `tally` adds up what each sample holds only for itself,
and `ranking` puts the two together.
"""
