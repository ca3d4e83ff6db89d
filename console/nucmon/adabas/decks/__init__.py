"""ADARUN decks: finding the cards, and reading, reviewing, editing and writing them."""
