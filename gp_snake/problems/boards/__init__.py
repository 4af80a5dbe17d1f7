"""Board games: their rules, their players, and matches between them."""
