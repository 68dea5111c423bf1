"""The rules of the three games. A game is one async function over `say` and `choose`."""
