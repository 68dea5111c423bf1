"""Requests, and the one path that takes them from games to an engine."""
