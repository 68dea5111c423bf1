"""New decks: drawn, from an image model, from pictures, from documents."""
