"""nucmon tune: a search for the best settings."""
