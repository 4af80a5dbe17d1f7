"""The problems: Snake, the board games, and a user's own. Each words its own results."""
