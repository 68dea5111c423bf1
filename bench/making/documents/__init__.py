"""Decks of a field's terms, from the user's documents. `building` has the steps in order."""
