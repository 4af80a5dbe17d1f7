"""Spreading work over threads, processes or a Dask cluster."""
