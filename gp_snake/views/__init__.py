"""Plots, replays and reports, drawn from saved data."""
