"""transformers in process: batched, with prefixes reused and replies constrained."""
