"""The commands of `gp-snake board`."""
