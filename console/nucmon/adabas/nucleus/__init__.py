"""The settings of nucmon's own nucleus, and what follows from them together."""
