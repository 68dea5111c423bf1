"""What the text games say and understand in each language: one TOML file a language."""
