"""Evolve Snake-playing programs by genetic programming."""
