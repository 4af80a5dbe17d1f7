# Learns to win, slowly.
extends: planner
seed: 101
