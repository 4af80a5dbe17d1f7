"""Snake: its rules, its language, a readable reference game and the compiled engine."""
