"""Adapts a user's problem class to the same `Problem` contract as the built-in problems."""
