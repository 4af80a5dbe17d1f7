"""Users' own parts: loading them, checking them, recording them, and calling them."""
