"""Settings: their declarations, their values, and the ADARUN decks that hold them."""
