"""Genetic programming on typed trees. Nothing in this package depends on a particular game."""
