"""Genetic programming on typed trees. Knows no game."""
