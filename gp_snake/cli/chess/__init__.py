"""The commands of `gp-snake chess`."""
