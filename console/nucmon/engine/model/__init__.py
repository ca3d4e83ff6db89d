"""Modelled machines: their profiles, and the scale at which they run."""
