"""The parts of `benchmark.py`, by subject. Each prints its figures."""
