"""Plumbing that knows nothing of genetic programming."""
