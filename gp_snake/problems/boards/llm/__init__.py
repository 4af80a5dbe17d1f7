"""Asking a language model for a move. `chat` and `player` need the extra `llm`."""
