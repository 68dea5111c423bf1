"""New decks: generated portraits, the user's pictures, terms from documents. And their checks."""
