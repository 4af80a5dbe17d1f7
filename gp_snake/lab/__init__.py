"""Experiments: configs, run folders, parallel evaluation, studies and statistics."""
