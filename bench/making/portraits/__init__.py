"""Portrait decks from a seeded plan: drawn by DiceBear, or painted by an image model."""
