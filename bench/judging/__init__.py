"""Judges, the panel's vote, and the audit behind every check of a judge or a deck."""
