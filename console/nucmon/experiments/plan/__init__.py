"""nucmon plan: when growth will miss an objective, and the least change that cures it."""
