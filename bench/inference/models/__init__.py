"""What a model is: its card, files, format and address."""
