"""ADARUN decks: finding the cards, reading them, reviewing them and writing them."""
