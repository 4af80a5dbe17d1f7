"""Learning human chess moves from PGN files, and measuring how well that went."""
