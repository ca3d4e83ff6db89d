"""Questions that take many runs to answer: sweeps, searches for the best settings, what-ifs."""
