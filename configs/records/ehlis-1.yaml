# Finds a circuit of the board, which still goes wrong when the snake is nearly full.
extends: ehlis
seed: 101
