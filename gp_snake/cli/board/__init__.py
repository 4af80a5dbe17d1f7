"""`gp-snake board`."""
