"""The one diagnosis: what is wrong with a run, who is behind it, since when, and what to do.

Rules (`rule`) judge one stretch of a run. A `Tracker` (`episodes`) shows them each second in turn
and decides when a problem begins and ends. `findings` words those episodes, and `verdict` ranks
them. The header, the overview, the alerts, `advise`, reports and SQL all show that result.
"""
