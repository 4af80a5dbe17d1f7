"""Gomoku as a problem for evolution: its language, its settings and its scores."""
