"""What is particular to Adabas: its parameters, its decks and the rules between them."""
