"""Compiled search for k in a row."""
