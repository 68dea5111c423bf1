"""Decks: their type, their files, and their pictures."""
