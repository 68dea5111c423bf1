"""`say` and `choose`, and everything that answers them."""
