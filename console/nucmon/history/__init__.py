"""A history: months of reports from many databases in one file, and what they say together.

`gathering` and `collector` make reports, `adding` stores them and has `summaries` brought up to
date, and `reading` is the way back out. `planning` gives a growth plan its starting point.
"""
