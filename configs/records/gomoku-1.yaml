# From random trees.
extends: gomoku
seed: 101
